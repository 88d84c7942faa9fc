"""Threads for kernels. They live for one call, so a fork never inherits a half-held pool."""

import numbers
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

from glassgram.errors import GlassgramError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """scikit-learn's meaning of `n_jobs`: None is one thread, -1 all cores, -2 all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise GlassgramError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(n_jobs) if n_jobs > 0 else max(1, (cores or 1) + 1 + int(n_jobs))


def in_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """`[function(item) for item in items]` on several threads."""
    if threads == 1 or len(items) < 2:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(min(threads, len(items)))
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


class Team:
    """Threads kept for a run of many short steps. The calling thread is one of them."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._pool = ThreadPoolExecutor(size - 1) if size > 1 else None

    def run(self, *tasks: Callable[[], Any]) -> list[Any]:
        """Run independent tasks and return their results."""
        if self._pool is None:
            return [task() for task in tasks]
        others = [self._pool.submit(task) for task in tasks[1:]]
        return [tasks[0](), *(other.result() for other in others)]

    def share(self, work: Callable[[slice], None], count: int) -> None:
        """Cut `range(count)` into one share for each thread, and work on them all."""
        cuts = [count * i // self.size for i in range(self.size + 1)]
        self.run(*(partial(work, slice(*ends)) for ends in pairwise(cuts)))

    def __enter__(self) -> "Team":
        return self

    def __exit__(self, *error: object) -> None:
        if self._pool is not None:
            self._pool.shutdown()
