"""Reading JSON Lines, or one JSON array of objects. Cells keep their JSON types."""

import json
from collections.abc import Iterator
from typing import Any

from glassgram.errors import GlassgramError
from glassgram.files.source import Source
from glassgram.files.table import Table, batched

_FIX = 'Write one whole object a line, as in {"text": "Hello"}.'
_DECODER = json.JSONDecoder(strict=False)


def read_json_lines(source: Source) -> Table:
    parts = _columns_then_batches(source)
    return Table(source.name, next(parts), parts)


def _columns_then_batches(source: Source) -> Iterator[Any]:
    with source.on_disk() as file:
        array = next(filter(None, map(str.strip, file.lines())), "").startswith("[")
        records, place = (_items, "item") if array else (_lines, "line")
        # Any record may bring a new key, so the columns take a pass of their own.
        keys: dict[str, Any] = {}
        for number, record, _ in records(file):
            if not isinstance(record, dict):
                raise GlassgramError(f"{file.name}, {place} {number} is not a JSON object. {_FIX}")
            keys |= record
        if not keys:
            raise GlassgramError(f"{file.name} is empty. {_FIX}")
        yield list(keys)
        rows = ((n, [record.get(key) for key in keys], size) for n, record, size in records(file))
        yield from batched(rows, len(keys), f"{file.name}, {place}")


def _lines(source: Source) -> Iterator[tuple[int, Any, int]]:
    for number, line in enumerate(source.lines(), 1):
        if not line.isspace():
            yield number, _parse(line.rstrip(), source.name, number), len(line)


def _items(source: Source) -> Iterator[tuple[int, Any, int]]:
    text = "".join(source.lines())
    items = _parse(text, source.name, 1)
    return ((number, item, len(text) // len(items)) for number, item in enumerate(items, 1))


def _parse(text: str, name: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        line, fault = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
        raise GlassgramError(f"{name}, line {line}: this is not JSON ({fault}). {_FIX}") from None
