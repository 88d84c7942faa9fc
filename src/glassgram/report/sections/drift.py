"""Drift: how predictions on newer text differ, and the words behind that."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from glassgram.diagnostics.drift import (
    MOST_WORDS,
    Period,
    attribute_shift,
    compare_periods,
    measure_period,
    new_words,
)
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.report.content import Finding, ReportContext, ReportTable, Section, Severity
from glassgram.report.examples import EXAMPLES, by_reason

_LEAST_SHIFT, _HIGH_SHIFT = 0.02, 0.10


def section(context: ReportContext) -> Section:
    if context.newer is None or min(len(context.newer), len(context.texts)) < 2:
        reason = "Drift needs two or more newer documents, without labels: give newer= or --newer."
        return Section("drift", "Drift", skipped=(reason,))
    before, newer = (measure_period(context, texts) for texts in (context.texts, context.newer))
    classes = context.task.classes.tolist()
    names = [*(f"predicted “{c}”" for c in classes), "mean confidence", "unknown words"]
    shifts = compare_periods(names, before.measures, newer.measures)
    code = int(shifts["shift"][: len(classes)].abs().round(9).to_numpy().argmax())
    drivers, words = (
        attribute_shift(context, before, newer, code),
        new_words(context, before, newer),
    )
    drivers["word"] = drivers["word"].fillna("(everything else)")
    tables = [
        ReportTable(
            "drift", "Shifts in predictions", _largest(shifts, len(classes)),
            f"On {len(before.texts):,} documents before and {len(newer.texts):,} newer ones. A "
            "shift is beyond noise if chance would move any measure so far less than once in a "
            f"hundred. At most {MOST_WORDS} classes are shown, those that moved most.",
        ),
        ReportTable(
            "drift_words", f"Words that moved the score of “{classes[code]}”", drivers,
            "Each phrase's contribution is shared among its words, so the rows add up to the shift "
            "in the mean score. Before and newer are the shares of documents with the word.",
        ),
        ReportTable(
            "drift_new_words", "New words that the model does not know", words,
            f"Each is in {QUOTABLE_DOCUMENTS} or more newer documents and no earlier one.",
        ),
    ]  # fmt: skip
    summary = (
        f"{len(newer.texts):,} newer documents against {len(before.texts):,} under test: "
        f"{shifts['beyond_noise'].sum()} of {len(shifts)} measures moved beyond noise. Without "
        "labels, this cannot say whether accuracy has changed."
    )
    findings = _findings(context, (before, newer), shifts, code, drivers, words)
    return Section("drift", "Drift", summary, tuple(e for e in tables if len(e.frame)), findings)


def _largest(shifts: pd.DataFrame, n_classes: int) -> pd.DataFrame:
    classes = shifts[:n_classes].sort_values("shift", key=abs, ascending=False, kind="stable")
    return pd.concat([shifts[n_classes:], classes.head(MOST_WORDS)], ignore_index=True)


def _findings(
    context: ReportContext, periods: tuple[Period, Period], shifts: pd.DataFrame,
    code: int, drivers: pd.DataFrame, words: pd.DataFrame,
) -> tuple[Finding, ...]:  # fmt: skip
    """For the class that moved most, for confidence, and for unknown words."""
    same_way = drivers[:-1][drivers["shift"][:-1] * shifts["shift"][code] > 0]
    rows = shifts.to_dict("records")
    cases: tuple[tuple[dict[Any, Any], str, str, Iterable[str]], ...] = (
        (rows[code], f"the share {rows[code]['measure']}", "Words behind it", same_way["word"]),
        (rows[-2], "mean confidence", "", []),
        (rows[-1], "the share of unknown words", "New words", words["word"]),
    )
    findings = []
    before, newer = periods
    for column, (row, subject, heading, quoted) in zip((code, -2, -1), cases, strict=True):
        if row["beyond_noise"] and (size := abs(row["shift"])) >= _LEAST_SHIFT:
            examples = ", ".join(f"“{word}”" for word in list(quoted)[:3])
            sentence = (
                f"In the newer text, {subject} went from {row['before']:.1%} of "
                f"{len(before.texts):,} documents to {row['newer']:.1%} of {len(newer.texts):,}, "
                "which is beyond noise. "
                + (f"{heading}: {examples}. " if examples else "")
                + "Label some newer documents to check accuracy, and retrain if it has fallen."
            )
            chosen = np.argsort(-row["shift"] * newer.measures[:, column], kind="stable")[:EXAMPLES]
            texts, unlabelled = newer.texts.take(chosen), [None] * len(chosen)
            shown = by_reason(context.model, texts, newer.positions[chosen], unlabelled, "newer")
            severity: Severity = "high" if size >= _HIGH_SHIFT else "medium"
            findings.append(Finding(severity, size, sentence, "drift", shown))
    return tuple(findings)
