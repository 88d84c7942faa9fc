"""Writing xlsx a row at a time. Text is always stored as text, never as a formula or a link."""

import datetime
import io
import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO

import xlsxwriter

from glassgram.data.texts import as_list
from glassgram.errors import GlassgramError, format_values
from glassgram.files.cells import cell_text, encodable
from glassgram.scoring.columns import Column

ROWS, COLUMNS, CELL_LENGTH = 1_048_576, 16_384, 32_767
_DIGITS = 15  # Excel rounds longer numbers.
_FIRST_YEAR = 1901  # Excel has no dates before 1900, and miscounts that year's days.
_DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


@dataclass
class _Detachable:
    """After an error XlsxWriter leaves its archive open, and that writes again when collected."""

    stream: BinaryIO

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def write_xlsx(batches: Iterator[list[Column]], stream: BinaryIO, folder: Path | None) -> None:
    """The rows wait in `folder` until the workbook is zipped."""
    with tempfile.TemporaryDirectory(".part", ".", folder) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        output = _Detachable(stream)
        book = xlsxwriter.Workbook(output, options)
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        formats = {kind: book.add_format({"num_format": f}) for kind, f in _DATE_FORMATS.items()}
        try:
            for row, cells in enumerate(_rows(batches)):
                for column, value in enumerate(cells):
                    _write_cell(sheet, row, column, value, formats)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet.row_data_fh.close()
            output.stream = io.BytesIO()


def _rows(batches: Iterator[list[Column]]) -> Iterator[tuple[Any, ...]]:
    count = 1
    for number, batch in enumerate(batches):
        count += len(batch[0].values)
        if len(batch) > COLUMNS:
            raise _too_much(f"{COLUMNS:,} columns, but the table has {len(batch):,}")
        if count > ROWS:
            raise _too_much(f"{ROWS:,} rows with the header, but the table has more")
        if number == 0:
            yield tuple(column.name for column in batch)
        yield from zip(*(as_list(column.values) for column in batch), strict=True)


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[Any, Any]) -> None:
    if value is None or value == "":
        return
    kind = next((kind for kind in formats if isinstance(value, kind)), None)
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _is_number(value):
        sheet.write_number(row, column, float(value))
    elif (
        kind and not getattr(value, "tzinfo", None) and getattr(value, "year", 9999) >= _FIRST_YEAR
    ):
        sheet.write_datetime(row, column, value, formats[kind])
    else:
        _write_text(sheet, row, column, encodable(cell_text(value)))


def _is_number(value: Any) -> bool:
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= _DIGITS
    return isinstance(value, float) and math.isfinite(value)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    length = len(text.encode("utf-16-le")) // 2  # Excel counts an emoji as two.
    if length > CELL_LENGTH:
        raise _too_much(
            f"{CELL_LENGTH:,} characters a cell, but row {row + 1:,}, column {column + 1} "
            f"({format_values([text])}) has {length:,}"
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own XML and copy it unescaped. In pieces it is text.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


def _too_much(limit: str) -> GlassgramError:
    return GlassgramError(f"An .xlsx file holds at most {limit}. Write .csv or .parquet instead.")
