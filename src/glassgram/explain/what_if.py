"""What-if analysis: edit a text, and rescore it."""

import numbers
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassgram.data.texts import Texts, as_texts
from glassgram.errors import GlassgramError, check_choice
from glassgram.explain.deletion import deletion_effects, deletion_order
from glassgram.model.model import Model
from glassgram.text.phrases import occurrences, parse_phrases
from glassgram.text.spans import locate
from glassgram.text.tokeniser import tokenise


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


def what_if(
    model: Model, text: str, edits: Any, target: Any, together: bool, threads: int
) -> pd.DataFrame:
    """The text as it is, then one row for each edit, or one for them all."""
    if not isinstance(text, str):
        raise GlassgramError(f"what_if takes one text, as a string, not {type(text).__name__}.")
    groups = [_parse_edit(text, edit) for edit in _as_edit_list(edits)]
    groups = [[], *([[edit for group in groups for edit in group]] if together else groups)]
    texts = as_texts([_apply_edits(text, group) for group in groups])
    task, scores = model.task, model.scores(texts, threads)
    code = task.top(scores)[0] if target is None else task.codes(target, 1, "target")[0]
    score = task.class_scores(scores)[:, code]
    columns = {
        "edit": [", ".join(f"{text[a:b]!r} → {new!r}" for a, b, new in group) for group in groups],
        "text": list(texts),
        "prediction": task.decode(task.decide(scores)),
        "target": task.classes[np.full(len(groups), code)],
        "probability": task.probabilities(scores)[:, code],
        "score": score,
        "change": score - score[0],
    }
    return pd.DataFrame(
        {k: pd.Series(v, dtype=getattr(v, "dtype", object)) for k, v in columns.items()}
    )


def word_effects(model: Model, texts: Texts, target: Any, how: str, threads: int) -> pd.DataFrame:
    in_place = check_choice("how", how, ("remove", "zero")) == "zero"
    words = deletion_effects(
        model, texts, _direction(model, texts, target, threads), in_place, threads
    )
    return locate(words.spans(), words, texts).frame().rename(columns={"contribution": "effect"})


def word_order(model: Model, texts: Texts, target: Any, threads: int) -> pd.DataFrame:
    words = deletion_order(model, texts, _direction(model, texts, target, threads), threads)
    return locate(words.spans(), words, texts).frame().rename(columns={"contribution": "rank"})


def _direction(model: Model, texts: Texts, target: Any, threads: int) -> np.ndarray:
    task = model.task
    if target is None:
        return task.direction(task.top(model.scores(texts, threads)))
    return task.direction(task.codes(target, len(texts), "target"))


def _as_edit_list(edits: Any) -> list[Any]:
    if isinstance(edits, pd.DataFrame) and {"start", "end"} <= set(edits):
        return list(zip(edits["start"], edits["end"], strict=True))
    if isinstance(edits, Mapping):
        return list(edits.items())
    single = isinstance(edits, tuple) and edits and isinstance(edits[0], numbers.Integral)
    return (
        [edits]
        if single or isinstance(edits, str) or not isinstance(edits, Iterable)
        else list(edits)
    )


def _parse_edit(text: str, edit: Any) -> list[Edit]:
    match edit:
        case str():
            return _occurrences(text, edit, "")
        case (str(phrase), str(replacement)):
            return _occurrences(text, phrase, replacement)
        case (numbers.Integral(), numbers.Integral()):
            return _parse_edit(text, (*edit, ""))
        case (numbers.Integral() as a, numbers.Integral() as b, str(replacement)):
            if not 0 <= int(a) <= int(b) <= len(text):
                raise GlassgramError(
                    f"The span {a}:{b} is not within the text's {len(text)} characters."
                )
            return [Edit(int(a), int(b), replacement)]
    raise GlassgramError(
        f"{edit!r} is not an edit. Give a phrase, (phrase, replacement), (start, end) or "
        "(start, end, replacement)."
    )


def _occurrences(text: str, phrase: str, replacement: str) -> list[Edit]:
    """Wherever the text has the phrase's tokens, so "not" does not match "nothing"."""
    texts = Texts.of([text])
    tokens, phrases = tokenise(texts), [p for p in parse_phrases([phrase]) if len(p.keys)]
    found = [positions for _, group in occurrences(texts, tokens, phrases) for positions in group]
    if not found:
        raise GlassgramError(f"The text does not contain {phrase!r} as whole words.")
    characters = texts.character_offsets(0)
    edits: list[Edit] = []
    for positions in found:
        span = tokens.starts[positions[0]], tokens.ends[positions[-1]]
        start, end = np.searchsorted(characters, span).tolist()
        if not edits or start >= edits[-1].end:
            edits.append(Edit(start, end, replacement))
    return edits


def _apply_edits(text: str, edits: list[Edit]) -> str:
    pieces, at = [], 0
    for start, end, replacement in sorted(set(edits)):
        if start < at:
            raise GlassgramError(f"Two edits overlap at {start}. Make them separately.")
        # Removing the comma of "cold,wet" must not make a new word.
        around = text[start - 1 : start] + text[start : start + 1] + text[end : end + 1]
        apart = not replacement and re.fullmatch(r"\w\W\w", around)
        pieces += [text[at:start], " " if apart else replacement]
        at = end
    return "".join([*pieces, text[at:]])
