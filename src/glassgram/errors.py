"""The error raised for unusable input, and checks of arguments."""

import math
import numbers
import reprlib
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class GlassgramError(ValueError):
    """Bad input. The message names the argument or file, the row, and the fix."""


class TrainingRowsWarning(UserWarning):
    """Some of the rows given for an evaluation are, or may be, the model's training rows."""


class DataWarning(UserWarning):
    """Something in a file that its reader should know, such as rows that were left out."""


def notify(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=2)


def format_values(values: Sequence[Any], most: int = 12) -> str:
    """Values as a message shows them: quoted, shortened, and no more than `most`."""
    shown = ", ".join(reprlib.repr(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def check_count(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """`value` as an int, if it is a whole number in the range."""
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):
        bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise GlassgramError(f"{name} must be a whole number {bounds}, not {value!r}.")
    return int(value)


def check_choice(name: str, value: Any, choices: Sequence[str]) -> str:
    """`value`, if it is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise GlassgramError(f"{name} must be one of {format_values(choices)}, not {value!r}.")
    return value


def check_amount(name: str, value: Any, below: float = math.inf) -> float:
    """`value` as a float, if it is a finite number from 0 up to, but not including, `below`."""
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < below:
        bound = "" if below == math.inf else f" and below {below}"
        raise GlassgramError(f"{name} must be a number, at least 0{bound}, not {value!r}.")
    return float(value)


def check_share(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) <= 1:
        raise GlassgramError(
            f"{name} must be a share above 0 and at most 1, as in 0.95, not {value!r}."
        )
    return float(value)


def check_optional_count(name: str, value: Any) -> int | None:
    return None if value is None else check_count(name, value, most=2**31)


def check_length(name: str, length: int, n_documents: int) -> None:
    if length != n_documents:
        raise GlassgramError(
            f"There are {n_documents:,} texts, but {name} has length {length:,}. "
            "Give one for each text, in the same order."
        )


@contextmanager
def needs_extra(library: str, extra: str) -> Iterator[None]:
    """Around the import of an optional dependency: its absence gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise GlassgramError(
            f'This needs {library}. Install it with: pip install "glassgram[{extra}]"'
        ) from error
