"""Cells of any type, in the forms that output formats can hold."""

import base64
import datetime
import json
import math
from collections.abc import Sequence
from typing import Any

from glassgram.scoring.columns import unused_names


def utf8(text: str) -> bytes:
    r"""A lone surrogate, which UTF-8 lacks, becomes \ud800. That is also how JSON spells it."""
    return text.encode("utf-8", "backslashreplace")


def encodable(text: str) -> str:
    return text if text.isascii() else utf8(text).decode()


def cell_text(value: Any) -> str:
    """Nested values as JSON, dates in ISO 8601, bytes in Base64, and nothing for None."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, dict | list | tuple):
        return to_json(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=cell_text)


def to_json(value: Any) -> str:
    """Strict JSON, on one line."""
    try:
        return _ENCODER.encode(value)
    except ValueError:
        return _ENCODER.encode(_finite(value))


def _finite(value: Any) -> Any:
    """JSON has neither NaN, which becomes null, nor infinity, which becomes text."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def unique_names(names: Sequence[str]) -> list[str]:
    """Column names with repeats numbered, for formats that find a column by its name."""
    result: dict[str, None] = {}
    for name in names:
        result[unused_names([name], [*names, *result])[0] if name in result else name] = None
    return list(result)
