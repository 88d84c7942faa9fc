"""What every reader gives: named columns, and rows in batches."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from glassgram import limits
from glassgram.data.labels import tidy
from glassgram.data.texts import Texts, as_list, as_texts, is_missing
from glassgram.errors import GlassgramError, format_values, notify
from glassgram.text.printable import format_count

BATCH_BYTES = 8_000_000
TITLE_ROWS = 100  # The header is looked for this far down.
NO_HEADER_ADVICE = " If it has no header row, give --no-header, and number the columns from 1."
_BYTES_A_CELL = 50

# Where the row stands in its file, its cells, and about how many bytes they hold.
Row = tuple[Any, Sequence[Any], int]


class Batch(NamedTuple):
    columns: list[Any]  # Each a list or an Arrow array. There may be no rows.
    source: str = "Row"  # As in "data.csv, line".
    places: Sequence[Any] = ()  # What follows `source`, for each row.

    def place(self, row: int) -> str:
        return f"{self.source} {self.places[row] if self.places else row + 1}"

    def texts(self, column: Any) -> Texts:
        """One of its columns as documents. A missing cell is an empty document."""
        with suppress(GlassgramError):  # Only an irregular column is read cell by cell.
            return as_texts(column)
        cells = enumerate(as_list(column))
        return self.check(Texts.of(c if type(c) is str else self._text(row, c) for row, c in cells))

    def check(self, texts: Texts) -> Texts:
        for row in np.flatnonzero(np.diff(texts.offsets) > limits.DOCUMENT_BYTES):
            raise too_long(self.place(int(row)))
        return texts

    def _text(self, row: int, cell: Any) -> str:
        if isinstance(cell, list | dict | bytes):
            raise GlassgramError(
                f"{self.place(row)}: the text is not a string but {type(cell).__name__}: "
                f"{format_values([cell])}. Name a column of strings with --text, or a path into "
                "this one, as in --text data.text or --text messages.0.content."
            )
        return "" if is_missing(cell) else str(cell)


@dataclass(frozen=True)
class Table:
    name: str  # As messages call it.
    columns: list[str]
    batches: Iterator[Batch]  # At least one; they can be read once.
    title_rows: int = 0  # Rows passed over above the header.
    advice: str = ""  # Another fix for a missing column.
    missing: dict[str, str] = field(default_factory=dict)  # A column's own mark for no label.
    label_fault: str = ""  # Why its labels cannot be used.

    def find(self, wanted: str, option: str) -> int:
        """The position of a column, whatever its letter case and the spaces around it."""
        found = matching(self.columns, wanted)
        if not found:
            raise GlassgramError(
                f"{self.name} has no column {wanted!r}. Its columns are "
                f"{format_values(self.columns)}. Name the right one with {option}.{self.advice}"
            )
        if len(found) > 1:
            raise GlassgramError(
                f"{self.name} has {len(found)} columns called {wanted!r}. Rename all but one."
            )
        return found[0]


def batched(rows: Iterable[Row], width: int, source: str) -> Iterator[Batch]:
    places: list[Any] = []
    cells: list[Any] = []
    total = 0
    for place, row, size in rows:
        if total > BATCH_BYTES:
            yield Batch([cells[i::width] for i in range(width)], source, places)
            places, cells, total = [], [], 0
        places.append(place)
        cells += row
        total += size + _BYTES_A_CELL * width
    yield Batch([cells[i::width] for i in range(width)], source, places)


def numbered_columns(count: int) -> list[str]:
    return [str(number + 1) for number in range(count)]


def without_repeats(rows: Iterable[Row], header: Sequence[Any]) -> Iterator[Row]:
    """Where files were joined, the header stands again. With one column, that may be a text."""
    repeats = 0
    for row in rows:
        if row[1] == header and len(header) > 1:
            repeats += 1
        else:
            yield row
    if repeats:
        notify(f"Passed over {format_count(repeats, 'row')} that only repeated the header.")


def too_long(place: str) -> GlassgramError:
    return GlassgramError(
        f"{place}: the text is longer than the limit for one document, "
        f"{limits.DOCUMENT_BYTES:,} bytes. Split it or cut it short."
    )


def header_among(rows: Sequence[Sequence[str]], names: Sequence[str]) -> int | None:
    """The first row that holds the text column's name. `names` are in order of preference. A
    number could be any row's label, so it marks no header."""
    names = [name for name in names if not name.isdigit()]
    return next((i for name in names for i, row in enumerate(rows) if matching(row, name)), None)


def matching(columns: Sequence[str], wanted: str) -> list[int]:
    exact = [i for i, name in enumerate(columns) if name == wanted]
    return exact or [i for i, name in enumerate(columns) if _plain(name) == _plain(wanted)]


def _plain(name: str) -> str:
    return tidy(name).casefold()
