"""Performance: accuracy, calibration, routing, near-duplicates and the challenger."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from glassgram.data.duplicates import SIMILARITY
from glassgram.data.intervals import wilson_interval
from glassgram.data.texts import Texts
from glassgram.diagnostics.challenger import fit_challenger
from glassgram.diagnostics.metrics import class_metrics, overall_metrics, top_confusions
from glassgram.diagnostics.reliability import (
    BINS,
    calibration_error,
    error_from_noise,
    reliability_table,
)
from glassgram.diagnostics.routing import find_threshold
from glassgram.diagnostics.significance import SIGNIFICANCE, fisher_p_value, mcnemar_p_value
from glassgram.report.content import Finding, ReportContext, ReportTable, Section
from glassgram.text.copies import copy_groups
from glassgram.text.printable import one_line

_MOST_CLASSES = 200
_MOST_CONFUSIONS = 15
_NAMED_CLASSES = 3
_WIDE_INTERVAL = 0.1
_POOR_RECALL = 0.5
_POOR_CALIBRATION = 0.05
_SAME_ROWS = 0.9
_MATERIAL = 0.005  # A smaller difference in accuracy is not worth a reader's time.


class Part(NamedTuple):
    tables: list[ReportTable]
    findings: list[Finding]


def section(context: ReportContext) -> Section:
    task, correct = context.task, context.correct
    parts = [_overall(context), _classes(context), _calibration(context), _routing(context)]
    skipped = []
    if context.training is None or not len(context.training[0]):
        skipped.append(
            "The search for near-duplicates of training rows and the TF-IDF challenger need the "
            "training data, which was not given."
        )
    else:
        parts.append(_duplicates(context, context.training[0]))
        parts.append(_challenger(context, *context.training))
    accuracy, low, high = wilson_interval(correct.sum(), len(correct))
    summary = (
        f"The model {'gets every label right' if task.multilabel else 'is right'} on "
        f"{accuracy:.1%} of {len(correct):,} documents (95% interval {low:.1%} to {high:.1%})."
    )
    tables = tuple(table for part in parts for table in part.tables)
    findings = tuple(finding for part in parts for finding in part.findings)
    return Section("performance", "Performance", summary, tables, findings, tuple(skipped))


def _overall(context: ReportContext) -> Part:
    task, labels = context.task, context.labels
    table, findings = overall_metrics(task, labels, context.decisions), []
    _, accuracy, low, high = table.iloc[0]
    note = "Intervals are 95%. Macro F1 gives every class the same weight."
    if task.multilabel:
        note += " Accuracy counts a document only if all its labels are right."
    else:
        commonest = np.bincount(labels).max() / len(labels)
        note += f" Always answering with the commonest class would score {commonest:.1%}."
        if accuracy <= commonest < 1 and high - low <= _WIDE_INTERVAL:
            sentence = (
                f"The model is right on {accuracy:.1%} of documents, no better than always "
                f"answering with the commonest class ({commonest:.1%})."
            )
            findings.append(Finding("high", 1 - accuracy, sentence))
    if high - low > _WIDE_INTERVAL:
        sentence = (
            f"With only {len(labels):,} documents, the true accuracy could be anywhere from "
            f"{low:.0%} to {high:.0%}, and this report can miss real faults. Label more documents."
        )
        findings.append(Finding("medium", high - low, sentence))
    return Part([ReportTable("overall", "Overall", table, note)], findings)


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
        "share is of the label's documents.",
    )
    tables = [ReportTable("per_class", "Each class", shown, note), confused]
    return Part(tables, _class_findings(table, len(labels)))


def _class_findings(table: pd.DataFrame, n_documents: int) -> list[Finding]:
    findings = []
    poor = table[table["recall_high"] < _POOR_RECALL].sort_values("recall_high", kind="stable")
    if len(poor):
        names = [
            f"“{one_line(row.label)}” ({row.recall:.0%} of {row.documents:,} found)"
            for row in poor.itertuples()
        ]
        sentence = (
            f"The model misses most documents of {_some(names)}. More training examples, or "
            "joining classes that overlap, may help."
        )
        findings.append(Finding("medium", poor["documents"].sum() / n_documents, sentence))
    if absent := [f"“{one_line(label)}”" for label in table["label"][table["documents"] == 0]]:
        sentence = f"No document is labelled {_some(absent)}, so recall there is untested."
        findings.append(Finding("note", len(absent) / len(table), sentence))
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
            f"{confidence.mean():.1%} and is right on {correct.mean():.1%}. Choose thresholds from "
            "the measured coverage curve, not from the probabilities."
        )
        findings.append(Finding("medium", error, sentence))
    note = f"Documents in {BINS} bands of confidence. Ideally accuracy equals it."
    table = reliability_table(confidence, correct)
    errors = ReportTable(
        "calibration_error",
        "Calibration error",
        pd.DataFrame({"error": [error], "noise": [noise]}),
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
            f"{route.coverage:.1%} of documents at {route.accuracy:.1%} accuracy, and leaves "
            f"{1 - route.coverage:.1%} for review. The threshold was chosen on these documents, "
            "so confirm it on others."
        )
    else:
        low = high = np.nan
        note = f"No confidence threshold reaches {route.target:.1%} accuracy on these documents."
        findings.append(Finding("note", 1.0, note))
    names = "target", "threshold", "coverage", "documents", "accuracy"
    row = {name: getattr(route, name) for name in names} | {"low": low, "high": high}
    curve = "The share of documents at or above each confidence threshold, and their accuracy."
    tables = [
        ReportTable("routing", "Routing", pd.DataFrame([row]), note),
        ReportTable("coverage", "Coverage and accuracy", route.curve, curve),
    ]
    return Part(tables, findings)


def _duplicates(context: ReportContext, training: Texts) -> Part:
    correct = context.correct
    copies = copy_groups(Texts.concatenate([context.texts, training]), context.threads)
    repeated = np.isin(copies[: len(correct)], copies[len(correct) :])
    groups = {"all": correct, "near-duplicates": correct[repeated], "the rest": correct[~repeated]}
    table = pd.DataFrame(
        [(name, len(g), *wilson_interval(g.sum(), len(g))) for name, g in groups.items()],
        columns=["group", "documents", "accuracy", "low", "high"],
    )
    share, rest, findings = repeated.mean(), groups["the rest"], []
    if share >= _SAME_ROWS:
        sentence = (
            f"{share:.0%} of these documents are near-copies of training rows, so the "
            "figures here flatter the model. Make the report on documents that it has not seen."
        )
        findings.append(Finding("high", share, sentence))
    elif correct.mean() - rest.mean() >= _MATERIAL and (
        fisher_p_value(rest.sum(), len(rest), correct.sum(), len(correct)) < SIGNIFICANCE
    ):
        sentence = (
            f"{share:.1%} of these documents nearly repeat a training row. Without them accuracy "
            f"is {rest.mean():.1%}, not {correct.mean():.1%}: expect that on new kinds of text."
        )
        findings.append(Finding("medium", share, sentence))
    note = (
        f"A near-duplicate shares about {SIMILARITY:.0%} or more of its words and pairs of words "
        "with a training row or with another near-duplicate, as estimated by MinHash."
    )
    title = "Accuracy without near-duplicates of training rows"
    return Part([ReportTable("near_duplicates", title, table, note)], findings)


def _challenger(context: ReportContext, texts: Texts, labels: np.ndarray) -> Part:
    rival = fit_challenger(context, texts, labels)
    decisions = context.decisions, rival.decisions
    ours, theirs = context.correct, context.task.agree(rival.decisions, context.labels)
    rows = []
    for name, decided in zip(("this model", "TF-IDF and SVM"), decisions, strict=True):
        accuracy, *f1 = overall_metrics(context.task, context.labels, decided).itertuples()
        row = {"model": name, "accuracy": accuracy.value, "low": accuracy.low}
        row["high"] = accuracy.high
        rows.append(row | {f.measure.lower().replace(" ", "_"): f.value for f in f1})
    p_value, lead = mcnemar_p_value(ours, theirs), theirs.mean() - ours.mean()
    alone = [np.sum(ours & ~theirs), np.sum(theirs & ~ours)]
    table = pd.DataFrame(rows).assign(right_alone=alone, p_value=[np.nan, p_value])
    findings, beyond_noise = [], p_value < SIGNIFICANCE
    if lead > 0 and beyond_noise:
        sentence = (
            f"A simpler model, TF-IDF with a linear SVM, is more accurate on these documents: "
            f"{theirs.mean():.1%} against {ours.mean():.1%}, a gap beyond noise."
        )
        findings.append(Finding("medium" if lead >= _MATERIAL else "note", lead, sentence))
    sampled = f"a random {rival.trained_on:,} of " if rival.trained_on < len(texts) else ""
    note = (
        f"The challenger weighs words and pairs of words (C = {rival.cost:g}), and was tuned and "
        f"trained on {sampled}the {len(texts):,} training rows"
        f"{', which handicaps it' if sampled else ''}. By McNemar's paired test, the difference "
        f"in accuracy is {'beyond' if beyond_noise else 'within'} noise."
    )
    return Part([ReportTable("challenger", "Against a TF-IDF challenger", table, note)], findings)
