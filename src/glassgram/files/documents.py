"""Reading documents that have no header: lines of text, and fastText files."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from glassgram.files.table import TITLE_ROWS, Row, Table, batched

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
_LABEL_AND_COMMA = re.compile(r"(?<![^\s,])__label__([^\s,]+),?\s*")


def read_lines(name: str, lines: Iterator[str], column: str) -> Table:
    """Row n is line n, so an empty line is a row, unless only empty lines follow."""

    def rows() -> Iterator[Row]:
        last = 0
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                yield from ((empty, [""], 0) for empty in range(last + 1, number))
                yield number, [line.rstrip("\r\n")], len(line)
                last = number

    advice = (
        " It is read as one text a line. If its lines have several cells, give --no-header and "
        "number the columns from 1; or, if it has a header, --separator."
    )
    return Table(name, [column], batched(rows(), 1, f"{name}, line"), advice=advice)


def read_fasttext(name: str, lines: Iterator[str]) -> Table:
    """A space ends a label. So does a comma, if one follows the label in all of the first lines."""
    head = list(islice(lines, TITLE_ROWS))
    found = filter(None, map(FASTTEXT_LABEL.findall, head))
    pattern = _LABEL_AND_COMMA if all("," in words[-1] for words in found) else FASTTEXT_LABEL

    def rows() -> Iterator[Row]:
        for number, line in enumerate(chain(head, lines), 1):
            if not line.isspace():
                parts = pattern.split(line)
                labels = parts[1::2]
                label = labels if len(labels) > 1 else next(iter(labels), None)
                yield number, ["".join(parts[::2]).strip(), label], len(line)

    return Table(name, ["text", "label"], batched(rows(), 2, f"{name}, line"))
