"""Writing Parquet, whose column types must be known before its first row."""

import datetime
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from glassgram.files.cells import cell_text, encodable, unique_names
from glassgram.scoring.columns import Column

# A column takes the first type that holds all its kinds of cell exactly, and is text otherwise.
_HOLDS: dict[str, set[Any]] = {
    "string": {str},
    "bool": {bool},
    "int64": {int, "long"},
    "float64": {int, float},
    "date32": {datetime.date},
    "timestamp[us]": {datetime.date, datetime.datetime},
    "time64[us]": {datetime.time},
    "duration[us]": {datetime.timedelta},
}


def write_parquet(batches: Iterator[list[Column]], stream: BinaryIO, folder: Path | None) -> None:
    """Lists whose `type` is empty get one from their cells; meanwhile they wait in `folder`."""
    first = next(batches)
    batches = chain([first], batches)
    if any(map(_lacks_type, first)):
        batches = _infer_types(batches, folder)
    tables = map(_table, batches)
    table = next(tables)
    with pq.ParquetWriter(stream, table.schema) as writer:
        writer.write_table(table)
        for table in tables:
            writer.write_table(table)


def _lacks_type(column: Column) -> bool:
    return type(column.values) is list and not column.type


def _infer_types(batches: Iterable[list[Column]], folder: Path | None) -> Iterator[list[Column]]:
    kinds: dict[int, set[Any]] = {}
    count = 0
    with tempfile.TemporaryFile(dir=folder) as waiting:
        for batch in batches:
            for i, column in enumerate(batch):
                if _lacks_type(column):
                    seen = (_kind(value) for value in column.values if value is not None)
                    kinds.setdefault(i, set()).update(seen)
            pickle.dump(batch, waiting)
            count += 1
        waiting.seek(0)
        for _ in range(count):
            batch = pickle.load(waiting)
            for i, found in kinds.items():
                name = next((name for name, held in _HOLDS.items() if found <= held), "string")
                batch[i] = batch[i]._replace(type=name)
            yield batch


def _kind(value: Any) -> Any:
    if type(value) is int and abs(value) > 2**53:  # A float would round it.
        return "long" if -(2**63) <= value < 2**63 else str
    return type(value)


def _table(batch: list[Column]) -> pa.Table:
    names = unique_names([encodable(column.name) for column in batch])
    return pa.table([_array(column) for column in batch], names)


def _array(column: Column) -> pa.Array:
    values = column.values
    if type(values) is not list:
        return values
    if column.type == "string":
        values = [None if value is None else encodable(cell_text(value)) for value in values]
    elif column.type == "timestamp[us]":
        values = [
            datetime.datetime.combine(v, datetime.time()) if type(v) is datetime.date else v
            for v in values
        ]
    return pa.array(values, pa.type_for_alias(column.type))
