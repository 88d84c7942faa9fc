"""Documents that show a finding, with the text that matters marked."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

import numpy as np

from glassgram.data.texts import Texts
from glassgram.diagnostics.probes import Trial
from glassgram.display.highlight import join_labels
from glassgram.explain.attributions import explain
from glassgram.model.model import Model
from glassgram.report.content import Example, ReportContext
from glassgram.text.printable import format_percent, printable
from glassgram.text.tokeniser import tokenise

EXAMPLES = 3
_CONTEXT = 90  # Characters on each side of a change.
_MOST_CHANGES, _COMPARED_TOKENS = 4, 2_000


def from_trial(
    context: ReportContext, trial: Trial, change: str, most: int = EXAMPLES
) -> list[Example]:
    """Short documents, and those that flipped before any that did not."""
    chosen = np.lexsort((np.diff(trial.texts.offsets), ~trial.flipped))[:most]
    documents = trial.documents[chosen]
    pair = context.texts.take(documents), trial.texts.take(chosen)
    return compare(context.model, *pair, change, *_facts(context, documents))


def from_mistakes(context: ReportContext, among: np.ndarray | None = None) -> tuple[Example, ...]:
    """The most confident mistakes among these documents; if they are few, others too."""
    among = np.arange(len(context.texts)) if among is None else among
    wrong = context.mistakes[np.isin(context.mistakes, among)]
    documents = np.append(wrong, among[context.correct[among]])[:EXAMPLES]
    return by_reason(context.model, context.texts.take(documents), *_facts(context, documents))


def by_reason(
    model: Model,
    texts: Texts,
    rows: np.ndarray,
    labels: Sequence[str | None],
    data: str = "examined",
) -> tuple[Example, ...]:
    """Each document, without its strongest reason."""
    explained = explain(model, texts)
    reasons, words = explained.reason_columns(1), explained.word_columns
    having = np.flatnonzero(np.diff(reasons.offsets))
    firsts, base = words.offsets[having] + reasons.firsts, texts.offsets[having]
    starts, ends = base + words.starts[firsts], base + words.ends[firsts + reasons.lengths - 1]
    changed = texts.blank(zip(starts, ends, strict=True))
    change = "without its strongest reason"
    return tuple(compare(model, texts, changed, change, rows, labels, data))


def by_words(model: Model, texts: Texts, rows: np.ndarray, words: list[str]) -> tuple[Example, ...]:
    """Newer documents as they are, with these words marked."""
    spelled = [r"\W?".join(map(re.escape, re.split("[ -]", word))) for word in words]
    pattern = re.compile(f"({'|'.join(spelled) or '$^'})", re.IGNORECASE)
    marked = (_excerpt(zip(pattern.split(text), cycle(("", "reason")))) for text in texts)
    facts = zip(rows.tolist(), describe_predictions(model, texts), marked, strict=True)
    return tuple(Example(row, "newer", None, now, "", now, pieces) for row, now, pieces in facts)


def compare(
    model: Model, before: Texts, after: Texts, change: str,
    rows: np.ndarray, labels: Sequence[str | None], data: str = "examined",
) -> list[Example]:  # fmt: skip
    old, new = describe_predictions(model, before), describe_predictions(model, after)
    return [
        Example(
            int(row),
            data,
            labels[i],
            old[i],
            change,
            new[i],
            _excerpt(_differences(before[i], after[i])),
        )
        for i, row in enumerate(rows)
    ]


def describe_predictions(model: Model, texts: Texts) -> list[str]:
    task, scores = model.task, model.scores(texts, 1)
    pairs = zip(task.decode(task.decide(scores)), task.confidence(scores), strict=True)
    return [f"{join_labels(labels)} ({format_percent(confidence)})" for labels, confidence in pairs]


def _facts(context: ReportContext, documents: np.ndarray) -> tuple[np.ndarray, list[str]]:
    labels = context.task.decode(context.labels[documents])
    return context.row_numbers(documents), list(map(join_labels, labels))


def quote_reason(text: str, reason: str) -> tuple[tuple[str, str], ...]:
    return _excerpt(
        zip(text.partition(reason) if reason else [text], ("", "reason", ""), strict=False)
    )


def _excerpt(whole: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """The first few changes, with the text around them."""
    pieces = [(printable(text), kind) for text, kind in whole if text]
    changes = [i for i, (_, kind) in enumerate(pieces) if kind]
    more = changes[_MOST_CHANGES:]
    pieces, shown = pieces[: more[0]] if more else pieces, []
    for i, (text, kind) in enumerate(pieces):
        head = _CONTEXT if i or kind or not changes else 0
        tail = _CONTEXT if i < len(pieces) - 1 or kind else 0
        if len(text) > head + tail + _CONTEXT:
            text = text[:head] + " … " + text[len(text) - tail :]
        shown.append((text, kind))
    return (*shown, (" …", "")) if more else tuple(shown)


def _differences(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Token by token. Only a stretch from the first difference on is compared."""
    texts = Texts.of([before, after])
    tokens, middle = tokenise(texts), int(texts.offsets[1])
    old, new = np.split(tokens.keys, tokens.offsets[1:2])
    starts, ends = (np.split(a, tokens.offsets[1:2]) for a in (tokens.starts, tokens.ends))
    size = min(len(old), len(new))
    skip = int(np.append(old[:size] == new[:size], False).argmin())
    lists = (keys[skip : skip + _COMPARED_TOKENS].tolist() for keys in (old, new))
    done, changes = 0, difflib.SequenceMatcher(None, *lists).get_opcodes()
    if max(len(old), len(new)) > skip + _COMPARED_TOKENS:  # The last may be only where it was cut.
        changes = changes[:-1] or changes
    for kind, *edges in changes:
        i, j, k, m = (skip + edge for edge in edges)
        if kind != "equal":
            low = starts[0][i] if i < j else ends[0][i - 1] if i else 0
            yield texts.decode(done, low), ""
            done = ends[0][j - 1] if i < j else low
            yield texts.decode(low, done), "removed"
            if k < m:
                yield " ", ""
                yield texts.decode(middle + starts[1][k], middle + ends[1][m - 1]), "added"
    yield texts.decode(done, middle), ""
