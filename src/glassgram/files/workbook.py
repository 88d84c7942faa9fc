"""Reading Excel workbooks. Cells keep their types."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from glassgram.errors import GlassgramError, format_values
from glassgram.files.source import Source
from glassgram.files.table import (
    NO_HEADER_ADVICE,
    TITLE_ROWS,
    Row,
    Table,
    batched,
    header_among,
    matching,
    numbered_columns,
    without_repeats,
)

_EXACT_INTEGERS = 2**53


def read_workbook(
    source: Source, text_names: Sequence[str], sheet: str | None, header: bool
) -> Table:
    try:
        with source.on_disk() as plain, plain.stream() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        found = {}
        for name in _sheets(source.name, book, sheet):
            cells = book.get_sheet_by_name(name, load_merged_cells=False)
            found[name] = _table(f"{source.name}, sheet {name!r}", cells, text_names, header)
    except CalamineError as error:
        raise GlassgramError(
            f"{source.name} is not a readable workbook ({error}). Save it again as .xlsx without "
            "a password, or name its kind with --format."
        ) from None
    tables = {name: table for name, table in found.items() if table}
    if not tables:
        raise GlassgramError(f"{source.name} is empty. It needs a header row, then the documents.")
    fits = [n for n, t in tables.items() if header_among([t.columns], text_names) is not None]
    fits = fits if header else list(tables)
    if len(fits) > 1:
        what = "a text column" if header else "rows"
        raise GlassgramError(
            f"{source.name} has {what} in the sheets {format_values(fits)}. "
            "Choose one with --sheet."
        )
    if not fits and len(tables) > 1:
        columns = "; ".join(
            f"{name!r} has {format_values(t.columns)}" for name, t in tables.items()
        )
        raise GlassgramError(
            f"No sheet of {source.name} has a column {text_names[0]!r}: {columns}. "
            "Name the right one with --text."
        )
    return tables[(fits or list(tables))[0]]


def _sheets(name: str, book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
    names = [s.name for s in sheets]
    if found := matching(names, wanted):
        return [names[found[0]]]
    raise GlassgramError(
        f"{name} has no sheet {wanted!r}. Its sheets are {format_values(names)}. "
        "Name one with --sheet."
    )


def _table(name: str, sheet: Any, text_names: Sequence[str], header: bool) -> Table | None:
    rows = _rows(sheet)
    head = list(islice(rows, TITLE_ROWS))
    if not head:
        return None
    if not header:
        columns = numbered_columns(len(head[0][1]))
        return Table(name, columns, batched(chain(head, rows), len(columns), f"{name}, row"))
    headers = [["" if cell is None else str(cell) for cell in cells] for _, cells, _ in head]
    start = header_among(headers, text_names) or 0
    body = without_repeats(chain(head[start + 1 :], rows), head[start][1])
    batches = batched(body, len(headers[start]), f"{name}, row")
    return Table(name, headers[start], batches, start, NO_HEADER_ADVICE)


def _rows(sheet: Any) -> Iterator[Row]:
    """The rows that are not empty."""
    for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        if content := "".join(map(str, row)).strip():
            yield number, [_cell(cell) for cell in row], len(content)


def _cell(cell: Any) -> Any:
    # A workbook stores 7 as 7.0.
    if type(cell) is float and cell.is_integer() and abs(cell) < _EXACT_INTEGERS:
        return int(cell)
    return None if cell == "" else cell
