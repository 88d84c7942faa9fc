"""What a simpler head learns from, and the record of how close it came.

On the rows that trained the filters θ is all but separable, so a head fitted to those labels alone
is over-confident on new text. The old head's probabilities were calibrated on rows that training
never saw, so they make up most of each target.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from glassgram.errors import GlassgramError
from glassgram.model.merged import Head
from glassgram.model.model import Model
from glassgram.model.task import sigmoid, softmax
from glassgram.training.calibration import calibration
from glassgram.training.examples import Examples

HELD_OUT = 0.2
_LABEL_SHARE = 0.1
_EXTRA_LABEL_SHARE = 0.2


def softened(examples: Examples, scores: np.ndarray) -> Examples:
    """Weights apply to the labels' share only: the scores already reflect those of training."""
    if not len(examples):
        raise GlassgramError("There are no texts. Give labelled texts, such as the training set.")
    old = softmax(scores) if examples.task.exclusive else sigmoid(scores)
    weights = 1 - _LABEL_SHARE + _LABEL_SHARE * examples.weights
    share = (_LABEL_SHARE * examples.weights / weights)[:, None]
    targets = (1 - share) * old + share * examples.targets()
    return Examples(examples.task, examples.labels, weights, targets)


def calibrated_by(scores: np.ndarray, held_out: Examples) -> tuple[float, np.ndarray]:
    """A scale and shifts. Labels count for more than in the fit: these few numbers cannot overfit
    them, and an imitation on its own comes out less sure than it should be."""
    labels = replace(held_out, probabilities=None).targets()
    targets = held_out.targets() + _EXTRA_LABEL_SHARE * (labels - held_out.targets())
    return calibration(scores, replace(held_out, probabilities=targets))


def split(examples: Examples, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows to fit on and rows to judge by. With too few to hold any out, all serve as both."""
    training, held_out = examples.split(HELD_OUT, rng)
    return training, held_out if len(held_out) else training


def comparison(examples: Examples, before: np.ndarray, after: np.ndarray) -> dict[str, float]:
    """From the old and the new head's scores."""
    return {
        "agreement": replace(examples, labels=examples.task.decide(before)).accuracy(after),
        "accuracy_before": examples.accuracy(before),
        "accuracy": examples.accuracy(after),
    }


def with_head(model: Model, head: Head, **entries: Any) -> Model:
    """The held-out accuracy was the old head's, so the record loses it."""
    record = {name: value for name, value in model.record.items() if name != "held_out"}
    head = head.centred() if model.task.exclusive else head
    return replace(model, head=head, record=record | entries)
