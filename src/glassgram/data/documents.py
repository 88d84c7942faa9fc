"""A user's documents: one column of texts, or a table of several."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from glassgram import limits
from glassgram.data.texts import (
    Texts,
    as_column,
    as_list,
    as_texts,
    check_sizes,
    documents_a_block,
    is_missing,
)
from glassgram.errors import GlassgramError, check_count, format_values
from glassgram.runtime.threads import in_parallel

_SAMPLE, _LONG_LIST = 64, 4_096

Result = TypeVar("Result")


def training_documents(given: Any, labels: Any) -> Texts:
    """Every column of a table is a text column."""
    names = _column_names(given)
    if len(names) < 2:
        return as_texts(given)
    check_count("The number of text columns", len(names), most=limits.FIELDS)
    texts = as_documents(given, tuple(names))
    if getattr(labels, "ndim", 1) == 1 and hasattr(labels, "__len__"):
        answers = list(map(str, as_list(labels)))
        for at, name in enumerate(names):
            if answers and all(map(_equals, as_list(_column(given, at)), answers)):
                raise GlassgramError(
                    f"Column {name!r} of texts holds the labels themselves. Pass only the text "
                    "columns, as in table[['subject', 'body']]."
                )
    return texts


def as_documents(
    given: Any, fields: tuple[str, ...], name: str = "texts", allow_empty: bool = True
) -> Texts:
    """For a model that was trained on these `fields`. They are found by name, or in an array by
    position. A missing cell is an empty one."""
    if fields and not isinstance(given, Texts):
        names = _column_names(given)
        if isinstance(given, np.ndarray) and len(names) == len(fields):
            names = list(fields)
        if any(names.count(field) != 1 for field in fields):
            found = f"has the columns {format_values(names)}" if names else "is not a table"
            raise GlassgramError(
                f"The model reads the text columns {format_values(fields)}, but {name} {found}. "
                "Pass a DataFrame that has each of them once."
            )
        columns = [_cells(_column(given, names.index(f)), f"column {f!r}") for f in fields]
        given = check_sizes(Texts.of_columns(columns, fields), name)
    return as_texts(given, name, allow_empty)


def from_table(given: Any, names: list[str]) -> Texts:
    """As a command reads a file: a table may have other columns than these, and a missing text is
    an empty one."""
    if len(names) > 1:
        return as_documents(given, tuple(names))
    columns = _column_names(given)
    if len(columns) > 1:
        found = [columns.index(name) for name in (names[0], "text") if name in columns]
        if not found:
            raise GlassgramError(
                f"texts has no column {names[0]!r}, but {format_values(columns)}. Pass the text "
                "column alone, or rename it."
            )
        given = _column(given, found[0])
    column = as_column(given, "texts")
    return _cells(column if hasattr(column, "__len__") else list(column), "texts")


def in_pieces(
    use: Callable[[Texts, int], Result], given: Any, fields: tuple[str, ...], threads: int
) -> list[Result]:
    """`use(as_documents(given, fields), threads)`, but a long list is encoded a piece at a time:
    its text is then never held twice."""
    if type(given) is list and len(given) >= _LONG_LIST and not fields:
        # The whole list is checked below, so that an error names the right row.
        with suppress(GlassgramError):
            size = documents_a_block(as_texts(given[:: len(given) // _SAMPLE]))
            starts = range(0, len(given), size)
            return in_parallel(lambda i: use(as_texts(given[i : i + size]), 1), starts, threads)
    return [use(as_documents(given, fields), threads)]


def _equals(cell: Any, label: str) -> bool:
    return str(cell) == label


def _column_names(table: Any) -> list[str]:
    """Empty for anything but a table."""
    shape: tuple[int, ...] = getattr(table, "shape", ())
    if len(shape) != 2 or hasattr(table, "toarray"):
        return []
    names = getattr(table, "column_names", None) or getattr(table, "columns", range(shape[1]))
    return list(map(str, names))


def _column(table: Any, at: int) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[:, at]
    return table.column(at) if hasattr(table, "column_names") else table[:, at]


def _cells(column: Any, name: str) -> Texts:
    with suppress(GlassgramError):  # Only a column with gaps is read cell by cell.
        return as_texts(column)
    return as_texts(["" if is_missing(cell) else cell for cell in as_list(column)], name)
