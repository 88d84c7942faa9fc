"""Reading CSV and TSV."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from glassgram import limits
from glassgram.errors import GlassgramError
from glassgram.files.dialect import (
    NO_SEPARATOR,
    Dialect,
    Layout,
    declared_separator,
    find_dialect,
    shorten,
)
from glassgram.files.table import (
    NO_HEADER_ADVICE,
    TITLE_ROWS,
    Row,
    Table,
    batched,
    numbered_columns,
    too_long,
    without_repeats,
)

_LEAST_ROW_NAMES = 3
_RECENT_ROWS = 100


def read_delimited(name: str, lines: Iterator[str], layout: Layout) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    head = list(islice(lines, TITLE_ROWS))
    start, dialect = find_dialect(name, head, layout)
    header, *others = filter(None, dialect.reader(shorten(head[start:])))
    unnamed = [""] if layout.header and _has_row_names(header, others) else []
    rows = _rows(name, chain(head[start:], lines), dialect, start, len(unnamed), layout)
    first = next(rows, None)
    if first is None:
        raise GlassgramError(f"{name} is empty. It needs one row a document.")
    if layout.header:
        columns, rows = [*unnamed, *first[1]], without_repeats(rows, first[1])
    else:
        columns, rows = numbered_columns(len(first[1])), chain([first], rows)
    titles = sum(bool(line.strip()) and not declared_separator(line) for line in head[:start])
    advice = NO_HEADER_ADVICE if layout.header else ""
    if len(columns) == 1:
        advice += " If its cells have another separator, give --separator."
    advice += " If it is not a table, name its kind with --format."
    return Table(name, columns, batched(rows, len(columns), f"{name}, line"), titles, advice)


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R's `write.table` starts each row with its number, and has no cell for that in the header."""
    whole = rows[:-1]  # The last may have been cut short.
    numbers = {row[0] for row in whole if len(row) == len(header) + 1 and row[0].isdigit()}
    return len(numbers) == len(whole) >= _LEAST_ROW_NAMES


def _rows(
    name: str, lines: Iterable[str], dialect: Dialect, above: int, unnamed: int, layout: Layout
) -> Iterator[Row]:
    """With the header, if there is one. Later rows have `unnamed` more cells than the first."""
    taken: list[str] = []  # The lines of the row in hand.
    recent: deque[list[str]] = deque(maxlen=_RECENT_ROWS)

    def recorded() -> Iterator[str]:
        for text in lines:
            taken.append(text)
            yield text

    line, width = above + 1, 0
    try:
        for row in dialect.reader(recorded(), strict=True):
            content = "".join(row)
            if bool(row) if width == 1 else (content and not content.isspace()):
                if width and len(row) != width:
                    raise _ragged_error(f"{name}, line {line}", len(row), width, layout.header)
                recent.append(row)
                if len(taken) > 1 and not layout.format and _are_rows(taken, dialect, recent):
                    raise _merging_error(name, line, len(taken), dialect)
                yield line, row, len(content)
                width = width or len(row) + unnamed
            line += len(taken)
            taken.clear()
    except csv.Error as error:
        raise _quoting_error(f"{name}, line {line}", str(error), dialect) from None


def _are_rows(lines: list[str], dialect: Dialect, recent: deque[list[str]]) -> bool:
    """Whether a quoted cell that spans these lines has swallowed whole rows.

    Each line must have a row's number of cells. In prose a comma can do that by chance, and so can
    a tab that indents. So one of the cells must be a value that its column holds elsewhere, or the
    separators must be tabs between words.
    """
    width = len(recent[-1])
    if width == 1 or lines[0].count(dialect.separator) != width - 1:
        return False
    rows = [line.rstrip("\r\n").split(dialect.separator) for line in lines if line.strip()]
    if any(len(row) != width for row in rows):
        return False
    if dialect.separator == "\t" and all(cell.strip('" ') for row in rows for cell in row):
        return True
    quoted = next((i for i, cell in enumerate(recent[-1]) if "\n" in cell or "\r" in cell), 0)
    for column in set(range(width)) - {quoted}:
        usual = {row[column] for row in recent if len(row) == width and row[column].strip()}
        swallowed = rows[:-1] if column > quoted else rows[1:]
        if 2 * sum(row[column] in usual for row in swallowed) >= len(swallowed):
            return True
    return False


def _unquoted_option(dialect: Dialect) -> str:
    if dialect.separator == NO_SEPARATOR:
        return "--format txt"
    other = "" if dialect.separator == "\t" else f" --separator '{dialect.separator}'"
    return f"--format plain-tsv{other}"


def _merging_error(name: str, line: int, count: int, dialect: Dialect) -> GlassgramError:
    return GlassgramError(
        f"{name}, line {line}: a quote opens here and closes on line {line + count - 1}, which "
        f"would merge {count:,} lines that each look like a row. If quotes are ordinary characters "
        f"here, use {_unquoted_option(dialect)}. If those lines are one cell, use --format csv."
    )


def _ragged_error(place: str, cells: int, width: int, header: bool) -> GlassgramError:
    message = (
        f"{place}: the {'header' if header else 'first row'} has {width} cells, but this row has "
        f"{cells}. Give every row {width}, and put text that holds the separator or a line break "
        "in double quotes."
    )
    if header and cells == width + 1:
        message += " If the rows start with an unnamed first column, name it in the header."
    return GlassgramError(message)


def _quoting_error(place: str, error: str, dialect: Dialect) -> GlassgramError:
    if "field limit" in error:
        return GlassgramError(f"{too_long(place)} If it is not, close the quote that opens there.")
    fault = "is never closed" if "end of data" in error else "is not closed at the end of its cell"
    return GlassgramError(
        f'{place}: a quote {fault}. Put the whole cell in quotes, and write "" for each one '
        f"inside. If quotes are ordinary characters here, use {_unquoted_option(dialect)}."
    )
