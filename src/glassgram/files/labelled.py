"""The rows of a table that have both a text and a label."""

import re
from array import array
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from glassgram.data.labels import check_discrete, read_labels, tidy
from glassgram.data.texts import Texts, as_list, is_missing
from glassgram.errors import GlassgramError, format_values
from glassgram.files.table import Batch, Table
from glassgram.model.tasks.base import Task

Label = str | tuple[str, ...]


class LabelledRows(NamedTuple):
    texts: Texts
    labels: list[Any]  # A string a row, or for a multi-label task a tuple of them.
    columns: dict[str, str]  # The file's own names for "text" and "label".
    left_out: dict[str, int]  # Rows that lack a "text" or a "label".
    places: dict[str, str]  # Where each label first stands, as in "data.csv, line 2".
    others: dict[str, list[Any]]  # Further columns, for the same rows.
    positions: np.ndarray  # Of each row among all the table's, from 0.
    label_type: type  # int or bool if the file declares its labels so, else str.


def read_labelled(
    table: Table,
    text_at: int,
    label_at: int,
    separator: str | None = None,
    others: Sequence[int] = (),
) -> LabelledRows:
    if text_at == label_at:
        raise GlassgramError("--text and --label name the same column. Name one for each.")
    parser = _LabelParser(separator)
    labels: list[Any] = []
    left_out = {"text": 0, "label": 0}
    further: dict[int, list[Any]] = {at: [] for at in others}
    positions = array("q")
    label_type: type = str

    def complete_rows() -> Iterator[str]:
        nonlocal label_type
        for batch in table.batches:
            first = len(labels) + sum(left_out.values())
            label_type = _declared_type(batch.columns[label_at])
            kept, cells = [], as_list(batch.columns[label_at])
            for row, document in enumerate(batch.texts(text_at)):
                if not document or document.isspace():
                    left_out["text"] += 1
                elif (label := parser.label(cells[row], batch, row)) == "":
                    left_out["label"] += 1
                else:
                    labels.append(label)
                    kept.append(row)
                    yield document
            positions.extend(first + row for row in kept)
            for at, values in further.items():
                column = as_list(batch.columns[at])
                values += [column[row] for row in kept]

    texts = Texts.of(complete_rows())
    columns = {"text": table.columns[text_at], "label": table.columns[label_at]}
    if not labels:
        raise GlassgramError(
            f"No row of {table.name} has both a text in {columns['text']!r} and a label in "
            f"{columns['label']!r}. Fill them in, or name other columns with --text and --label."
        )
    named = {table.columns[at]: values for at, values in further.items()}
    every = _as_tuples(labels) if tuple in set(map(type, labels)) else labels
    return LabelledRows(
        texts, every, columns, left_out, parser.places, named, np.asarray(positions), label_type
    )


def restore_types(rows: LabelledRows) -> LabelledRows:
    """The same rows, with whole-number or boolean labels as the file declares them."""
    if rows.label_type is str or isinstance(rows.labels[0], tuple):
        return rows
    values = {
        name: name == "true" if rows.label_type is bool else int(name) for name in rows.places
    }
    return rows._replace(labels=[values[name] for name in rows.labels])


def _declared_type(column: Any) -> type:
    """Only an Arrow column, which comes from Parquet, declares one."""
    name = str(getattr(column, "type", ""))
    return bool if name == "bool" else int if re.fullmatch(r"u?int\d+", name) else str


def check_trainable(rows: LabelledRows) -> None:
    spellings: dict[str, str] = {}
    for label, place in rows.places.items():
        first = spellings.setdefault(label.casefold(), label)
        if first != label:
            raise GlassgramError(
                f"The labels {first!r} ({rows.places[first]}) and {label!r} ({place}) differ only "
                "in letter case. Spell them alike, or rename one."
            )
    try:
        if all(re.fullmatch(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", label, re.I) for label in rows.places):
            check_discrete(np.array([float(label.replace(",", ".")) for label in rows.places]))
        read_labels(rows.labels, len(rows.labels))
    except GlassgramError as error:
        raise GlassgramError(f"Column {rows.columns['label']!r} (--label): {error}") from None


def match_classes(rows: LabelledRows, task: Task) -> LabelledRows:
    """The same rows, with each label as the class that is spelled like it."""
    classes = task.classes.tolist()
    exact = {_spelling(name): name for name in classes}
    loose = {spelling.casefold(): name for spelling, name in exact.items()}
    known = loose if len(loose) == len(exact) else {}
    found = {label: exact.get(label, known.get(label.casefold())) for label in rows.places}
    for label, name in found.items():
        if name is None:
            raise GlassgramError(
                f"{rows.places[label]}: the label {label!r} is not one of the model's classes: "
                f"{format_values(classes)}. Correct it, or name another column with --label."
            )
    labels = _as_tuples(rows.labels)
    if task.multilabel:
        # Sets, since lists of 0s and 1s would be read as an indicator matrix.
        return rows._replace(labels=[frozenset(found[one] for one in row) for row in labels])
    if any(len(row) != 1 for row in labels):
        raise GlassgramError(
            f"Column {rows.columns['label']!r} has lists of labels, but the model gives one a "
            "document. Name another column with --label."
        )
    return rows._replace(labels=[found[label] for (label,) in labels])


class _LabelParser:
    """Turns cells into labels. Equal labels share one object, which keeps a long column small."""

    def __init__(self, separator: str | None) -> None:
        self.separator = separator
        self.places: dict[str, str] = {}
        self._known: dict[tuple[type, Any], Label] = {}

    def label(self, cell: Any, batch: Batch, row: int) -> Label:
        """An empty string stands for no label."""
        if isinstance(cell, list | dict):
            return self._new(cell, batch.place(row))
        key = type(cell), cell
        if key not in self._known:
            self._known[key] = self._new(cell, batch.place(row))
        return self._known[key]

    def _new(self, cell: Any, place: str) -> Label:
        parts = cell if isinstance(cell, list) else [cell]
        if any(isinstance(part, list | dict | bytes) for part in parts):
            raise GlassgramError(
                f"{place}: {format_values([cell])} is not a label or a list of labels. "
                "Name another column with --label."
            )
        if len(parts) > 2 and all(part in (0, 1) for part in parts):
            raise GlassgramError(
                f"{place}: the label {format_values([cell])} is a row of indicators. "
                "List the names of the labels that apply."
            )
        if self.separator and isinstance(cell, str):
            parts = cell.split(self.separator)
        labels = tuple(dict.fromkeys(filter(None, map(_spelling, parts))))
        for label in labels:
            self.places.setdefault(label, place)
        several = isinstance(cell, list) or (self.separator and labels)
        return labels if several else "".join(labels)


def _spelling(cell: Any) -> str:
    """The same for 1, 1.0, "1" and "1.0", since formats and tools turn one into another."""
    if is_missing(cell):
        return ""
    text = str(cell).lower() if isinstance(cell, bool) else tidy(str(cell))
    return text[:-2] if re.fullmatch(r"-?(0|[1-9][0-9]*)\.0", text) else text


def _as_tuples(labels: list[Any]) -> list[Any]:
    return [label if isinstance(label, tuple) else (label,) for label in labels]
