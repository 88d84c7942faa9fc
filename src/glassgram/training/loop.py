"""The training loop."""

from collections.abc import Iterable, Iterator

import numpy as np

from glassgram.text.encoder import Corpus
from glassgram.training.batches import make_batch
from glassgram.training.examples import Examples
from glassgram.training.filter_learner import FilterLearner
from glassgram.training.head_learner import HeadLearner
from glassgram.training.recipe import Recipe

Schedule = Iterable[tuple[np.ndarray, float]]


def schedule(
    documents: np.ndarray, steps: int, recipe: Recipe, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, float]]:
    """Each step's documents and pace. Every epoch is shuffled anew and cut into equal batches."""
    an_epoch = -(-len(documents) // recipe.batch_size)
    for step in range(steps):
        if step % an_epoch == 0:
            batches = np.array_split(rng.permutation(documents), an_epoch)
        yield batches[step % an_epoch], recipe.pace(step, steps)


def with_progress(steps: Schedule, total: int, shown: bool, title: str = "Training") -> Schedule:
    """`steps`, behind a progress bar on standard error if `shown`."""
    if not shown:
        return steps
    from rich.console import Console
    from rich.progress import track

    return track(steps, title, total, console=Console(stderr=True), refresh_per_second=4)


def train(
    filters: FilterLearner,
    head: HeadLearner,
    corpus: Corpus,
    examples: Examples,
    steps: Schedule,
    rng: np.random.Generator,
) -> None:
    for documents, pace in steps:
        batch = make_batch(corpus, documents, len(filters.vectors), head.recipe.word_dropout, rng)
        pooled = filters.forward(batch)
        gradient = head.learn(pooled.activations, examples.take(documents), pace, rng)
        filters.step(batch, filters.backward(batch, pooled, gradient), pace)
