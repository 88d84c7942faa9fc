"""Faithfulness: exact sums, deletion tests and the document map."""

import numpy as np
import pandas as pd

from glassgram.data.sampling import within_budget
from glassgram.diagnostics.document_vectors import document_map, document_vectors
from glassgram.diagnostics.faithfulness import deletion_curves, faithfulness, sum_errors
from glassgram.report.content import Finding, ReportContext, ReportTable, Section
from glassgram.report.examples import from_mistakes

_DELETION_DOCUMENTS = 300
_DELETION_TOKENS = 60_000
_MOST_WORDS = 20
_MAP_POINTS = 1_500
_ROUNDING = 1e-3  # Activations are float32, which leaves far less than this in a score.


def section(context: ReportContext) -> Section:
    errors = sum_errors(context.explained)
    summary = (
        "A score should equal its baseline plus its phrases' contributions. Over "
        f"{len(errors):,} documents, the largest difference is {errors.max():.1e}."
    )
    findings = []
    if (inexact := np.mean(~(errors <= _ROUNDING))) > 0:
        sentence = f"Some explanations do not add up, so do not rely on them. {summary}"
        examples = from_mistakes(context, context.sample[~(errors <= _ROUNDING)])
        findings.append(Finding("high", float(inexact), sentence, "sum_error", examples))
    sums = ReportTable(
        "sum_error",
        "Do the contributions add up?",
        pd.DataFrame({"documents": [len(errors)], "largest_error": [errors.max()]}),
        "In units of the score. Rounding alone leaves a tiny difference.",
    )
    order = np.random.default_rng(context.seed).permutation(len(errors))
    parts = sums, _deletion(context, order), _map(context, order)
    tables = tuple(part for part in parts if isinstance(part, ReportTable))
    skipped = tuple(part for part in parts if isinstance(part, str))
    return Section("faithfulness", "Faithfulness", summary, tables, tuple(findings), skipped)


def _deletion(context: ReportContext, order: np.ndarray) -> ReportTable | str:
    """`order` shuffles the sample. A string says why the test cannot run."""
    lengths = np.diff(context.explained.word_columns.offsets)
    if lengths.max() < 2:
        return "The deletion test needs documents of at least two words, and there are none."
    # At least half of the documents qualify, and each keeps at least half of its words.
    words = min(_MOST_WORDS, int(np.median(lengths[lengths >= 2])) // 2)
    chosen = order[lengths[order] >= 2 * words][:_DELETION_DOCUMENTS]
    chosen = within_budget(chosen, context.explained.word_columns.offsets, _DELETION_TOKENS)
    rows = context.sample[chosen]
    model, texts = context.model, context.texts.take(rows)
    seed, threads = context.seed, context.threads
    measured = f"Measured on a random {len(rows):,} documents of at least {2 * words} tokens."
    if model.task.multilabel:
        return ReportTable(
            "comprehensiveness",
            "Do the top words matter?",
            faithfulness(model, texts, seed=seed, threads=threads),
            "The fall in the top label's probability without the top words (comprehensiveness: "
            f"higher is better), and with only them (sufficiency: lower is better). {measured}",
        )
    labels = context.labels[rows]
    return ReportTable(
        "deletion_curves",
        "Do the top words matter?",
        deletion_curves(
            model, texts, labels, max_words=words, min_tokens=2 * words, seed=seed, threads=threads
        ),
        "Accuracy as words are deleted in each method's order. A faithful order spoils right "
        f"predictions, and mends wrong ones, faster than a random one. {measured}",
    )


def _map(context: ReportContext, order: np.ndarray) -> ReportTable | str:
    rows, task = np.sort(context.sample[order[:_MAP_POINTS]]), context.task
    vectors = document_vectors(context.model, context.texts.take(rows), threads=context.threads)
    if min(vectors.shape) < 2:
        return "The document map needs at least two documents, and vectors of two dimensions."
    x, y = document_map(vectors).round(4).T
    codes = task.strata(context.labels[rows])
    labels = task.classes[codes].tolist()
    note = (
        f"{len(rows):,} documents, placed by the words that drove their predictions and marked "
        "with their true label. Neighbours were decided for similar reasons."
    )
    if task.multilabel:
        labels = [str(name) if c >= 0 else "(none)" for name, c in zip(labels, codes, strict=True)]
        note += " A document with several labels has its rarest."
    frame = pd.DataFrame({"x": x, "y": y, "label": labels})
    return ReportTable("document_map", "Document map", frame, note)
