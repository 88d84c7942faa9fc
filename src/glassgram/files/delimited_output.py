"""Writing CSV and TSV in which no cell is a formula."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from glassgram.data.texts import as_list
from glassgram.errors import notify
from glassgram.files.cells import cell_text
from glassgram.scoring.columns import Column
from glassgram.text.printable import format_count

# Spreadsheets may drop blanks before they look, and may accept the full-width signs.
_FORMULA = re.compile(r"[\s\x00\ufeff]*+([=+\-@＝＋－＠])|[\t\r]")
# A link to another program, or a function call. "my flight (UA12)" is none.
_CALL = re.compile(r"\||[^\W\d]\d*+\(|^[\W\d]*+[A-Z.]{2,}+\d*+\s++\(")
_NUMBER_OR_SIGN = re.compile(
    r" *(?:[+-][$€£]?[.,]?\d[\d.,' \xa0\u202f]*+(?:[eE][+-]?\d+)?[%$€£]?|-+|[+=@]) *"
)


def delimited_lines(batches: Iterable[list[Column]], separator: str) -> Iterator[str]:
    """The header, then each row. `csv.writer` is several times slower on long cells."""
    changed = 0
    for number, batch in enumerate(batches):
        if number == 0:
            names = (_fields([column.name], separator, column.copied)[0] for column in batch)
            yield separator.join(name for (name,) in names) + "\n"
        columns = []
        for column in batch:
            fields, guarded = _fields(as_list(column.values), separator, column.copied)
            columns.append(fields)
            changed += guarded if column.copied else 0
        yield from (separator.join(row) + "\n" for row in zip(*columns, strict=True))
    if changed:
        notify(
            f"Put an apostrophe before {format_count(changed, 'cell')} of yours that a spreadsheet "
            "would run as a formula. A .jsonl, .parquet or .xlsx file keeps every cell as it is."
        )


def _needs_guard(text: str, copied: bool) -> bool:
    """A user's own cell is changed only if it could do harm, since it may be a key for a join."""
    start = _FORMULA.match(text)
    if not start or _NUMBER_OR_SIGN.fullmatch(text):
        return False
    sign = start[1]
    return not copied or bool(sign and (sign in "=＝" or _CALL.search(text)))


def _fields(values: list[Any], separator: str, copied: bool) -> tuple[list[str], int]:
    """And how many were guarded."""
    fields, guarded = [], 0
    for value in values:
        if type(value) is str:
            text = value
        elif value is None or type(value) in (float, int):
            fields.append("" if value is None else repr(value))
            continue
        else:
            text = cell_text(value)
        if not text[:1].isalpha() and _needs_guard(text, copied):
            text, guarded = "'" + text, guarded + 1
        if separator in text or '"' in text or "\n" in text or "\r" in text:
            text = '"' + text.replace('"', '""') + '"'
        fields.append(text)
    return fields, guarded
