"""The order of a run's batches, and its progress bar."""

from collections.abc import Iterable, Iterator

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


def with_progress(steps: Schedule, total: int, shown: bool, title: str = "Training") -> Schedule:
    """`steps`, behind a progress bar on standard error if `shown`."""
    if not shown:
        return steps
    from rich.console import Console
    from rich.progress import track

    return track(steps, title, total, console=Console(stderr=True), refresh_per_second=4)
