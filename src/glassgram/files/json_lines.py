"""Reading JSON Lines. Cells keep their JSON types."""

import json
from collections.abc import Iterator
from typing import Any

from glassgram.errors import GlassgramError
from glassgram.files.source import Source
from glassgram.files.table import Row, Table, batched


def read_json_lines(source: Source) -> Table:
    parts = _columns_then_rows(source)
    columns = next(parts)
    return Table(source.name, columns, batched(parts, len(columns), f"{source.name}, line"))


def _columns_then_rows(source: Source) -> Iterator[Any]:
    # Any line may bring a new key, so the columns take a pass of their own.
    with source.on_disk() as file:
        keys: dict[str, Any] = {}
        for _, record, _ in _records(file):
            keys |= record
        if not keys:
            raise GlassgramError(f"{source.name} is empty. It needs one JSON object a line.")
        columns = list(keys)
        yield columns
        yield from _rows(file, columns)


def _rows(source: Source, columns: list[str]) -> Iterator[Row]:
    for number, record, size in _records(source):
        yield number, [record.get(key) for key in columns], size


def _records(source: Source) -> Iterator[tuple[int, dict[str, Any], int]]:
    decode = json.JSONDecoder(strict=False).decode
    for number, line in enumerate(source.lines(), 1):
        if line.isspace():
            continue
        try:
            record = decode(line)
        except (ValueError, RecursionError) as error:
            fault = f"this is not JSON ({getattr(error, 'msg', error)})"
            raise _refusal(source, number, fault) from None
        if not isinstance(record, dict):
            raise _refusal(source, number, "this is not a JSON object")
        yield number, record, len(line)


def _refusal(source: Source, line: int, fault: str) -> GlassgramError:
    return GlassgramError(
        f'{source.name}, line {line}: {fault}. Write one whole object a line, as in {{"text": '
        '"Hello"}.'
    )
