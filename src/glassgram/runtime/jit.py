"""The decorators that turn plain loops into kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function, **options: Any) -> Function:
    options.update(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the package nor HOME is writable, so nothing can be cached.
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile on first use. The kernel releases the GIL and checks no bounds."""
    return _compiled(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be vectorised. Their order is still fixed, at compile time."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def inlined(function: Function) -> Function:
    """A step that kernels share, compiled into each of them."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
