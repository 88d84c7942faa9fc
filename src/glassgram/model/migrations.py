"""Reading older model files. `tests/test_released.py` holds files of every release."""

from collections.abc import Callable
from typing import Any

from glassgram.errors import check_count

FORMAT_VERSION = 1

# Entry n turns the description of a format n file into that of format n + 1.
MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {}


def migrate(description: dict[str, Any]) -> dict[str, Any]:
    for version in range(check_count("format", description["format"]), FORMAT_VERSION):
        description = MIGRATIONS[version](description) | {"format": version + 1}
    return description
