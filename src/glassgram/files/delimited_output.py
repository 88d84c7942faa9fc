"""Writing CSV and TSV in which no cell is a formula."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from glassgram.data.texts import as_list
from glassgram.files.cells import cell_text
from glassgram.scoring import Column

# Spreadsheets may drop blanks before they look, and may accept the full-width signs.
_FORMULA = re.compile(r"[\t\r]|[\s\x00\ufeff]*[=+\-@＝＋－＠]")
_NUMBER_OR_SIGN = re.compile(
    r" *(?:[+-][$€£]?[.,]?\d[\d.,' \xa0\u202f]*+(?:[eE][+-]?\d+)?[%$€£]?|-+|[+=@]) *"
)


def delimited_lines(batches: Iterable[list[Column]], separator: str) -> Iterator[str]:
    """The header, then each row. `csv.writer` is several times slower on long cells."""
    for number, batch in enumerate(batches):
        if number == 0:
            yield separator.join(_fields([column.name for column in batch], separator)) + "\n"
        columns = [_fields(as_list(column.values), separator) for column in batch]
        yield from (separator.join(row) + "\n" for row in zip(*columns, strict=True))


def _fields(values: list[Any], separator: str) -> list[str]:
    fields = []
    for value in values:
        if type(value) is str:
            text = value
        elif value is None or type(value) in (float, int):
            fields.append("" if value is None else repr(value))
            continue
        else:
            text = cell_text(value)
        if not text[:1].isalpha() and _FORMULA.match(text) and not _NUMBER_OR_SIGN.fullmatch(text):
            text = "'" + text
        if separator in text or '"' in text or "\n" in text or "\r" in text:
            text = '"' + text.replace('"', '""') + '"'
        fields.append(text)
    return fields
