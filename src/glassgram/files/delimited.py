"""Reading CSV."""

import csv
from collections.abc import Iterator
from pathlib import Path

from glassgram import limits
from glassgram.errors import GlassgramError
from glassgram.files.table import Batch, Table

_BATCH_CHARACTERS = 8_000_000


def read_delimited(path: Path) -> Table:
    rows = _rows(path)
    header = next(rows, None)
    if header is None:
        raise GlassgramError(f"{path} is empty. It needs a header row, then one row a document.")
    return Table(str(path), header, _batches(rows, len(header)))


def _rows(path: Path) -> Iterator[list[str]]:
    csv.field_size_limit(limits.DOCUMENT_BYTES)
    with path.open(encoding="utf-8-sig", newline="") as lines:
        reader, width = csv.reader(lines, strict=True), 0
        try:
            for row in filter(None, reader):
                width = width or len(row)
                if len(row) != width:
                    raise csv.Error(f"it has {len(row)} cells, but the header has {width}")
                yield row
        except csv.Error as error:
            raise GlassgramError(
                f"{path}, line {reader.line_num}: {error}. Put text that holds commas, quotes or "
                "line breaks in double quotes."
            ) from None
        except UnicodeDecodeError:
            raise GlassgramError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _batches(rows: Iterator[list[str]], width: int) -> Iterator[Batch]:
    pending: list[list[str]] = []
    size = 0
    for row in rows:
        if size > _BATCH_CHARACTERS:
            yield Batch([list(column) for column in zip(*pending, strict=True)])
            pending, size = [], 0
        pending.append(row)
        size += sum(map(len, row)) + 50 * width
    yield Batch([[row[i] for row in pending] for i in range(width)])
