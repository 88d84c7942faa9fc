"""Whether the explanations are true to the model: they add up, and their top words matter."""

import numpy as np
import pandas as pd

from glassgram.diagnostics.deletion import deletion_curves, faithfulness
from glassgram.diagnostics.document_vectors import document_map, document_vectors
from glassgram.diagnostics.evidence import Evidence, Exhibit, Finding, Section
from glassgram.text.encoder import sums_by_document

_DELETION_DOCUMENTS = 300
_DELETION_TOKENS = 60_000
_MOST_WORDS = 20
_MAP_POINTS = 1_500
_ROUNDING = 1e-3  # Activations are float32, which leaves far less than this in a score.


def section(evidence: Evidence) -> Section:
    explained = evidence.explained
    phrases = sums_by_document(explained.phrase_columns.values, explained.phrase_columns.offsets)
    errors = np.abs(explained.score - explained.baseline - phrases - explained.unplaced)
    summary = (
        "A score should equal its baseline plus its phrases' contributions. Over "
        f"{len(errors):,} documents, the largest difference is {errors.max():.1e}."
    )
    findings = []
    if (inexact := np.mean(~(errors <= _ROUNDING))) > 0:
        sentence = f"Some explanations do not add up, so do not rely on them. {summary}"
        findings.append(Finding("high", float(inexact), sentence))
    sums = Exhibit(
        "sum_error",
        "Do the contributions add up?",
        pd.DataFrame({"documents": [len(errors)], "largest_error": [errors.max()]}),
        "In units of the score. Rounding alone leaves a tiny difference.",
        {"documents": "count", "largest_error": "number"},
    )
    order = np.random.default_rng(evidence.seed).permutation(len(errors))
    parts = sums, _deletion(evidence, order), _map(evidence, order)
    exhibits = tuple(part for part in parts if isinstance(part, Exhibit))
    skipped = tuple(part for part in parts if isinstance(part, str))
    return Section("faithfulness", "Faithfulness", summary, exhibits, tuple(findings), skipped)


def _deletion(evidence: Evidence, order: np.ndarray) -> Exhibit | str:
    """`order` shuffles the sample. A string says why the test cannot run."""
    lengths = np.diff(evidence.explained.word_columns.offsets)
    if lengths.max() < 2:
        return "The deletion test needs documents of at least two words, and there are none."
    # At least half of the documents qualify, and each keeps at least half of its words.
    words = min(_MOST_WORDS, int(np.median(lengths[lengths >= 2])) // 2)
    chosen = order[lengths[order] >= 2 * words][:_DELETION_DOCUMENTS]
    chosen = chosen[: np.searchsorted(lengths[chosen].cumsum(), _DELETION_TOKENS) + 1]
    rows = evidence.sample[chosen]
    model, texts = evidence.model, evidence.texts.take(rows)
    seed, threads = evidence.seed, evidence.threads
    measured = f"Measured on a random {len(rows):,} documents of at least {2 * words} tokens."
    if model.task.multilabel:
        return Exhibit(
            "comprehensiveness",
            "Do the top words matter?",
            faithfulness(model, texts, seed=seed, threads=threads),
            "The fall in the top label's probability without the top words (comprehensiveness: "
            f"higher is better), and with only them (sufficiency: lower is better). {measured}",
            {"comprehensiveness": "number", "sufficiency": "number"},
        )
    labels = evidence.examples.labels[rows]
    return Exhibit(
        "deletion_curves",
        "Do the top words matter?",
        deletion_curves(
            model, texts, labels, max_words=words, min_tokens=2 * words, seed=seed, threads=threads
        ),
        "Accuracy as words are deleted in each method's order. A faithful order spoils right "
        f"predictions, and mends wrong ones, faster than a random one. {measured}",
        {"deleted": "count", "accuracy": "percent", "documents": "count"},
    )


def _map(evidence: Evidence, order: np.ndarray) -> Exhibit | str:
    rows, task = np.sort(evidence.sample[order[:_MAP_POINTS]]), evidence.model.task
    vectors = document_vectors(evidence.model, evidence.texts.take(rows), threads=evidence.threads)
    if min(vectors.shape) < 2:
        return "The document map needs at least two documents, and vectors of two dimensions."
    x, y = document_map(vectors).round(4).T
    codes = evidence.examples.take(rows).strata()
    labels = task.classes[codes].tolist()
    note = (
        f"{len(rows):,} documents, placed by the words that drove their predictions and marked "
        "with their true label. Neighbours were decided for similar reasons."
    )
    if task.multilabel:
        labels = [str(name) if c >= 0 else "(none)" for name, c in zip(labels, codes, strict=True)]
        note += " A document with several labels has its rarest."
    frame = pd.DataFrame({"x": x, "y": y, "label": labels})
    return Exhibit("document_map", "Document map", frame, note, {"x": "number", "y": "number"})
