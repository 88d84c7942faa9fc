"""Reading CSV and TSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from glassgram import limits
from glassgram.errors import GlassgramError
from glassgram.files.table import TITLE_ROWS, Row, Table, batched, header_among, too_long

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # With one column, a comma is part of the text.
_LONGEST_HEADER = 100_000


def read_delimited(
    name: str, lines: Iterator[str], text_names: Sequence[str], quoted: bool = True
) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    head = list(islice(lines, TITLE_ROWS))
    start, dialect = _header(name, head, text_names, quoted)
    reader = csv.reader(chain(head[start:], lines), strict=True, **dialect)
    rows = _rows(name, reader, start)
    header = list(next(rows)[1])
    titles = sum(bool(line.strip()) and not _declared_separator(line) for line in head[:start])
    advice = " If it is not a table with a header row, name its kind with --format."
    return Table(name, header, batched(rows, len(header), f"{name}, line"), titles, advice)


def _declared_separator(line: str) -> str:
    """The separator that a line such as `sep=;` declares."""
    found = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t]*\s*', line, re.IGNORECASE)
    return found[1] if found else ""


def _header(
    name: str, head: list[str], text_names: Sequence[str], quoted: bool
) -> tuple[int, dict[str, Any]]:
    """The header's position, and the dialect that it shows. The rows below have no say."""
    separators = (_declared_separator(head[0]) if head else "") or (_SEPARATORS if quoted else "\t")
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    short = [line[:_LONGEST_HEADER] for line in head]
    candidates = []
    for start, line in enumerate(short):
        if line.strip() and not _declared_separator(line):
            ways = [_parse_header(short[start:], separator, quoting) for separator in separators]
            ways.sort(key=lambda way: -len(way[0]))
            # A header of one cell is so under every separator.
            candidates += [(start, *way) for way in ways if len(way[0]) > 1] or [(start, *ways[0])]
    if not candidates:
        raise GlassgramError(f"{name} is empty. It needs a header row, then one row a document.")
    start, _, dialect = candidates[header_among([r[1] for r in candidates], text_names) or 0]
    return start, dialect


def _parse_header(
    lines: list[str], separator: str, quoting: Any
) -> tuple[list[str], dict[str, Any]]:
    cells = next(csv.reader(lines, delimiter=separator, quoting=quoting))
    spaced = len(cells) > 1 and [c[:1] == " " for c in cells] == [False] + [True] * len(cells[1:])
    dialect: dict[str, Any] = {
        "delimiter": separator if len(cells) > 1 else _NO_SEPARATOR,
        "quoting": quoting,
        "skipinitialspace": spaced,
    }
    return next(csv.reader(lines, **dialect)), dialect


def _rows(name: str, reader: Any, above: int) -> Iterator[Row]:
    """The header, then the rows."""
    line = above + 1
    try:
        header = next(reader)
        yield line, header, 0
        width, line = len(header), above + reader.line_num + 1
        for row in reader:
            content = "".join(row)
            if width == 1:
                wanted = bool(row)
            else:
                wanted = bool(content) and not content.isspace() and row != header
            if wanted:
                if len(row) != width:
                    raise _ragged_error(f"{name}, line {line}", len(row), width)
                yield line, row, len(content)
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise _quoting_error(f"{name}, line {line}", str(error), reader.dialect.delimiter) from None


def _ragged_error(place: str, cells: int, width: int) -> GlassgramError:
    return GlassgramError(
        f"{place}: the header has {width} cells, but this row has {cells}. Give every row "
        f"{width}, and put text that holds the separator or a line break in double quotes."
    )


def _quoting_error(place: str, error: str, separator: str) -> GlassgramError:
    if "field limit" in error:
        return GlassgramError(f"{too_long(place)} If it is not, close the quote that opens there.")
    fault = "is never closed" if "end of data" in error else "is not closed at the end of its cell"
    other = {"\t": "plain-tsv", _NO_SEPARATOR: "txt"}.get(separator)
    return GlassgramError(
        f'{place}: a quote {fault}. Put the whole cell in quotes, and write "" for each one inside.'
        + (f" If quotes are ordinary characters here, use --format {other}." if other else "")
    )
