"""More weight for rare classes while training, and the intercepts that undo it afterwards."""

from typing import NamedTuple

import numpy as np

from glassgram.data.examples import Examples
from glassgram.model.tasks.base import Task
from glassgram.training.recipe import Recipe


class Balance(NamedTuple):
    factors: np.ndarray  # On each class's weight.
    prior: np.ndarray  # The scores that a text without evidence should get under these weights.
    correction: np.ndarray  # Added to scores, it restores the true mix (King and Zeng 2001).


def balance_classes(task: Task, examples: Examples, recipe: Recipe) -> Balance:
    mix = task.mix(examples)
    factors = task.boosts(mix, recipe.balance)
    correction = -np.log(factors)
    correction = np.diff(correction) if task.n_outputs == 1 else task.centre(correction, axis=0)
    boosted = task.probabilities((task.log_odds(mix) - correction)[None])[0]
    return Balance(factors, task.log_odds(task.smooth(boosted, recipe.smoothing)), correction)
