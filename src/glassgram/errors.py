"""The one error that glassgram raises for input it cannot use."""

import numbers
import reprlib
from collections.abc import Sequence
from typing import Any


class GlassgramError(ValueError):
    """Bad input. The message names the argument or file, the row, and the fix."""


def listed(values: Sequence[Any], most: int = 12) -> str:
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
        raise GlassgramError(f"{name} must be one of {listed(choices)}, not {value!r}.")
    return value
