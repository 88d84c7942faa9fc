"""Reading Parquet. Columns stay in Arrow, so they keep their types on the way out."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from glassgram.errors import GlassgramError
from glassgram.files.source import Source
from glassgram.files.table import BATCH_BYTES, Batch, Table

_MOST_ROWS = 4_096
_BUFFER_BYTES = 2**20


def read_parquet(source: Source) -> Table:
    parts = _columns_then_batches(source)
    schema = next(parts)
    return Table(source.name, schema.names, parts, missing=_class_labels(schema))


def _class_labels(schema: pa.Schema) -> dict[str, str]:
    """In a column that Hugging Face's `datasets` declares a ClassLabel, -1 is no label."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {name: "-1" for name, kind in features.items() if "names" in kind}
    return {}


def _columns_then_batches(source: Source) -> Iterator[Any]:
    with source.on_disk() as plain, plain.stream() as stream:
        try:
            # Without a buffer size, Arrow reads a whole row group at once.
            file = pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            yield file.schema_arrow
            if not file.metadata.num_rows:
                yield Batch([pa.array([], field.type) for field in file.schema_arrow])
            line = 1
            for rows in _record_batches(file):
                yield Batch(rows.columns, f"{source.name}, row", range(line, line + len(rows)))
                line += len(rows)
        except (pa.ArrowException, OSError) as error:
            raise GlassgramError(
                f"{source.name} is not a readable Parquet file ({error}). Write it again, or name "
                "its kind with --format."
            ) from None


def _record_batches(file: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        size = _rows_that_fit(group.num_rows, group.total_byte_size)
        for rows in file.iter_batches(size, [number], use_threads=False):
            # Repeated values take more room once read than the file declares.
            step = _rows_that_fit(len(rows), rows.nbytes // 2)
            yield from (rows.slice(start, step) for start in range(0, len(rows), step))


def _rows_that_fit(rows: int, size: int) -> int:
    return max(1, min(_MOST_ROWS, rows * BATCH_BYTES // max(size, 1)))
