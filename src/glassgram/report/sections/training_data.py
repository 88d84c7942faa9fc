"""What the training data adds to Performance: near-duplicates, and the challenger."""

import numpy as np
import pandas as pd

from glassgram.data.duplicates import SIMILARITY
from glassgram.data.intervals import wilson_interval
from glassgram.data.texts import Texts
from glassgram.diagnostics.challenger import fit_challenger
from glassgram.diagnostics.metrics import overall_metrics
from glassgram.diagnostics.significance import SIGNIFICANCE, fisher_p_value, mcnemar_p_value
from glassgram.report.content import Finding, Headline, Part, ReportContext, ReportTable, Severity
from glassgram.report.examples import from_mistakes
from glassgram.text.copies import copy_groups

_SAME_ROWS = 0.9
_MATERIAL = 0.005  # A smaller difference in accuracy is not worth a reader's time.


def near_duplicates(context: ReportContext, training: Texts) -> Part:
    correct = context.correct
    copies = copy_groups(Texts.concatenate([context.texts, training]), context.threads)
    repeated = np.isin(copies[: len(correct)], copies[len(correct) :])
    groups = {"all": correct, "near-duplicates": correct[repeated], "the rest": correct[~repeated]}
    table = pd.DataFrame(
        [(name, len(g), *wilson_interval(g.sum(), len(g))) for name, g in groups.items()],
        columns=["group", "documents", "accuracy", "low", "high"],
    )
    share, rest, findings = repeated.mean(), groups["the rest"], []
    examples = from_mistakes(context, np.flatnonzero(repeated))
    if share >= _SAME_ROWS:
        sentence = (
            f"{repeated.sum():,} of these {len(correct):,} documents are near-copies of training "
            "rows, so the figures here flatter the model. Make the report on documents that it has "
            "not seen."
        )
        findings.append(Finding("high", share, sentence, "near_duplicates", examples))
    elif correct.mean() - rest.mean() >= _MATERIAL and (
        fisher_p_value(rest.sum(), len(rest), correct.sum(), len(correct)) < SIGNIFICANCE
    ):
        sentence = (
            f"{repeated.sum():,} of these {len(correct):,} documents nearly repeat a training row. "
            f"Without them accuracy is {rest.mean():.1%}, not {correct.mean():.1%}: expect that on "
            "new kinds of text."
        )
        findings.append(Finding("medium", share, sentence, "near_duplicates", examples))
    note = (
        f"A near-duplicate shares about {SIMILARITY:.0%} or more of its words and pairs of words "
        "with a training row or with another near-duplicate, by a quick estimate."
    )
    title = "Accuracy without near-duplicates of training rows"
    return Part([ReportTable("near_duplicates", title, table, note)], findings)


def challenger(context: ReportContext, texts: Texts, labels: np.ndarray) -> Part:
    rival = fit_challenger(context, texts, labels)
    decisions = context.decisions, rival.decisions
    ours, theirs = context.correct, context.task.agree(rival.decisions, context.labels)
    rows = []
    for name, decided in zip(("this model", "TF-IDF and SVM"), decisions, strict=True):
        accuracy, *f1 = overall_metrics(context.task, context.labels, decided).itertuples()
        row = {
            "model": name,
            "documents": len(ours),
            "accuracy": accuracy.value,
            "low": accuracy.low,
        }
        row["high"] = accuracy.high
        rows.append(row | {f.measure.lower().replace(" ", "_"): f.value for f in f1})
    p_value, lead = mcnemar_p_value(ours, theirs), theirs.mean() - ours.mean()
    alone = [np.sum(ours & ~theirs), np.sum(theirs & ~ours)]
    table = pd.DataFrame(rows).assign(right_alone=alone, p_value=[np.nan, p_value])
    findings, beyond_noise = [], p_value < SIGNIFICANCE
    if lead > 0 and beyond_noise:
        sentence = (
            f"A simpler model, TF-IDF with a linear SVM, is more accurate on these "
            f"{len(ours):,} documents: {theirs.mean():.1%} against {ours.mean():.1%}, a gap beyond "
            "noise."
        )
        examples = from_mistakes(context, np.flatnonzero(theirs & ~ours))
        severity: Severity = "medium" if lead >= _MATERIAL else "note"
        findings.append(Finding(severity, lead, sentence, "challenger", examples))
    sampled = f"a random {rival.trained_on:,} of " if rival.trained_on < len(texts) else ""
    note = (
        f"The challenger weighs words and pairs of words (C = {rival.cost:g}), and was tuned and "
        f"trained on {sampled}the {len(texts):,} training rows"
        f"{', which handicaps it' if sampled else ''}. Right alone counts the documents that only "
        "that model gets right. By McNemar's test on those, the difference "
        f"in accuracy is {'beyond' if beyond_noise else 'within'} noise."
    )
    verdict = "Level with" if not beyond_noise else "Behind" if lead > 0 else "Ahead of"
    gap = "beyond" if beyond_noise else "within"
    detail = f"{ours.mean():.1%} against {theirs.mean():.1%}, a gap {gap} noise"
    headline = Headline("a TF-IDF challenger", verdict, detail)
    result = ReportTable("challenger", "Against a TF-IDF challenger", table, note)
    return Part([result], findings, (headline,))
