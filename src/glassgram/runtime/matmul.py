"""Matrix products whose every element is summed in one fixed order.

BLAS picks its order by the matrices' sizes and its thread count, so the same row can give different
bits in different batches. Here a row's product depends on that row alone.
"""

import numpy as np

from glassgram.runtime.jit import kernel, summing_kernel
from glassgram.runtime.simd import LANES, aligned_zeros, load, multiply_add, round_up, splat, store

_ROW_BLOCK = 48


def pack_panels(weights: np.ndarray) -> np.ndarray:
    """`weights` (outputs × inputs) laid out for `multiply_rows`: panels × inputs × LANES."""
    panels = aligned_zeros(round_up(len(weights)) // LANES, weights.shape[1], LANES)
    fill_panels(np.ascontiguousarray(weights, np.float32), panels)
    return panels


@kernel
def fill_panels(weights: np.ndarray, panels: np.ndarray) -> None:
    """Write `weights` into panels made by `pack_panels`. Inputs past the panels' are left out."""
    for panel in range(len(panels)):
        first = panel * LANES
        for k in range(panels.shape[1]):
            for lane in range(min(LANES, len(weights) - first)):
                panels[panel, k, lane] = weights[np.uint64(first + lane), k]


@kernel
def multiply_rows(
    x: np.ndarray, sources: np.ndarray, panels: np.ndarray, out: np.ndarray, targets: np.ndarray
) -> None:
    """out[targets] = x[sources] @ weights.T, in float32, six rows at a time."""
    depth, width, last = panels.shape[1], out.shape[1], len(sources) - 1
    for block in range(0, len(sources), _ROW_BLOCK):
        for panel in range(len(panels)):
            for i in range(block, min(block + _ROW_BLOCK, len(sources)), 6):
                # Past the end the last row is repeated, which keeps one code path for all rows.
                i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
                i4, i5 = min(i + 4, last), min(i + 5, last)
                r0, r1, r2 = np.uint64(sources[i]), np.uint64(sources[i1]), np.uint64(sources[i2])
                r3, r4, r5 = np.uint64(sources[i3]), np.uint64(sources[i4]), np.uint64(sources[i5])
                s0 = s1 = s2 = s3 = s4 = s5 = splat(np.float32(0))
                for k in range(depth):
                    w = load(panels, (panel * depth + k) * LANES)
                    s0 = multiply_add(splat(x[r0, k]), w, s0)
                    s1 = multiply_add(splat(x[r1, k]), w, s1)
                    s2 = multiply_add(splat(x[r2, k]), w, s2)
                    s3 = multiply_add(splat(x[r3, k]), w, s3)
                    s4 = multiply_add(splat(x[r4, k]), w, s4)
                    s5 = multiply_add(splat(x[r5, k]), w, s5)
                column = panel * LANES
                store(out, targets[i] * width + column, s0, width - column)
                store(out, targets[i1] * width + column, s1, width - column)
                store(out, targets[i2] * width + column, s2, width - column)
                store(out, targets[i3] * width + column, s3, width - column)
                store(out, targets[i4] * width + column, s4, width - column)
                store(out, targets[i5] * width + column, s5, width - column)


@summing_kernel
def _dot_rows(x: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(x)):
        for j in range(len(weights)):
            total = 0.0
            for k in range(x.shape[1]):
                total += x[i, k] * weights[j, k]
            out[i, j] = total


def dense(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """x @ weights.T, in float64."""
    out = np.empty((len(x), len(weights)))
    _dot_rows(np.ascontiguousarray(x, np.float64), np.ascontiguousarray(weights, np.float64), out)
    return out
