"""Numba decorators, with a fault-tolerant on-disk cache that follows the package's sources.

The cache builds on Numba's private classes; `tests/runtime/test_jit.py` fails when they change.
"""

import functools
import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
# Without Numba's runtime no array is reference-counted, which can cost more than the work.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


@functools.cache
def _stamp() -> str:
    """A digest of every source file. A kernel compiles in constants and steps from other files,
    which Numba does not watch. Sizes and dates would not do: some installers reset the dates."""
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(map(str, _PACKAGE.rglob("[!.]*.py"))):
        digest.update(Path(path).read_bytes())
    return digest.hexdigest()[:12]


@functools.cache
def _remove_stale(folder: str) -> None:
    """Delete what other sources compiled: in `folder`, which Numba gives to one of the package's
    folders alone, and inside the package, where pip leaves it even if the source is gone."""
    for path in [*Path(folder).glob("*.nb[ic]"), *_PACKAGE.rglob("*.nb[ic]")]:
        if _stamp() not in path.name:
            with suppress(OSError):
                path.unlink()


class _OptionalCache(FunctionCache):
    """A cache only saves time, so a damaged file or a full disk costs a compilation and no more."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # The stamp is in the files' names. Numba writes its index before the code, so with the
        # stamp only in the index, a second process or a failed write would meet the old code.
        self._cache_file = IndexDataCacheFile(
            self.cache_path,
            f"{self._impl.filename_base}.{_stamp()}",
            self._impl.locator.get_source_stamp(),
        )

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
        _remove_stale(self.cache_path)
        with suppress(Exception):  # Saving reads the index first, so it meets the same damage.
            super().save_overload(signature, compiled)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # Neither the package nor HOME is writable.
        dispatcher._cache = _OptionalCache(function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile on first use. The kernel releases the GIL, checks no bounds and cannot allocate."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be vectorised. Their order is still fixed, at compile time."""
    return _compile(function, fastmath={"reassoc", "contract"})


def inlined(function: Function) -> Function:
    """A step of kernels, compiled into each of them. Python cannot call it."""
    compiler = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compiler(function))
