"""Confident mistakes, and whether there are more than calibration allows."""

import numpy as np

from glassgram.diagnostics.evaluation import Evaluation


def rank_mistakes(evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Most confident first: each mistake's document, the class that it is about, and the model's
    confidence. With several labels, that class is the wrong decision of which it is surest."""
    task, wrong = evaluation.task, np.flatnonzero(~evaluation.correct)
    disputed, confidences = evaluation.decisions[wrong], task.confidences(evaluation.scores[wrong])
    if task.multilabel:
        confidences = np.where(disputed != evaluation.labels[wrong], confidences, -1)
        disputed = confidences.argmax(axis=1)
    confidence = confidences.max(axis=1)
    order = np.argsort(-confidence, kind="stable")
    return wrong[order], disputed[order], confidence[order]


def expected_mistakes(evaluation: Evaluation, least_confidence: float) -> float:
    """How many documents a calibrated model would get wrong at this confidence or more."""
    confidences = evaluation.task.confidences(evaluation.scores)
    return float(np.sum(1 - np.where(confidences >= least_confidence, confidences, 1).prod(axis=1)))
