"""Training a head on activations that stay as they are."""

import numpy as np

from glassgram.model.heads import NetworkHead
from glassgram.training.examples import Examples
from glassgram.training.head_learner import HeadLearner
from glassgram.training.penalty import NO_PENALTY, Penalty
from glassgram.training.recipe import HEAD_RECIPE, Recipe
from glassgram.training.schedule import schedule


def refit_head(
    start: NetworkHead,
    activations: np.ndarray,
    examples: Examples,
    rng: np.random.Generator,
    recipe: Recipe = HEAD_RECIPE,
    penalty: Penalty = NO_PENALTY,
) -> NetworkHead:
    """The result is not yet calibrated."""
    learner = HeadLearner(start, recipe, penalty)
    for documents, pace in schedule(np.arange(len(examples)), recipe.min_steps, recipe, rng):
        learner.step(learner.gradients(activations[documents], examples.take(documents)), pace)
    return learner.head
