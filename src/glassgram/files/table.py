"""What every reader gives: named columns, and rows in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from glassgram.errors import GlassgramError, listed
from glassgram.text.texts import Texts, as_list, as_texts, is_missing


class Batch(NamedTuple):
    columns: list[Any]  # Each a list or an Arrow array. There may be no rows.

    def texts(self, column: int) -> Texts:
        """A column as documents. A missing cell is an empty document."""
        cells = as_list(self.columns[column])
        return as_texts([c if type(c) is str else "" if is_missing(c) else str(c) for c in cells])


@dataclass(frozen=True)
class Table:
    name: str  # As messages call it.
    columns: list[str]
    batches: Iterator[Batch]  # At least one; they can be read once.

    def find(self, wanted: str, option: str) -> int:
        """The position of a column, whatever its letter case and the spaces around it."""
        found = matching(self.columns, wanted)
        if not found:
            raise GlassgramError(
                f"{self.name} has no column {wanted!r}. Its columns are {listed(self.columns)}. "
                f"Name the right one with {option}."
            )
        if len(found) > 1:
            raise GlassgramError(
                f"{self.name} has {len(found)} columns called {wanted!r}. Rename all but one."
            )
        return found[0]


def matching(columns: Sequence[str], wanted: str) -> list[int]:
    exact = [i for i, name in enumerate(columns) if name == wanted]
    return exact or [i for i, name in enumerate(columns) if _plain(name) == _plain(wanted)]


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
