"""From a row's cells to its labels: a name, a list, a mapping, or a 0/1 column for each label."""

import ast
import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from glassgram.data.labels import tidy
from glassgram.data.texts import is_missing
from glassgram.errors import GlassgramError, format_values

KEEP_WHOLE = "none"  # As the separator.
_FLAGS = {**dict.fromkeys(("1", "true", "yes"), True), **dict.fromkeys(("0", "false", "no"), False)}
_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_ITEM = re.compile(rf"{_QUOTED}|-?\d++(?:\.\d*+)?")
_ITEMS = rf"(?:\s*+(?:{_ITEM.pattern})\s*+,?)*+\s*+"
# As Python, NumPy (without commas) and R write one. In round or curly brackets the items must be
# quoted, since (1, 5) is more often an interval.
_LIST = re.compile(rf"""\[{_ITEMS}\]|c?\((?=['"]){_ITEMS}\)|\{{(?=['"]){_ITEMS}\}}""")
_BARE_LIST = re.compile(r"\[[^][]*\]|\{[^{}:]*\}")  # As Spark and PostgreSQL write one.


class LabelFormat(NamedTuple):
    separator: str | None = None
    missing: Sequence[str] = ()  # Cells that stand for no label.
    classes: Collection[str] = ()  # Spellings that are never taken apart.
    bare_lists: bool = False

    @property
    def splits(self) -> bool:
        return bool(self.separator) and self.separator != KEEP_WHOLE

    def for_cells(self, cells: Sequence[Any]) -> "LabelFormat":
        """One "[deleted]" is a name, but if every cell is like "[a, b]" they are lists."""
        strings = [c for cell in cells if (c := spelling(cell)) and c not in self.missing]
        bare = all(map(_BARE_LIST.fullmatch, strings)) and any("," in c for c in strings)
        return self._replace(bare_lists=bare)

    def unpack(self, cell: Any) -> Any:
        """A list or mapping for a cell that holds one, also if it is written as text."""
        if (
            isinstance(cell, str)
            and self.separator != KEEP_WHOLE
            and spelling(cell) not in self.classes
        ):
            cell = _parse(cell.strip(), self.bare_lists)
        if isinstance(cell, list) and cell and all(type(pair) is tuple for pair in cell):
            cell = dict(cell)  # A map in Parquet.
        if isinstance(cell, dict) and len(cell) == 1:
            (inner,) = cell.values()
            return inner if isinstance(inner, list) else cell
        return cell

    def labels(self, cell: Any, place: str) -> tuple[str, ...] | None:
        """None if nobody labelled the row, and () if no label applies."""
        if spelling(cell) in ("", *self.missing):
            return None
        value = self.unpack(cell)
        if isinstance(value, dict):
            return self.flagged(value, place)
        parts = value if isinstance(value, list) else [value]
        if any(isinstance(part, list | dict | bytes) for part in parts):
            raise GlassgramError(
                f"{place}: {format_values([cell])} is not a label or a list of labels. Name "
                "another column with --label, or a path into this one, as in --label tags.0.name."
            )
        if self.splits and isinstance(value, str) and spelling(value) not in self.classes:
            parts = value.split(self.separator)
        names = tuple(
            dict.fromkeys(n for n in map(spelling, parts) if n not in ("", *self.missing))
        )
        return names if names or value == [] else None

    def flagged(self, values: dict[Any, Any], place: str) -> tuple[str, ...] | None:
        """The labels whose value is 1. An empty value is 0, unless all are empty."""
        flags = {spelling(label): spelling(value) for label, value in values.items()}
        if not any(flags.values()) or any(flag in self.missing for flag in flags.values()):
            return None
        for label, flag in flags.items():
            if flag and flag.lower() not in _FLAGS:
                raise GlassgramError(
                    f"{place}: {format_values([label])} is {format_values([flag])}, which is not a "
                    "label's 0 or 1. Round scores first; name one column or path with --label; or, "
                    "if that value marks an unlabelled row, give it as --missing-label."
                )
        return tuple(label for label, flag in flags.items() if _FLAGS.get(flag.lower()))


def spelling(cell: Any) -> str:
    """The same for 1, 1.0, "1", "1.0" and "1e+00", since tools turn one into another."""
    if is_missing(cell):
        return ""
    text = str(cell).lower() if isinstance(cell, bool) else tidy(str(cell))
    if re.fullmatch(r"-?[0-9](\.[0-9]+)?[eE][-+]0[0-9]", text) and float(text).is_integer():
        return str(int(float(text)))
    return text[:-2] if re.fullmatch(r"-?(0|[1-9][0-9]*)\.0", text) else text


def _parse(text: str, bare_lists: bool) -> Any:
    if not text.startswith(("[", "{", "(", "c(")):
        return text
    with suppress(ValueError, RecursionError):
        return [] if text == "{}" and bare_lists else json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if _LIST.fullmatch(text):
            items = _ITEM.findall(text)
            return [ast.literal_eval(item) if item[0] in "'\"" else item for item in items]
        if text.startswith("{") and isinstance(mapping := ast.literal_eval(text), dict):
            return mapping
    if bare_lists and _BARE_LIST.fullmatch(text):
        return [item.strip(' "') for item in re.findall(r'\s*"[^"]*"|[^,]+', text[1:-1])]
    return text
