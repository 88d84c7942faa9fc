"""Threads for kernels. They live for one call, so a fork never inherits a half-held pool."""

import functools
import numbers
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from threading import Event
from typing import Any, TypeVar

from glassgram.errors import GlassgramError

Item = TypeVar("Item")
Result = TypeVar("Result")


def check_jobs(n_jobs: Any) -> int:
    """`n_jobs` as scikit-learn means it: None is one thread, -1 all cores, -2 all but one."""
    if not isinstance(n_jobs, numbers.Integral | None) or n_jobs == 0:
        raise GlassgramError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    return 1 if n_jobs is None else int(n_jobs)


@functools.cache
def thread_count(threads: int) -> int:
    """Resolve a negative count, within any container quota. Only work that can be shared asks,
    which spares a small job the import of joblib."""
    if threads > 0:
        return threads
    from joblib import cpu_count

    return max(1, int(cpu_count()) + 1 + threads)


def in_parallel(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    threads: int,
    cancelled: Event | None = None,
) -> list[Result]:
    """`[function(item) for item in items]` on several threads. After an error or an interrupt,
    `cancelled` is set, for long calls to look at."""
    if len(items) < 2 or thread_count(threads) == 1:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(min(thread_count(threads), len(items)))
    try:
        return list(pool.map(function, items))
    finally:
        if cancelled:
            cancelled.set()
        pool.shutdown(cancel_futures=True)


class ThreadPool:
    """Threads kept for a run of many short steps. The calling thread is one of them."""

    def __init__(self, size: int) -> None:
        self.size = thread_count(size)
        self._pool = ThreadPoolExecutor(self.size - 1) if self.size > 1 else None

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

    def __enter__(self) -> "ThreadPool":
        return self

    def __exit__(self, *error: object) -> None:
        if self._pool is not None:
            self._pool.shutdown()
