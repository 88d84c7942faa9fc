"""How newer text differs from the documents under test, as the model sees it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from glassgram.diagnostics import edits
from glassgram.diagnostics.evidence import Evidence, Exhibit, Finding, Format, Section
from glassgram.explain.methods import explain
from glassgram.text.characters import UNSPACED
from glassgram.text.texts import Texts
from glassgram.text.tokeniser import spelling

_SIGNIFICANCE = 0.01  # For all the measures together.
_LEAST_SHIFT, _HIGH_SHIFT = 0.02, 0.10
_MOST_WORDS = 15
_SHARES: dict[str, Format] = {"before": "percent", "newer": "percent", "shift": "points"}


class Period(NamedTuple):
    texts: Texts
    scores: np.ndarray  # documents × classes.
    measures: np.ndarray  # documents × (each class predicted, confidence, unknown share).
    rows: np.ndarray  # Of every token.
    documents: np.ndarray  # Of every token.
    unknown: pd.DataFrame  # By key: word, documents.


def section(evidence: Evidence) -> Section:
    if evidence.newer is None or min(len(evidence.newer), len(evidence.texts)) < 2:
        reason = "Drift needs two or more newer documents, without labels: give newer= or --newer."
        return Section("drift", "Drift", skipped=(reason,))
    before, newer = (_period(evidence, texts) for texts in (evidence.texts, evidence.newer))
    classes = evidence.model.task.classes.tolist()
    names = [*(f"predicted “{c}”" for c in classes), "mean confidence", "unknown words"]
    shifts = _shifts(names, before.measures, newer.measures)
    code = int(shifts["shift"][: len(classes)].abs().round(9).to_numpy().argmax())
    drivers, words = _drivers(evidence, before, newer, code), _new_words(before, newer)
    exhibits = [
        Exhibit(
            "drift", "Shifts in predictions", _largest(shifts, len(classes)),
            "Beyond noise: by Welch's t-test, at 1% for all the measures together (Bonferroni). "
            f"At most {_MOST_WORDS} classes are shown, those that moved most.",
            _SHARES | {"p_value": "number"},
        ),
        Exhibit(
            "drift_words", f"Words that moved the score of “{classes[code]}”", drivers,
            "Each phrase's contribution is shared among its words, so the rows add up to the shift "
            "in the mean score. Before and newer are the shares of documents with the word.",
            _SHARES | {"shift": "signed"},
        ),
        Exhibit(
            "drift_new_words", "New words that the model does not know", words,
            f"Each is in {edits.QUOTABLE_DOCUMENTS} or more newer documents and no earlier one.",
            {"documents": "count", "share": "percent"},
        ),
    ]  # fmt: skip
    summary = (
        f"{len(newer.texts):,} newer documents against {len(before.texts):,} under test: "
        f"{shifts['beyond_noise'].sum()} of {len(shifts)} measures moved beyond noise. Without "
        "labels, this cannot say whether accuracy has changed."
    )
    findings = _findings(shifts, code, drivers, words)
    return Section("drift", "Drift", summary, tuple(e for e in exhibits if len(e.frame)), findings)


def _period(evidence: Evidence, texts: Texts) -> Period:
    model, task = evidence.model, evidence.model.task
    texts = texts.take(edits.some(texts, np.arange(len(texts)), evidence.seed, times=5))
    tokens, (rows, offsets) = model.encoder.encode(texts)
    scores, lengths = model.scores(texts, evidence.threads), np.diff(offsets)
    documents, unknown = (
        np.repeat(np.arange(len(texts)), lengths),
        rows == model.encoder.unknown_row,
    )
    decisions = task.decide(scores)
    predicted = decisions if task.multilabel else decisions[:, None] == np.arange(len(task.classes))
    unknown_share = np.bincount(documents, unknown, len(texts)) / np.maximum(lengths, 1)
    measures = np.column_stack([predicted, task.confidence(scores), unknown_share])

    at = np.flatnonzero(unknown & (tokens.kinds <= UNSPACED))
    uses = pd.DataFrame({"key": tokens.keys[at], "document": documents[at], "at": at})
    words = uses.groupby("key").agg(documents=("document", "nunique"), at=("at", "first"))
    at = words.pop("at").to_numpy()
    base = texts.offsets[documents[at]]
    spans = zip(base + tokens.starts[at], base + tokens.ends[at], strict=True)
    words.insert(0, "word", [spelling(texts.decode(*span)) for span in spans])
    return Period(texts, task.class_scores(scores), measures, rows, documents, words)


def _shifts(names: list[str], before: np.ndarray, newer: np.ndarray) -> pd.DataFrame:
    # The floor keeps a measure that never varies from dividing by zero.
    old, new = ((m.mean(axis=0), np.sqrt(m.var(axis=0) + 1e-12), len(m)) for m in (before, newer))
    p_value = stats.ttest_ind_from_stats(*old, *new, equal_var=False).pvalue
    table = pd.DataFrame({"measure": names, "before": old[0], "newer": new[0]})
    beyond = p_value < _SIGNIFICANCE / len(names)
    return table.assign(shift=new[0] - old[0], p_value=p_value, beyond_noise=beyond)


def _largest(shifts: pd.DataFrame, n_classes: int) -> pd.DataFrame:
    classes = shifts[:n_classes].sort_values("shift", key=abs, ascending=False, kind="stable")
    return pd.concat([shifts[n_classes:], classes.head(_MOST_WORDS)], ignore_index=True)


def _drivers(evidence: Evidence, before: Period, newer: Period, code: int) -> pd.DataFrame:
    """The shift in class `code`'s mean score, split by word. The last row holds the rest."""
    model, encoder = evidence.model, evidence.model.encoder
    size, target = len(encoder.vocabulary) + 2, model.task.classes.tolist()[code]
    means, counts = [], []
    for period in before, newer:
        words = explain(model, period.texts, target=target, threads=evidence.threads).word_columns
        means.append(np.bincount(period.rows, words.values, size) / len(period.texts))
        counts.append(
            np.bincount(pd.unique(period.documents * size + period.rows) % size, None, size)
        )
    shift = means[1] - means[0]
    named = (np.maximum(*counts) >= edits.QUOTABLE_DOCUMENTS) & (shift != 0)
    named[[0, encoder.unknown_row]] = False
    rows = np.flatnonzero(named)
    rows = rows[np.argsort(-np.abs(shift[rows]), kind="stable")[:_MOST_WORDS]]
    total = newer.scores[:, code].mean(dtype=float) - before.scores[:, code].mean(dtype=float)
    columns = {
        "word": [*encoder.vocabulary.words.take(rows - 1), "(everything else)"],
        "before": [*counts[0][rows] / len(before.texts), np.nan],
        "newer": [*counts[1][rows] / len(newer.texts), np.nan],
        "shift": [*shift[rows], total - shift[rows].sum()],
    }
    return pd.DataFrame(columns)


def _new_words(before: Period, newer: Period) -> pd.DataFrame:
    words = newer.unknown[~newer.unknown.index.isin(before.unknown.index)]
    words = words[words["documents"] >= edits.QUOTABLE_DOCUMENTS]
    words = words.sort_values(["documents", "word"], ascending=[False, True], ignore_index=True)
    return words.assign(share=words["documents"] / len(newer.texts)).head(_MOST_WORDS)


def _findings(
    shifts: pd.DataFrame, code: int, drivers: pd.DataFrame, words: pd.DataFrame
) -> tuple[Finding, ...]:
    """For the class that moved most, for confidence, and for unknown words."""
    same_way = drivers[:-1][drivers["shift"][:-1] * shifts["shift"][code] > 0]
    rows = shifts.to_dict("records")
    cases: tuple[tuple[dict[Any, Any], str, str, Iterable[str]], ...] = (
        (rows[code], f"the share {rows[code]['measure']}", "Words behind it", same_way["word"]),
        (rows[-2], "mean confidence", "", []),
        (rows[-1], "the share of unknown words", "New words", words["word"]),
    )
    findings = []
    for row, subject, heading, quoted in cases:
        if row["beyond_noise"] and (size := abs(row["shift"])) >= _LEAST_SHIFT:
            listed = ", ".join(f"“{word}”" for word in list(quoted)[:3])
            sentence = (
                f"In the newer text, {subject} went from {row['before']:.1%} to "
                f"{row['newer']:.1%}, which is beyond noise. "
                + f"{heading}: {listed}. " * bool(listed)
                + "Label some newer documents to check accuracy, and retrain if it has fallen."
            )
            findings.append(Finding("high" if size >= _HIGH_SHIFT else "medium", size, sentence))
    return tuple(findings)
