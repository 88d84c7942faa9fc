"""Matrix products whose every element is summed in one fixed order.

BLAS picks its order by the matrices' sizes and its thread count, so the same row can give different
bits in different batches. Here a row's product depends on that row alone.
"""

import numpy as np

from glassgram.runtime.jit import kernel, summing_kernel
from glassgram.runtime.simd import CAPACITY, aligned_zeros, load, multiply_add, splat, store

_LANES = CAPACITY // 8  # Six rows of sums and one of weights must fit the registers.
_ROW_BLOCK, _DENSE_BLOCK = 48, 8


def pack_panels(weights: np.ndarray) -> np.ndarray:
    """`weights` (outputs × inputs) laid out for `multiply_rows`: panels × inputs × lanes."""
    panels = aligned_zeros(-(-len(weights) // _LANES), weights.shape[1], _LANES)
    fill_panels(np.ascontiguousarray(weights, np.float32), panels)
    return panels


@kernel
def fill_panels(weights: np.ndarray, panels: np.ndarray) -> None:
    """Write `weights` into panels made by `pack_panels`. Inputs past the panels' are left out."""
    for panel in range(len(panels)):
        first = panel * _LANES
        for k in range(panels.shape[1]):
            for lane in range(min(_LANES, len(weights) - first)):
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
                s0 = s1 = s2 = s3 = s4 = s5 = splat(np.float32(0), _LANES)
                for k in range(depth):
                    w = load(panels, (panel * depth + k) * _LANES, _LANES)
                    s0 = multiply_add(splat(x[r0, k], _LANES), w, s0)
                    s1 = multiply_add(splat(x[r1, k], _LANES), w, s1)
                    s2 = multiply_add(splat(x[r2, k], _LANES), w, s2)
                    s3 = multiply_add(splat(x[r3, k], _LANES), w, s3)
                    s4 = multiply_add(splat(x[r4, k], _LANES), w, s4)
                    s5 = multiply_add(splat(x[r5, k], _LANES), w, s5)
                column = panel * _LANES
                store(out, targets[i] * width + column, s0, width - column)
                store(out, targets[i1] * width + column, s1, width - column)
                store(out, targets[i2] * width + column, s2, width - column)
                store(out, targets[i3] * width + column, s3, width - column)
                store(out, targets[i4] * width + column, s4, width - column)
                store(out, targets[i5] * width + column, s5, width - column)


@summing_kernel
def _dot_rows(x: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Four outputs at a time, for a few rows that stay in the cache meanwhile."""
    whole = len(weights) // 4 * 4
    for block in range(0, len(x), _DENSE_BLOCK):
        rows = range(block, min(block + _DENSE_BLOCK, len(x)))
        for j in range(0, whole, 4):
            w0, w1, w2, w3 = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
            for i in rows:
                s0 = s1 = s2 = s3 = 0.0
                row = x[i]
                for k in range(len(row)):
                    s0, s1 = s0 + row[k] * w0[k], s1 + row[k] * w1[k]
                    s2, s3 = s2 + row[k] * w2[k], s3 + row[k] * w3[k]
                out[i, j], out[i, j + 1], out[i, j + 2], out[i, j + 3] = s0, s1, s2, s3
        for j in range(whole, len(weights)):
            for i in rows:
                total = 0.0
                for k in range(x.shape[1]):
                    total += x[i, k] * weights[j, k]
                out[i, j] = total


def dense(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """x @ weights.T, in float64."""
    out = np.empty((len(x), len(weights)))
    _dot_rows(np.ascontiguousarray(x, np.float64), np.ascontiguousarray(weights, np.float64), out)
    return out


@kernel
def _add_rows(factors: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(factors)):
        for k in range(out.shape[1]):
            out[i, k] = 0
        for j in range(len(rows)):
            factor = factors[i, j]
            if factor != 0:
                for k in range(out.shape[1]):
                    out[i, k] += factor * rows[j, k]


def combine(factors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """factors @ rows, in float64. A factor of 0 costs nothing, as in the direction of one class."""
    out = np.empty((len(factors), rows.shape[1]))
    _add_rows(np.ascontiguousarray(factors, "f8"), np.ascontiguousarray(rows, "f8"), out)
    return out
