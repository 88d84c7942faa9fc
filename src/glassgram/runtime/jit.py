"""Numba decorators, with a fault-tolerant on-disk cache."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):
    """A cache only saves time, so a damaged file or a full disk costs a compilation and no more."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Numba's own method first readies the compiler, which imports SciPy and doubles the
            # time of a short run. Finished code needs only the runtime.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # Saving reads the index first, so it meets the same damage.
            super().save_overload(signature, compiled)


def _compile(function: Function, **options: Any) -> Function:
    options.update(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # Neither the package nor HOME is writable.
        dispatcher._cache = _OptionalCache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile on first use. The kernel releases the GIL and checks no bounds."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be vectorised. Their order is still fixed, at compile time."""
    return _compile(function, fastmath={"reassoc", "contract"})


def inlined(function: Function) -> Function:
    """A step that kernels share, compiled into each of them."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
