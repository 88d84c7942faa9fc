"""The mistakes that the model is surest of, and the labels that may be wrong instead."""

import numpy as np
import pandas as pd
from scipy.stats import poisson

from glassgram.diagnostics.evidence import ROW_NOTE, Evidence, Exhibit, Finding, Format, Section
from glassgram.diagnostics.uncertainty import SIGNIFICANCE
from glassgram.explain.explanations import Explanations
from glassgram.explain.methods import explain
from glassgram.model.task import Task, sigmoid
from glassgram.text.printable import one_line, signed

_MOST_MISTAKES = 12
_MOST_SUSPECTS = 30
_REASONS = 3
_QUOTED_CHARACTERS = 240
_SURE = 0.9
_LEAST_SUSPECTS = 5


def section(evidence: Evidence) -> Section:
    wrong = np.flatnonzero(~evidence.examples.correct(evidence.scores))
    if not len(wrong):
        return Section("mistakes", "Mistakes", "The model made no mistake on these documents.")
    disputed, confidence = _disputes(evidence, wrong)
    order = np.argsort(-confidence, kind="stable")
    wrong, disputed, confidence = wrong[order], disputed[order], confidence[order]
    suspects = int(np.sum(confidence >= _SURE))
    first, end = slice(_MOST_MISTAKES), _MOST_MISTAKES + _MOST_SUSPECTS
    table = _listed(evidence, wrong[:end], disputed[:end], confidence[:end])
    exhibits = [_explained(evidence, table[first], wrong[first], disputed[first])]
    if suspects > _MOST_MISTAKES:
        exhibits.append(_suspects(table[_MOST_MISTAKES:suspects], suspects))
    summary = (
        f"The model disagrees with the labels of {len(wrong):,} of {len(evidence.texts):,} "
        f"documents, and in {suspects:,} of them it is at least {_SURE:.0%} sure. In those, "
        "the label itself may be wrong."
    )
    return Section("mistakes", "Mistakes", summary, tuple(exhibits), _findings(evidence, suspects))


def _disputes(evidence: Evidence, wrong: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The class that each mistake is about, and how sure the model is of its decision on it.
    With several labels, that is the wrong decision of which it is surest."""
    task, scores = evidence.model.task, evidence.scores[wrong]
    if not task.multilabel:
        return task.top(scores), task.confidence(scores)
    mistaken = task.decide(scores) != evidence.examples.labels[wrong]
    sureness = np.where(mistaken, _sureness(task, scores), -1)
    return sureness.argmax(axis=1), sureness.max(axis=1)


def _sureness(task: Task, scores: np.ndarray) -> np.ndarray:
    """documents × decisions: the probability that each is right."""
    if task.multilabel:
        return sigmoid(np.where(task.decide(scores), scores, -scores))
    return task.confidence(scores)[:, None]


def _listed(
    evidence: Evidence, rows: np.ndarray, disputed: np.ndarray, confidence: np.ndarray
) -> pd.DataFrame:
    task = evidence.model.task

    def names(decisions: np.ndarray) -> list[object]:
        named = task.named(decisions)
        return [", ".join(map(str, n)) or "(none)" for n in named] if task.multilabel else named

    # A multi-label "confidence" is about all labels at once, so one label's needs another name.
    sure = (
        {"disputed": task.classes[disputed], "sureness": confidence}
        if task.multilabel
        else {"confidence": confidence}
    )
    columns = {
        "row": evidence.row_numbers(rows),
        "label": names(evidence.examples.labels[rows]),
        "prediction": names(task.decide(evidence.scores[rows])),
        **sure,
        "text": [one_line(evidence.texts[row], _QUOTED_CHARACTERS) for row in rows],
    }
    return pd.DataFrame(columns)


def _explained(
    evidence: Evidence, table: pd.DataFrame, rows: np.ndarray, disputed: np.ndarray
) -> Exhibit:
    task, truth = evidence.model.task, evidence.examples.labels[rows]
    against = None if task.multilabel else task.classes[truth]
    explanations = explain(
        evidence.model, evidence.texts.take(rows), target=task.classes[disputed], against=against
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
    return Exhibit(
        "confident_mistakes",
        "The most confident mistakes",
        table.assign(for_prediction=sides[0], for_label=sides[1]),
        note,
        _formats(table),
        ("text", "for_prediction", "for_label"),
    )


def _reasons(explanations: Explanations, side: str) -> np.ndarray:
    found: list[list[str]] = [[] for _ in range(len(explanations))]
    spans = explanations.locate(explanations.reason_columns(_REASONS, side))
    for document, _, _, text, value in spans.rows():
        found[document].append(f"{one_line(text)} ({signed(abs(value))})")
    return np.array([" · ".join(reasons) for reasons in found], object)


def _suspects(table: pd.DataFrame, total: int) -> Exhibit:
    note = (
        f"The model is at least {_SURE:.0%} sure that {total:,} documents have the wrong label. "
        f"The first {_MOST_MISTAKES} are above, and these are the next {len(table):,}. Only a "
        "reader can tell who is right."
    )
    return Exhibit(
        "likely_wrong_labels",
        "More labels to check",
        table.reset_index(drop=True),
        note,
        _formats(table),
        ("text",),
    )


def _formats(table: pd.DataFrame) -> dict[str, Format]:
    return {"row": "count", "sureness" if "sureness" in table else "confidence": "percent"}


def _findings(evidence: Evidence, suspects: int) -> tuple[Finding, ...]:
    """Even a sound model is sometimes sure and wrong, so only an excess is a finding."""
    sureness = _sureness(evidence.model.task, evidence.scores)
    expected = np.sum(1 - np.where(sureness >= _SURE, sureness, 1).prod(axis=1))
    if suspects < _LEAST_SUSPECTS or poisson.sf(suspects - 1, expected) >= SIGNIFICANCE:
        return ()
    share = suspects / len(sureness)
    sentence = (
        f"In {suspects:,} documents ({share:.1%}) the model contradicts the label with at least "
        f"{_SURE:.0%} confidence, where its probabilities would allow about {expected:,.0f}. "
        "Either those labels are wrong or it is overconfident: have someone read them."
    )
    return (Finding("medium" if suspects >= 2 * expected else "note", share, sentence),)
