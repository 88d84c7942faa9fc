"""Performance: accuracy, labels that the model lacks, each class, calibration and routing."""

import numpy as np
import pandas as pd

from glassgram.data.intervals import wilson_interval
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.diagnostics.metrics import class_metrics, overall_metrics, top_confusions
from glassgram.diagnostics.reliability import (
    BINS,
    calibration_error,
    error_from_noise,
    reliability_table,
)
from glassgram.diagnostics.routing import find_threshold
from glassgram.report.content import (
    Finding,
    Headline,
    Part,
    ReportContext,
    ReportTable,
    Section,
    Severity,
    UnseenLabels,
)
from glassgram.report.examples import EXAMPLES, by_reason, from_mistakes
from glassgram.report.sections.training_data import challenger, near_duplicates
from glassgram.report.tables import heading, share_headline
from glassgram.text.printable import one_line

_MOST_CLASSES = 200
_MOST_CONFUSIONS = 15
_NAMED_CLASSES = 3
_WIDE_INTERVAL = 0.1
_POOR_RECALL = 0.5
_POOR_CALIBRATION = 0.05
_MANY_UNSEEN = 0.01
_RARE_LABEL = "(a rare label)"


def section(context: ReportContext) -> Section:
    task, correct = context.task, context.correct
    parts = [_overall(context), _classes(context), _calibration(context), _routing(context)]
    parts[1:1] = [_unseen(context, context.unseen)] if context.unseen else []
    skipped = []
    if context.training is None or not len(context.training[0]):
        skipped.append(
            "The search for near-duplicates of training rows and the TF-IDF challenger need the "
            "training data, which was not given."
        )
        detail = "It needs the training data"
        parts.append(Part([], [], (Headline("with a challenger", "Not compared", detail),)))
    else:
        parts.append(near_duplicates(context, context.training[0]))
        parts.append(challenger(context, *context.training))
    accuracy, low, high = wilson_interval(correct.sum(), len(correct))
    summary = (
        f"The model {'gets every label right' if task.multilabel else 'is right'} on "
        f"{accuracy:.1%} of {len(correct):,} documents (95% interval {low:.1%} to {high:.1%})."
    )
    return Section.of("performance", "Performance", summary, parts, skipped)


def _overall(context: ReportContext) -> Part:
    task, labels = context.task, context.labels
    table, findings = overall_metrics(task, labels, context.decisions), []
    _, accuracy, low, high = table.iloc[0]
    note = f"On {len(labels):,} documents. Intervals are 95%. Macro F1 weighs every class alike."
    if task.multilabel:
        note += " Accuracy counts a document only if all its labels are right."
    else:
        commonest = np.bincount(labels).max() / len(labels)
        note += f" Always answering with the commonest class would score {commonest:.1%}."
        if accuracy <= commonest < 1 and high - low <= _WIDE_INTERVAL:
            sentence = (
                f"The model is right on {accuracy:.1%} of {len(labels):,} documents, no better "
                f"than always answering with the commonest class ({commonest:.1%})."
            )
            findings.append(
                Finding("high", 1 - accuracy, sentence, "overall", from_mistakes(context))
            )
    if high - low > _WIDE_INTERVAL:
        sentence = (
            f"With only {len(labels):,} documents, the true accuracy could be anywhere from "
            f"{low:.0%} to {high:.0%}, and this report can miss real faults. Label more documents."
        )
        findings.append(Finding("medium", high - low, sentence, "overall", from_mistakes(context)))
    headlines = tuple(
        share_headline(heading(name), value, low, high, len(labels))
        for name, value, low, high in table.dropna(subset="value").to_numpy()
    )
    return Part([ReportTable("overall", "Overall", table, note)], findings, headlines)


def _unseen(context: ReportContext, unseen: UnseenLabels) -> Part:
    labels, total = pd.Series(unseen.labels), len(unseen.texts) + len(context.texts)
    table = (
        labels.value_counts(sort=False)
        .sort_values(ascending=False, kind="stable")
        .head(_MOST_CLASSES)
        .rename_axis("unseen_label")
        .reset_index(name="documents")
    )
    if not context.include_text:  # A stray cell in the label column may be anything.
        table.loc[table["documents"] < QUOTABLE_DOCUMENTS, "unseen_label"] = _RARE_LABEL
        labels = labels.where(labels.isin(table["unseen_label"]), _RARE_LABEL)
    accuracy, low, high = wilson_interval(context.correct.sum(), total)
    names = [f"“{name}” ({count:,})" for name, count in table.to_numpy()]
    sentence = (
        f"{len(labels):,} of {total:,} documents have a label that the model has not seen: "
        f"{_some(names)}. It cannot be right on them, so accuracy on all is {accuracy:.1%}; the "
        "other figures leave them out. Correct a misspelt label, or train again with the new one."
    )
    first = np.arange(min(EXAMPLES, len(labels)))
    examples = by_reason(
        context.model, unseen.texts.take(first), unseen.rows[first], labels.tolist(), "set aside"
    )
    share = len(labels) / total
    finding = Finding(
        "high" if share >= _MANY_UNSEEN else "medium", share, sentence, "unseen_labels", examples
    )
    headline = share_headline("Accuracy, counting unseen labels", accuracy, low, high, total)
    result = ReportTable("unseen_labels", "Labels that the model has not seen", table)
    return Part([result], [finding], (headline,))


def _classes(context: ReportContext) -> Part:
    task, labels = context.task, context.labels
    table = class_metrics(task, labels, context.decisions)
    note = (
        "Precision is the share of a class's predictions that are right, recall the share of its "
        "documents that are found, and F1 balances the two. Intervals are 95%."
    )
    if len(table) > _MOST_CLASSES:
        note += f" These are the largest {_MOST_CLASSES} of {len(table):,} classes."
    shown = table.nlargest(_MOST_CLASSES, "documents").sort_index().reset_index(drop=True)
    confused = ReportTable(
        "confusions",
        "Commonest confusions",
        top_confusions(task, labels, context.decisions, _MOST_CONFUSIONS),
        f"Up to {_MOST_CONFUSIONS} pairs of a missed label and what was predicted instead. The "
        "share is of all the documents with the label.",
    )
    tables = [ReportTable("per_class", "Each class", shown, note), confused]
    return Part(tables, _class_findings(context, table))


def _class_findings(context: ReportContext, table: pd.DataFrame) -> list[Finding]:
    findings, truth = [], context.task.indicators(context.labels)
    predicted = context.task.indicators(context.decisions)
    poor = table[table["recall_high"] < _POOR_RECALL].sort_values("recall_high", kind="stable")
    cases: tuple[tuple[Severity, str, pd.DataFrame], ...] = (
        ("high", "finds no document of", poor[poor["recall"] == 0]),
        ("medium", "misses most documents of", poor[poor["recall"] > 0]),
    )
    for severity, fault, rows in cases:
        if len(rows):
            names = [
                f"“{one_line(row.label)}” ({round(row.recall * row.documents):,} of "
                f"{row.documents:,} found)"
                for row in rows.itertuples()
            ]
            sentence = (
                f"The model {fault} {_some(names)}. More training examples, or joining classes "
                "that overlap, may help."
            )
            missed = np.flatnonzero((truth & ~predicted)[:, rows.index].any(axis=1))
            size = rows["documents"].sum() / len(truth)
            findings.append(
                Finding(severity, size, sentence, "per_class", from_mistakes(context, missed))
            )
    absent = table[table["documents"] == 0]
    if names := [f"“{one_line(label)}”" for label in absent["label"]]:
        sentence = f"No document is labelled {_some(names)}, so recall there is untested."
        nearness = context.task.probabilities(context.scores)[:, absent.index].max(axis=1)
        examples = from_mistakes(context, np.argsort(-nearness, kind="stable")[:EXAMPLES])
        findings.append(Finding("note", len(names) / len(table), sentence, "per_class", examples))
    return findings


def _some(names: list[str]) -> str:
    rest = len(names) - _NAMED_CLASSES
    return ", ".join(names[:_NAMED_CLASSES]) + (f" and {rest:,} more" if rest > 0 else "")


def _calibration(context: ReportContext) -> Part:
    correct = context.correct
    confidence, findings = context.task.confidence(context.scores), []
    error = calibration_error(confidence, correct)
    noise = error_from_noise(confidence, context.seed)
    if error > max(noise, _POOR_CALIBRATION):
        sentence = (
            f"The model's confidence is off by {100 * error:.1f} points on average: it claims "
            f"{confidence.mean():.1%} and is right on {correct.mean():.1%} of {len(correct):,}. "
            "Choose thresholds from the measured coverage curve, not from the probabilities."
        )
        findings.append(Finding("medium", error, sentence, "calibration", from_mistakes(context)))
    note = (
        f"The {len(correct):,} documents in {BINS} bands of confidence. Ideally accuracy equals it."
    )
    table = reliability_table(confidence, correct)
    errors = ReportTable(
        "calibration_error",
        "Calibration error",
        pd.DataFrame({"documents": [len(correct)], "error": [error], "noise": [noise]}),
        "The mean gap between confidence and accuracy. On this many documents, a perfectly "
        "calibrated model stays under the noise figure 19 times in 20.",
    )
    return Part([ReportTable("calibration", "Calibration", table, note), errors], findings)


def _routing(context: ReportContext) -> Part:
    route = find_threshold(context.task, context.scores, context.labels, context.target_accuracy)
    findings = []
    if route.documents:
        _, low, high = wilson_interval(route.accuracy * route.documents, route.documents)
        note = (
            f"Accepting predictions of at least {route.threshold:.1%} confidence handles "
            f"{route.coverage:.1%} of the {len(context.texts):,} documents at {route.accuracy:.1%} "
            f"accuracy, and leaves {1 - route.coverage:.1%} for review. It was chosen to reach "
            f"{route.target:.1%} on as many new documents, with {route.confidence:.0%} confidence."
        )
    else:
        low = high = np.nan
        note = (
            f"No confidence threshold can promise {route.target:.1%} accuracy from these "
            f"{len(context.texts):,} documents."
        )
        findings.append(Finding("note", 1.0, note, "routing", from_mistakes(context)))
    names = "target", "threshold", "coverage", "documents", "accuracy"
    row = {name: getattr(route, name) for name in names} | {"low": low, "high": high}
    classes = route.classes.drop(columns="threshold").nlargest(_MOST_CLASSES, "predicted")
    classes = classes.sort_values("coverage", kind="stable", ignore_index=True)
    by_class = "Of a class's predictions, the share that pass, and how many of those are right."
    if route.documents and route.never_passed:
        by_class += f" None passes as {_some([f'“{one_line(c)}”' for c in route.never_passed])}."
    curve = "The share of documents at or above each confidence threshold, and their accuracy."
    tables = [
        ReportTable("routing", "Routing", pd.DataFrame([row]), note),
        ReportTable("routing_by_class", "Routing for each class", classes, by_class),
        ReportTable("coverage", "Coverage and accuracy", route.curve, curve),
    ]
    detail = (
        f"{route.documents:,} of {len(context.texts):,}, at {route.target:.1%} accuracy or more"
    )
    return Part(
        tables, findings, (Headline("Decided without review", f"{route.coverage:.1%}", detail),)
    )
