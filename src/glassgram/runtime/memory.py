"""Keeping the C library's allocator off its slow path."""

import functools

import numpy as np


@functools.cache
def reuse_freed_memory() -> None:
    """glibc keeps up to twice the largest array that it has freed (see `mallopt(3)`). With less,
    each block's arrays go back to the system, and fetching them again is slow."""
    np.empty(2**24, np.uint8)
