"""Ways around slow paths in NumPy and in the C library's allocator."""

import functools

import numpy as np


def distinct(values: np.ndarray) -> np.ndarray:
    """`np.unique` of integers, by sorting. NumPy 2.3 and later hash them, which is far slower."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


@functools.cache
def reuse_freed_memory() -> None:
    """glibc keeps up to twice the largest array that it has freed (see `mallopt(3)`). With less,
    each block's arrays go back to the system, and fetching them again is slow."""
    np.empty(2**24, np.uint8)
