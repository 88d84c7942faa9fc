"""The order of a run's batches, and its progress bar."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from glassgram.training.recipe import Recipe

Schedule = Iterable[tuple[np.ndarray, float]]


def schedule(
    documents: np.ndarray, steps: int, recipe: Recipe, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, float]]:
    """Each step's documents and learning-rate factor. Each epoch is shuffled into equal batches."""
    an_epoch = -(-len(documents) // recipe.batch_size)
    for step in range(steps):
        if step % an_epoch == 0:
            batches = np.array_split(rng.permutation(documents), an_epoch)
        yield batches[step % an_epoch], recipe.lr_factor(step, steps)


@contextmanager
def progress_bar(steps: int, shown: bool, title: str = "Training") -> Iterator[Callable[[], None]]:
    """Gives a function that any thread calls after a step. The bar is on standard error."""
    if not shown:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), refresh_per_second=4) as progress:
        yield partial(progress.advance, progress.add_task(title, total=steps))
