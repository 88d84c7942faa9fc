"""How fast the pooling kernel reads its table, beside how fast this machine can read at all."""

from functools import partial

import numba
import numpy as np

from benchmarks.speed.workload import Workload
from benchmarks.tables import print_table
from benchmarks.timing import THREADS
from glassgram.data.texts import as_texts
from glassgram.runtime.threads import in_parallel

_MEMORY_BYTES, _CACHED_BYTES = 2**28, 2**18  # For each thread.


@numba.njit(nogil=True, fastmath=True)
def _sum(values: np.ndarray, passes: int) -> float:
    total = np.float32(0)
    for _ in range(passes):
        for i in range(len(values)):
            total += values[i]
    return float(total)


def show_bandwidth(work: Workload) -> None:
    rows = []
    for threads in sorted({1, THREADS}):
        ours = _pooling_rate(work, threads)
        limits = [_reading_rate(work, size, threads) for size in (_MEMORY_BYTES, _CACHED_BYTES)]
        rates = [f"{rate / 1e9:.1f}" for rate in (ours, *limits)]
        rows.append([str(threads), *rates, *(f"{ours / limit:.2f}" for limit in limits)])
    print_table(
        "GB/s read by the pooling kernel (one table row a token), and by a plain sum over "
        f"{_MEMORY_BYTES >> 20} MiB a thread (memory) and {_CACHED_BYTES >> 10} KiB (L2 cache). "
        "Common words' rows stay in the caches, so the kernel can pass memory's rate",
        ["threads", "kernel", "memory", "L2 cache", "× memory", "× L2 cache"],
        rows,
    )


def _pooling_rate(work: Workload, threads: int) -> float:
    model, texts = work.classifier.model_, as_texts(work.test.texts)
    parts = [model.encoder.corpus(texts.part(block), 1) for block in texts.blocks()]
    row_bytes = model.bank.layout.n_slots * model.bank.table(parts[0].rows).itemsize

    def pool(index: int) -> None:
        model.bank.pool(parts[index])

    seconds = work.seconds(partial(in_parallel, pool, range(len(parts)), threads))
    return row_bytes * sum(len(part.rows) for part in parts) / seconds


def _reading_rate(work: Workload, size: int, threads: int) -> float:
    arrays = [np.ones(size // 4, np.float32) for _ in range(threads)]
    passes = 4 * _MEMORY_BYTES // size
    seconds = work.seconds(partial(in_parallel, partial(_sum, passes=passes), arrays, threads))
    return threads * size * passes / seconds
