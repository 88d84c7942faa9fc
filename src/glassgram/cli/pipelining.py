"""Pipelining: scoring one batch while its neighbours are read and written."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_pipelined(work: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    """`map(work, items)`, with `work` on another thread and at most one item ahead."""
    # The first item may compile kernels, and only this thread can be interrupted meanwhile.
    yield from map(work, islice(items, 1))
    pool = ThreadPoolExecutor(1)
    waiting: list[Future[Result]] = []
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 1:
                yield waiting.pop(0).result()
        yield from (future.result() for future in waiting)
    finally:
        pool.shutdown(cancel_futures=True)
