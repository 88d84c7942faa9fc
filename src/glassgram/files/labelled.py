"""The rows of a table that have both a text and a label."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from glassgram.data.texts import Texts, as_list
from glassgram.errors import GlassgramError, format_values, notify
from glassgram.files.columns import Selector, TextTable
from glassgram.files.label_cells import LabelFormat, spelling
from glassgram.files.table import matching
from glassgram.model.tasks.base import Task
from glassgram.text.printable import format_count

# Some labelling tools keep each label that they proposed, beside a person's verdict on it.
_VERDICT_COLUMN, _ACCEPTED, _REFUSED = "answer", "accept", ("reject", "ignore")


class LabelledRows(NamedTuple):
    texts: Texts
    labels: list[Any]  # A string a row, or for a multi-label task a tuple of them.
    columns: dict[str, str | list[str]]  # The file's own names for "text" and "label".
    places: dict[str, str]  # Where each label first stands, as in "data.csv, line 2".
    others: dict[str, list[Any]]  # Further columns, for the same rows.
    positions: np.ndarray  # Of each row among all the table's, from 0.
    label_type: type  # int or bool if the file declares its labels so, else str.

    def take(self, rows: Sequence[int] | np.ndarray) -> "LabelledRows":
        return self._replace(
            texts=self.texts.take(rows),
            labels=[self.labels[row] for row in rows],
            others={name: [cells[row] for row in rows] for name, cells in self.others.items()},
            positions=self.positions[rows],
        )


class _Entry(NamedTuple):
    """What one or more rows have in the label columns."""

    cells: Sequence[Any]
    verdict: str
    place: str  # The first of those rows.


def read_labelled(
    source: TextTable, labels: list[Selector], form: LabelFormat, others: Sequence[Selector] = ()
) -> LabelledRows:
    table = source.table
    if table.label_fault:
        raise GlassgramError(table.label_fault)
    if {s.name for s in source.selectors} & {s.name for s in labels}:
        raise GlassgramError("--text and --label name the same column. Name one for each.")
    marks = [table.missing[s.name] for s in labels if s.name in table.missing]
    form = form._replace(missing=[*map(spelling, form.missing), *marks])
    rows, entries = _read_entries(source, labels, others)
    counts = Counter(rows.labels)
    found = _interpret(entries, [s.name for s in labels], form)
    _say_left_out(sum(counts[i] for i, own in enumerate(found) if own is None), "without a label")
    if {entry.verdict for entry in entries} <= {_ACCEPTED, *_REFUSED, ""}:
        refused = [
            i for i, e in enumerate(entries) if e.verdict in _REFUSED and found[i] is not None
        ]
        cause = f"whose label was not accepted ({_VERDICT_COLUMN!r} is reject or ignore)"
        _say_left_out(sum(counts[i] for i in refused), cause)
        found = [
            None if entry.verdict in _REFUSED else own
            for entry, own in zip(entries, found, strict=True)
        ]
    if None in found:
        rows = rows.take([row for row, entry in enumerate(rows.labels) if found[entry] is not None])
    if not rows.labels:
        raise GlassgramError(
            f"No row of {table.name} has both a text in {rows.columns['text']!r} and a label in "
            f"{rows.columns['label']!r}. Fill them in, or name other columns with --text and "
            "--label."
        )
    for entry, own in zip(entries, found, strict=True):
        for label in own or ():
            rows.places.setdefault(label, entry.place)
    several = form.splits or any(own is not None and len(own) != 1 for own in found)
    named: list[Any] = found if several else [own and own[0] for own in found]
    return rows._replace(labels=[named[entry] for entry in rows.labels])


def _read_entries(
    source: TextTable, labels: list[Selector], others: Sequence[Selector]
) -> tuple[LabelledRows, list[_Entry]]:
    """The rows that have a text, each with the number of its entry in place of a label."""
    table, entries, numbers = source.table, list[_Entry](), dict[str, int]()
    used = {selector.position for selector in (*source.selectors, *labels)}
    verdicts = [at for at in matching(table.columns, _VERDICT_COLUMN)[:1] if at not in used]
    own, positions, further = list[int](), array("q"), {s.name: list[Any]() for s in others}
    label_type: type = str
    done = 0

    def filled_parts() -> Iterator[Texts]:
        nonlocal label_type, done
        for batch, texts in source.batches():
            columns = [selector.cells(batch) for selector in labels]
            label_type = _declared_type(columns[0]) if len(columns) == 1 else str
            filled = [bool(text) and not text.isspace() for text in texts]
            answers = [map(_verdict, as_list(batch.columns[at])) for at in verdicts]
            cells = zip(*map(as_list, columns), *answers, strict=True)
            for row, values in compress(enumerate(cells), filled):
                own.append(numbers.setdefault(repr(values), len(entries)))
                if own[-1] == len(entries):
                    verdict = "".join(values[len(labels) :])
                    entries.append(_Entry(values[: len(labels)], verdict, batch.place(row)))
            positions.extend(compress(range(done, done + len(texts)), filled))
            for selector in others:
                further[selector.name] += compress(as_list(selector.cells(batch)), filled)
            done += len(texts)
            yield texts if all(filled) else texts.take(np.flatnonzero(filled))

    texts = Texts.concatenate(filled_parts())
    for selector in (*labels, *others):
        selector.check_found(table)
    _say_left_out(done - len(texts), "without a text")
    names = {"text": _names(source.selectors), "label": _names(labels)}
    return LabelledRows(texts, own, names, {}, further, np.asarray(positions), label_type), entries


def _interpret(
    entries: list[_Entry], columns: list[str], form: LabelFormat
) -> list[tuple[str, ...] | None]:
    if len(columns) > 1:
        found = [form.flagged(dict(zip(columns, e.cells, strict=True)), e.place) for e in entries]
        if unused := sorted(set(map(spelling, columns)).difference(*filter(None, found))):
            notify(f"No row has a 1 under {format_values(unused)}.")
        return found
    cells = [entry.cells[0] for entry in entries]
    form = form.for_cells(cells)
    rows = [form.unpack(cell) for cell in cells if spelling(cell) not in ("", *form.missing)]
    flags = {"0", "1", "true", "false"}
    widths = {len(r) if type(r) is list and set(map(spelling, r)) <= flags else 0 for r in rows}
    if len(widths) == 1 and min(widths) > 1:
        raise GlassgramError(
            f"{entries[0].place}: the labels are lists of 0/1 indicators, as in "
            f"{format_values(rows[:1])}. List the names of the labels that apply, or take each "
            f"position as a column: --label {columns[0]}.0 --label {columns[0]}.1 and so on."
        )
    return [form.labels(entry.cells[0], entry.place) for entry in entries]


def _verdict(cell: Any) -> str:
    return cell if cell in (_ACCEPTED, *_REFUSED) else "other" if cell else ""


def _names(selectors: list[Selector]) -> str | list[str]:
    return selectors[0].name if len(selectors) == 1 else [s.name for s in selectors]


def _say_left_out(count: int, cause: str) -> None:
    if count:
        notify(f"Left out {format_count(count, 'row')} {cause}.")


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


def match_classes(rows: LabelledRows, task: Task, any_labels: bool = False) -> LabelledRows:
    """The same rows, with each label as the class that is spelled like it. With `any_labels`, one
    that is like none stays as it is, so long as some other is."""
    classes = task.classes.tolist()
    exact = {spelling(name): name for name in classes}
    loose = {written.casefold(): name for written, name in exact.items()}
    known = loose if len(loose) == len(exact) else {}
    found = {label: exact.get(label, known.get(label.casefold())) for label in rows.places}
    tolerated = any_labels and any(name is not None for name in found.values())
    for label, name in found.items():
        if name is None and tolerated:
            found[label] = label
        elif name is None:
            raise GlassgramError(
                f"{rows.places[label]}: the label {label!r} is not one of the model's classes: "
                f"{format_values(classes)}. Correct it, or name another column with --label."
            )
    labels = [label if isinstance(label, tuple) else (label,) for label in rows.labels]
    if task.multilabel:
        # Sets, since lists of 0s and 1s would be read as an indicator matrix.
        return rows._replace(labels=[frozenset(found[one] for one in row) for row in labels])
    if any(len(row) != 1 for row in labels):
        raise GlassgramError(
            f"Column {rows.columns['label']!r} has lists of labels, but the model gives one a "
            "document. Name another column with --label."
        )
    return rows._replace(labels=[found[label] for (label,) in labels])
