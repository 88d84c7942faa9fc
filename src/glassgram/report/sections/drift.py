"""Drift: how predictions on newer text differ, and the topics and words behind that."""

from typing import Any

import numpy as np
import pandas as pd

from glassgram.data.splitting import MIN_HELD_OUT
from glassgram.data.texts import Texts
from glassgram.diagnostics.drift import (
    MOST_WORDS,
    Period,
    attribute_shift,
    compare_periods,
    measure_period,
    new_words,
)
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.diagnostics.topics import find_topics
from glassgram.display.highlight import join_labels
from glassgram.report.content import Example, Finding, Part, ReportContext, ReportTable, Section
from glassgram.report.examples import EXAMPLES, by_reason, by_words

_LEAST_SHIFT, _HIGH_SHIFT = 0.02, 0.10
_MEASURES = "mean confidence", "sent to review", "unknown words"
_ADVICE = "Label some newer documents to check accuracy, and retrain if it has fallen."
_TRAINING_ROWS = (
    "The model was trained on most of the {} documents, and is surer of those than of any others. "
    "So its predictions were not compared, only topics. Give documents that it has not seen."
)


def section(context: ReportContext) -> Section:
    if context.newer is None or min(len(context.newer), len(context.texts)) < 2:
        reason = "Drift needs two or more newer documents, without labels: give newer= or --newer."
        return Section("drift", "Drift", skipped=(reason,))
    sets = {"earlier": context.texts, "newer": context.newer}
    unseen = {name: _unseen(context, texts) for name, texts in sets.items()}
    skipped = tuple(_TRAINING_ROWS.format(name) for name, rows in unseen.items() if rows is None)
    before, newer = (measure_period(context, sets[n], None if skipped else unseen[n]) for n in sets)
    parts = [
        *([] if skipped else [_shifts(context, before, newer)]),
        _topics(context, before, newer),
    ]
    whole = len(before.texts) + len(newer.texts) == len(context.texts) + len(context.newer)
    summary = (
        f"{len(newer.texts):,} newer documents against {len(before.texts):,} earlier ones"
        + (
            ""
            if whole
            else ", sampled and without any training rows"
            if not skipped
            else ", sampled"
        )
        + ". Without labels, this cannot say whether accuracy has changed."
    )
    return Section.of("drift", "Drift", summary, parts, skipped)


def _unseen(context: ReportContext, texts: Texts) -> np.ndarray | None:
    """The documents that are not training rows; None if those are too few to stand for all."""
    seen = context.model.trained_on(texts, context.threads)
    rows = np.arange(len(texts)) if seen is None else np.flatnonzero(~seen)
    return rows if len(rows) >= min(MIN_HELD_OUT, len(texts) / 2) else None


def _shifts(context: ReportContext, before: Period, newer: Period) -> Part:
    classes = context.task.classes.tolist()
    names = [*(f"predicted “{c}”" for c in classes), *_MEASURES]
    shifts = compare_periods(names, before.measures, newer.measures)
    own = shifts[: len(classes)]
    code = int((own["shift"].abs().round(9) + own["beyond_noise"]).to_numpy().argmax())
    drivers, words = (
        attribute_shift(context, before, newer, code),
        new_words(context, before, newer),
    )
    drivers["word"] = drivers["word"].fillna("(everything else)")
    largest = own.sort_values("shift", key=abs, ascending=False, kind="stable").head(MOST_WORDS)
    tables = [
        ReportTable(
            "drift", "Shifts in predictions",
            pd.concat([shifts[len(classes) :], largest], ignore_index=True),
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
    same_way = drivers[:-1][drivers["shift"][:-1] * shifts["shift"][code] > 0]
    rarer = same_way["newer"] < same_way["before"]
    behind = _listed("Words behind it", same_way["word"][~rarer])
    behind += _listed("Words whose absence is behind it", same_way["word"][rarer])
    cases = {
        code: (f"the share {names[code]}", behind),
        -3: ("mean confidence", ""),
        -2: ("the share sent to review", ""),
        -1: ("the share of unknown words", _listed("New words", words["word"])),
    }
    rows = shifts.to_dict("records")
    findings = [
        _shift_finding(context, before, newer, rows[column], column, *wording)
        for column, wording in cases.items()
        if rows[column]["beyond_noise"] and abs(rows[column]["shift"]) >= _LEAST_SHIFT
    ]
    return Part([table for table in tables if len(table.frame)], findings)


def _shift_finding(
    context: ReportContext, before: Period, newer: Period,
    row: dict[Any, Any], column: int, subject: str, words: str,
) -> Finding:  # fmt: skip
    sentence = (
        f"In the newer text, {subject} went from {row['before']:.1%} of {len(before.texts):,} "
        f"documents to {row['newer']:.1%} of {len(newer.texts):,}, which is beyond noise. "
        f"{words}{_ADVICE}"
    )
    chosen = np.argsort(-row["shift"] * newer.measures[:, column], kind="stable")
    texts, rows = newer.texts.take(chosen[:EXAMPLES]), newer.positions[chosen[:EXAMPLES]]
    examples = by_reason(context.model, texts, rows, [None] * len(rows), "newer")
    return _finding(abs(row["shift"]), sentence, "drift", examples)


def _topics(context: ReportContext, before: Period, newer: Period) -> Part:
    rows, findings, task = [], [], context.task
    for topic in find_topics(context, before.texts, newer.texts):
        old, new = topic.before / len(before.texts), len(topic.newer) / len(newer.texts)
        predicted = newer.measures[topic.newer, : len(task.classes)].mean(axis=0)
        label, names = task.classes.tolist()[predicted.argmax()], " · ".join(topic.names)
        rows.append((names, topic.before, old, len(topic.newer), new, label, predicted.max()))
        sentence = (
            f"A topic has grown from {topic.before:,} of {len(before.texts):,} documents to "
            f"{len(topic.newer):,} of {len(newer.texts):,} ({new:.1%}). "
            f"{_listed('Its words', topic.names, len(topic.names))}The model calls "
            f"{predicted.max():.0%} of them “{join_labels(label)}”. Check that a class fits them."
        )
        chosen = topic.newer[:EXAMPLES]
        examples = by_words(
            context.model, newer.texts.take(chosen), newer.positions[chosen], topic.names
        )
        findings.append(_finding(new - old, sentence, "drift_topics", examples))
    columns = ["topic", "before", "share_before", "newer", "share_newer", "prediction", "its_share"]
    note = "Groups of similar documents that are at least twice as common as before, beyond noise."
    table = ReportTable("drift_topics", "Growing topics", pd.DataFrame(rows, columns=columns), note)
    return Part([table], findings)


def _finding(size: float, sentence: str, table: str, examples: tuple[Example, ...]) -> Finding:
    return Finding("high" if size >= _HIGH_SHIFT else "medium", size, sentence, table, examples)


def _listed(heading: str, words: Any, most: int = 3) -> str:
    quoted = ", ".join(f"“{word}”" for word in list(words)[:most])
    return f"{heading}: {quoted}. " if quoted else ""
