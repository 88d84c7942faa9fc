"""Decisions as nested records, for JSON."""

from typing import Any

from glassgram.data.texts import Texts
from glassgram.model.model import Model
from glassgram.scoring.decisions import Decisions, decide


def score_records(model: Model, texts: Texts, n_reasons: int, threads: int) -> list[dict[str, Any]]:
    return [row for block in decide(model, texts, n_reasons, _records, threads) for row in block]


def _records(block: Decisions) -> list[dict[str, Any]]:
    task = block.model.task
    probabilities, classes = task.probabilities(block.scores), task.classes.tolist()
    facts = task.decode(task.decide(block.scores)), probabilities.max(axis=1).tolist()
    flags = block.review.tolist(), block.filled.tolist()
    rows: list[dict[str, Any]] = [
        {
            "prediction": label if filled else None,
            "probability": probability if filled else None,
            "review": review,
            "reasons": [],
        }
        for label, probability, review, filled in zip(*facts, *flags, strict=True)
    ]
    for i, row in enumerate(rows if task.multilabel or block.n_codes else ()):
        if task.multilabel:
            row["probabilities"] = (
                dict(zip(map(str, classes), probabilities[i].tolist(), strict=True))
                if block.filled[i]
                else None
            )
        if block.n_codes:
            row["codes"] = []
        if block.unmapped_share is not None and not task.multilabel:
            row["unmapped_share"] = block.unmapped_share[i].item() if block.filled[i] else None
    for found in *block.reasons, *block.codes:
        for at, (document, span) in enumerate(found.spans.records()):
            if found.codes is not None:
                span["code"] = found.codes[at]
            if task.multilabel:
                span["label"] = classes[found.labels[document]]
            if not task.multilabel or found.wanted[document]:
                rows[document]["reasons" if found.codes is None else "codes"].append(span)
    return rows
