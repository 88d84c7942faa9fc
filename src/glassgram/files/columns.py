"""Finding the columns that a user names, and paths into nested cells."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from glassgram import limits
from glassgram.data.texts import Texts, as_list
from glassgram.errors import GlassgramError, check_count, format_values, notify
from glassgram.files.table import Batch, Table, matching
from glassgram.text.printable import format_count

_UNNAMED = re.compile(r"\s*|Unnamed: \d+")  # The second is how pandas writes the first again.
_ABSENT = object()


@dataclass
class Selector:
    """A column, or a path into its cells. It remembers whether the path has led anywhere."""

    name: str
    position: int
    path: tuple[str, ...] = ()
    _found: bool = False
    _example: Any = None

    def cells(self, batch: Batch) -> Any:
        column = batch.columns[self.position]
        return [self._follow(cell) for cell in as_list(column)] if self.path else column

    def check_found(self, table: Table) -> None:
        """Once every row has been read."""
        if self._example is not None and not self._found:
            raise GlassgramError(
                f"No row of {table.name} has anything at {self.name!r}. The first one's path ends "
                f"at {format_values([self._example])}. Write keys and positions from 0, with dots."
            )

    def _follow(self, cell: Any) -> Any:
        for step in self.path:
            if (inner := _child(cell, step)) is _ABSENT:
                self._example = cell if self._example is None else self._example
                return None
            cell = inner
        self._found = True
        return cell


def _child(cell: Any, step: str) -> Any:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        cell = json.loads(cell) if isinstance(cell, str) else cell
        if isinstance(cell, list):
            return cell[int(step)]
        if isinstance(cell, dict):
            return cell[step]
    return _ABSENT


def find_selector(table: Table, wanted: str) -> Selector | None:
    """By its name; an unnamed column by its number; or a column's name followed by a path."""
    steps = wanted.split(".")
    for length in range(len(steps), 0, -1):
        if matching(table.columns, name := ".".join(steps[:length])):
            at, path = table.find(name, ""), tuple(steps[length:])
            return Selector(".".join([table.columns[at], *path]), at, path)
    at = int(wanted) - 1 if wanted.isdecimal() else -1
    unnamed = at in range(len(table.columns)) and _UNNAMED.fullmatch(table.columns[at])
    return Selector(wanted, at) if unnamed else None


def select(table: Table, names: Sequence[str], option: str) -> list[Selector]:
    found = [find_selector(table, n) or Selector(n, table.find(n, option)) for n in names]
    if len({selector.name for selector in found}) < len(found):
        raise GlassgramError(f"{option} names a column twice. Name each once.")
    return found


class TextTable(NamedTuple):
    """A table, and the columns that hold its text."""

    table: Table
    selectors: list[Selector]

    @classmethod
    def of(cls, table: Table, names: Sequence[str]) -> "TextTable":
        check_count("The number of text columns", len(names), most=limits.FIELDS)
        return cls(table, select(table, names, "--text"))

    def texts(self, batch: Batch) -> Texts:
        columns = [batch.texts(selector.cells(batch)) for selector in self.selectors]
        return batch.check(Texts.of_columns(columns, [s.name for s in self.selectors]))

    def batches(self) -> Iterator[tuple[Batch, Texts]]:
        """Each batch, and its documents."""
        chosen = [selector.position for selector in self.selectors]
        unnamed = [
            at
            for at, name in enumerate(self.table.columns)
            if at > min(chosen) and at not in chosen and _UNNAMED.fullmatch(name)
        ]
        spilled: list[str] = []
        for batch in self.table.batches:
            cells = enumerate(zip(*(as_list(batch.columns[at]) for at in unnamed), strict=True))
            spilled += [batch.place(i) for i, row in cells if any(map(_has_letters, row))]
            yield batch, self.texts(batch)
        for selector in self.selectors:
            selector.check_found(self.table)
        if spilled:
            more = " ".join(f"--text {at + 1}" for at in unnamed)
            notify(
                f"{format_count(len(spilled), 'row')} had text under unnamed columns, which was "
                f"not read; the first is {spilled[0]}. If a text ran over, put it in double "
                f"quotes, or add {more}."
            )

    def read_all(self) -> Texts:
        return Texts.concatenate(texts for _, texts in self.batches())


def _has_letters(cell: Any) -> bool:
    return isinstance(cell, str) and any(map(str.isalpha, cell))
