"""Mistakes: the most confident ones, and labels that may be wrong instead."""

import numpy as np
import pandas as pd
from scipy.stats import poisson

from glassgram.diagnostics.mistakes import expected_mistakes, rank_mistakes
from glassgram.diagnostics.significance import SIGNIFICANCE
from glassgram.explain.attributions import Attributions, explain
from glassgram.report.content import (
    ROW_NOTE,
    Finding,
    ReportContext,
    ReportTable,
    Section,
    Severity,
)
from glassgram.report.examples import from_mistakes
from glassgram.text.printable import format_signed, one_line

_MOST_MISTAKES = 12
_MOST_SUSPECTS = 30
_REASONS = 3
_QUOTED_CHARACTERS = 240
_SURE = 0.9
_LEAST_SUSPECTS = 5


def section(context: ReportContext) -> Section:
    wrong, disputed, confidence = rank_mistakes(context)
    if not len(wrong):
        return Section("mistakes", "Mistakes", "The model made no mistake on these documents.")
    suspects = int(np.sum(confidence >= _SURE))
    first, end = slice(_MOST_MISTAKES), _MOST_MISTAKES + _MOST_SUSPECTS
    table = _describe(context, wrong[:end], disputed[:end], confidence[:end])
    tables = [_with_reasons(context, table[first], wrong[first], disputed[first])]
    if suspects > _MOST_MISTAKES:
        tables.append(_suspects(table[_MOST_MISTAKES:suspects], suspects))
    summary = (
        f"The model disagrees with the labels of {len(wrong):,} of {len(context.texts):,} "
        f"documents, and in {suspects:,} of them it is at least {_SURE:.0%} sure. In those, "
        "the label itself may be wrong."
    )
    return Section("mistakes", "Mistakes", summary, tuple(tables), _findings(context, suspects))


def _describe(
    context: ReportContext, rows: np.ndarray, disputed: np.ndarray, confidence: np.ndarray
) -> pd.DataFrame:
    task = context.task

    def names(decisions: np.ndarray) -> list[object]:
        named = task.decode(decisions)
        return [", ".join(map(str, n)) or "(none)" for n in named] if task.multilabel else named

    # A multi-label "confidence" is about all labels at once, so one label's needs another name.
    sure = (
        {"disputed": task.classes[disputed], "sureness": confidence}
        if task.multilabel
        else {"confidence": confidence}
    )
    columns = {
        "row": context.row_numbers(rows),
        "label": names(context.labels[rows]),
        "prediction": names(context.decisions[rows]),
        **sure,
        "text": [one_line(context.texts[row], _QUOTED_CHARACTERS) for row in rows],
    }
    return pd.DataFrame(columns)


def _with_reasons(
    context: ReportContext, table: pd.DataFrame, rows: np.ndarray, disputed: np.ndarray
) -> ReportTable:
    task, truth = context.task, context.labels[rows]
    against = None if task.multilabel else task.classes[truth]
    explanations = explain(
        context.model, context.texts.take(rows), target=task.classes[disputed], against=against
    )
    sides = _reasons(explanations, "for"), _reasons(explanations, "against")
    note = (
        f"Up to {_MOST_MISTAKES} mistakes, surest first, with the phrases that favour the "
        f"prediction over the label and those that favour the label. {ROW_NOTE}"
    )
    if task.multilabel:
        missed = truth[np.arange(len(rows)), disputed]
        sides = np.where(missed, sides[1], sides[0]), np.where(missed, *sides)
        note += " The phrases, and how sure the model is, concern the disputed label alone."
    return ReportTable(
        "confident_mistakes",
        "The most confident mistakes",
        table.assign(for_prediction=sides[0], for_label=sides[1]),
        note,
        ("text", "for_prediction", "for_label"),
    )


def _reasons(explanations: Attributions, side: str) -> np.ndarray:
    found: list[list[str]] = [[] for _ in range(len(explanations))]
    spans = explanations.locate(explanations.reason_columns(_REASONS, side))
    for document, text, value in zip(spans.document, spans.text, spans.contribution, strict=True):
        found[document].append(f"{one_line(text)} ({format_signed(abs(value))})")
    return np.array([" · ".join(reasons) for reasons in found], object)


def _suspects(table: pd.DataFrame, total: int) -> ReportTable:
    note = (
        f"The model is at least {_SURE:.0%} sure that {total:,} documents have the wrong label. "
        f"The first {_MOST_MISTAKES} are above, and these are the next {len(table):,}. Only a "
        "reader can tell who is right."
    )
    return ReportTable(
        "likely_wrong_labels",
        "More labels to check",
        table.reset_index(drop=True),
        note,
        ("text",),
    )


def _findings(context: ReportContext, suspects: int) -> tuple[Finding, ...]:
    """Even a sound model is sometimes sure and wrong, so only an excess is a finding."""
    expected = expected_mistakes(context, _SURE)
    if suspects < _LEAST_SUSPECTS or poisson.sf(suspects - 1, expected) >= SIGNIFICANCE:
        return ()
    share = suspects / len(context.texts)
    sentence = (
        f"In {suspects:,} of {len(context.texts):,} documents the model contradicts the label with "
        f"at least {_SURE:.0%} confidence, where its probabilities would allow about "
        f"{expected:,.0f}. Either those labels are wrong or it is overconfident: have someone read "
        "them."
    )
    severity: Severity = "medium" if suspects >= 2 * expected else "note"
    return (Finding(severity, share, sentence, "confident_mistakes", from_mistakes(context)),)
