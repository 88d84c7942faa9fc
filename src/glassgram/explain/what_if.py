"""What-if analysis: edit a text, and rescore it."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassgram.data.documents import as_documents
from glassgram.data.texts import Texts, check_sizes
from glassgram.errors import GlassgramError, check_choice
from glassgram.explain.deletion import deletion_effects, deletion_order
from glassgram.model.model import Model
from glassgram.text.phrases import occurrences, parse_phrases
from glassgram.text.spans import locate
from glassgram.text.tokeniser import tokenise


class Edit(NamedTuple):
    cell: int
    start: int
    end: int
    replacement: str


def what_if(
    model: Model, text: Any, edits: Any, target: Any, together: bool, threads: int
) -> pd.DataFrame:
    """The text as it is, then one row for each edit, or one for them all."""
    document = _one_document(text, model.fields)
    groups = [_parse_edit(document, edit) for edit in _as_edit_list(edits)]
    groups = [[], *([[edit for group in groups for edit in group]] if together else groups)]
    cells = document.row(0)
    rows = ([_apply_edits(cell, i, group) for i, cell in enumerate(cells)] for group in groups)
    texts = check_sizes(Texts.of_rows(rows, model.fields), "texts")
    task, scores = model.task, model.scores(texts, threads)
    code = task.top(scores)[0] if target is None else task.codes(target, 1, "target")[0]
    score = task.class_scores(scores)[:, code]
    columns = {
        "edit": [
            ", ".join(f"{cells[i][a:b]!r} → {new!r}" for i, a, b, new in group) for group in groups
        ],
        "text": list(map(texts.as_given, range(len(texts)))),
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


def _one_document(text: Any, fields: tuple[str, ...]) -> Texts:
    if not fields:
        if not isinstance(text, str):
            raise GlassgramError(f"what_if takes one text, as a string, not {type(text).__name__}.")
        return Texts.of([text])
    table = pd.DataFrame([dict(text)]) if isinstance(text, Mapping | pd.Series) else text
    document = as_documents(table, fields, "text")
    if len(document) != 1:
        raise GlassgramError(f"what_if takes one row, not {len(document):,}.")
    return document


def _as_edit_list(edits: Any) -> list[Any]:
    if isinstance(edits, pd.DataFrame) and {"start", "end"} <= set(edits):
        columns = (edits[name] for name in ("field", "start", "end") if name in edits)
        return list(zip(*columns, strict=True))
    if isinstance(edits, Mapping):
        return list(edits.items())
    single = isinstance(edits, tuple) and any(isinstance(e, Integral) for e in edits)
    return (
        [edits]
        if single or isinstance(edits, str) or not isinstance(edits, Iterable)
        else list(edits)
    )


def _parse_edit(document: Texts, edit: Any) -> list[Edit]:
    fields = document.fields
    match edit:
        case str():
            return _occurrences(document, edit, "")
        case (str(phrase), str(replacement)):
            return _occurrences(document, phrase, replacement)
        case (str(field), Integral() as a, Integral() as b, *rest) if field in fields:
            cell = fields.index(field)
        case (Integral() as a, Integral() as b, *rest) if not fields:
            cell = 0
        case _:
            rest = [None]
    if len(rest) > 1 or not all(isinstance(replacement, str) for replacement in rest):
        span = "column, start, end" if fields else "start, end"
        raise GlassgramError(
            f"{edit!r} is not an edit. Give a phrase, (phrase, replacement), ({span}) or "
            f"({span}, replacement)."
        )
    length = len(document.row(0)[cell])
    if not 0 <= int(a) <= int(b) <= length:
        raise GlassgramError(f"The span {a}:{b} is not within the text's {length} characters.")
    return [Edit(cell, int(a), int(b), "".join(rest))]


def _occurrences(document: Texts, phrase: str, replacement: str) -> list[Edit]:
    """Wherever the text has the phrase's tokens, so "not" does not match "nothing"."""
    texts = document.by_cell()
    tokens, phrases = tokenise(texts), [p for p in parse_phrases([phrase]) if len(p.keys)]
    found = [positions for _, group in occurrences(texts, tokens, phrases) for positions in group]
    if not found:
        raise GlassgramError(f"The text does not contain {phrase!r} as whole words.")
    characters = [texts.character_offsets(cell) for cell in range(len(texts))]
    edits: list[Edit] = []
    for positions in found:
        cell = int(tokens.documents(positions[0]))
        span = tokens.starts[positions[0]], tokens.ends[positions[-1]]
        start, end = np.searchsorted(characters[cell], span).tolist()
        if not edits or (cell, start) >= (edits[-1].cell, edits[-1].end):
            edits.append(Edit(cell, start, end, replacement))
    return edits


def _apply_edits(text: str, cell: int, edits: list[Edit]) -> str:
    pieces, at = [], 0
    for _, start, end, replacement in sorted({edit for edit in edits if edit.cell == cell}):
        if start < at:
            raise GlassgramError(f"Two edits overlap at {start}. Make them separately.")
        # Removing the comma of "cold,wet" must not make a new word.
        around = text[start - 1 : start] + text[start : start + 1] + text[end : end + 1]
        apart = not replacement and re.fullmatch(r"\w\W\w", around)
        pieces += [text[at:start], " " if apart else replacement]
        at = end
    return "".join([*pieces, text[at:]])
