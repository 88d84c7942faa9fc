"""Reading older model files. `tests/test_released.py` holds files of every release."""

from collections.abc import Callable
from typing import Any

from glassgram.errors import check_count
from glassgram.text.patterns import PATTERN_PREFIX
from glassgram.text.tokeniser import long_numbers, spelling

FORMAT_VERSION = 3


def _keep_rules_for_ignoring(description: dict[str, Any]) -> dict[str, Any]:
    """In format 1 an ignored long number matches any, and ignored tokens use up `max_tokens`."""
    entries = description.get("ignore", [])
    masked = [
        e if e.startswith(PATTERN_PREFIX) or not long_numbers(e) else spelling(e) for e in entries
    ]
    return description | {
        "ignore": masked,
        "cut_first": bool(entries and description["max_tokens"]),
    }


# Entry n turns the description of a format n file into that of format n + 1.
MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {
    1: _keep_rules_for_ignoring,
    2: dict,  # Format 3 only adds parts that a model may lack.
}


def migrate(description: dict[str, Any]) -> dict[str, Any]:
    for version in range(check_count("format", description["format"]), FORMAT_VERSION):
        description = MIGRATIONS[version](description) | {"format": version + 1}
    return description
