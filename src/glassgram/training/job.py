"""What one fit works on."""

from dataclasses import dataclass

import numpy as np

from glassgram.text.texts import Texts
from glassgram.training.examples import Examples
from glassgram.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Job:
    """The data of a fit, its split, and its random numbers."""

    texts: Texts
    examples: Examples
    training: np.ndarray
    held_out: np.ndarray
    settings: Settings
    rng: np.random.Generator

    @classmethod
    def of(cls, texts: Texts, examples: Examples, settings: Settings) -> "Job":
        if not examples.weights.all():  # A document of weight 0 must not reach even the vocabulary.
            used = np.flatnonzero(examples.weights)
            texts, examples = texts.take(used), examples.take(used)
        rng = np.random.default_rng(settings.seed)
        return cls(
            texts, examples, *examples.split(settings.validation_fraction, rng), settings, rng
        )
