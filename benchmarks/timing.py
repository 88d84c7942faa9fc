"""Wall-clock times, and the machine that they were taken on."""

import platform
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from time import perf_counter
from typing import TypeVar

from glassgram.runtime.threads import thread_count

T = TypeVar("T")

THREADS = thread_count(-1)


def timed(job: Callable[[], T]) -> tuple[T, float]:
    """The job's result, and its seconds."""
    start = perf_counter()
    result = job()
    return result, perf_counter() - start


def best_seconds(
    job: Callable[[], object], repeats: int, warm_up: Callable[[], object] | None = None
) -> float:
    """The shortest of several runs, since noise only adds time.

    An untimed run of `warm_up`, by default the job itself, pays for compiling and cold caches.
    """
    (warm_up or job)()
    return min(timed(job)[1] for _ in range(repeats))


def best_in_turns(jobs: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """`best_seconds` of jobs that take turns, so that all meet a slow spell of the machine."""
    rounds = [{name: timed(job)[1] for name, job in jobs.items()} for _ in range(repeats + 1)]
    return {name: min(seconds[name] for seconds in rounds[1:]) for name in jobs}


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text())
    processor = named[1] if named else platform.processor()
    return (
        f"{processor} ({platform.machine()}), {THREADS} threads, {platform.system()}, "
        f"Python {platform.python_version()}"
    )
