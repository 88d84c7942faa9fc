"""Writing a table a batch at a time, to a file that appears whole or to standard output."""

import csv
import io
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from glassgram.errors import GlassgramError
from glassgram.explain.decisions import Column
from glassgram.runtime.atomic import check_writable, whole_file
from glassgram.text.texts import as_list


def check_output(out: Path | None, *inputs: Path | None) -> None:
    if out is not None and check_writable(out).exists():
        for path in inputs:
            if path is not None and path.exists() and out.samefile(path):
                raise GlassgramError(
                    f"The output would replace the input {path}. Choose another name."
                )


def write_table(batches: Iterator[list[Column]], out: Path | None) -> None:
    if out is None:
        _write_csv(batches, sys.stdout.buffer)
        return
    with whole_file(out) as stream:
        (_write_parquet if out.suffix.lower() in (".parquet", ".pq") else _write_csv)(
            batches, stream
        )


def _write_csv(batches: Iterator[list[Column]], stream: BinaryIO) -> None:
    for number, batch in enumerate(batches):
        text = io.StringIO()
        header = [[column.name for column in batch]] if number == 0 else []
        rows = zip(*(as_list(column.values) for column in batch), strict=True)
        csv.writer(text).writerows(chain(header, rows))
        stream.write(text.getvalue().encode())


def _write_parquet(batches: Iterator[list[Column]], stream: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def arrow(batch: list[Column]) -> pa.Table:
        arrays = [
            pa.array(c.values, pa.type_for_alias(c.type)) if type(c.values) is list else c.values
            for c in batch
        ]
        return pa.table(arrays, [column.name for column in batch])

    first = arrow(next(batches))
    with pq.ParquetWriter(stream, first.schema) as writer:
        for table in chain([first], map(arrow, batches)):
            writer.write_table(table)
