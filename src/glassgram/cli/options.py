"""Options that several commands share, and the one way that they open data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from glassgram.cli.console import say
from glassgram.errors import GlassgramError, format_values
from glassgram.runtime.threads import check_jobs
from glassgram.text.printable import format_count

if TYPE_CHECKING:
    import numpy as np

    from glassgram.data.texts import Texts
    from glassgram.files.columns import TextTable
    from glassgram.files.labelled import LabelledRows
    from glassgram.files.table import Table
    from glassgram.model.model import Model

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file.")]
Data = Annotated[
    Path, Argument(metavar="DATA", help="A table, a text file, a folder, or - for stdin.")
]
TableFile = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help="A .csv, .tsv, .jsonl, .parquet or .xlsx file. [default: CSV on stdout]",
    ),
]
ReportFile = Annotated[Path | None, Option(metavar="FILE", help="A .html or .json file to write.")]
NoText = Annotated[bool, Option("--no-text", help="Leave out every document's text, for sharing.")]
_COLUMN = "The {0} column, or a path such as data.{0}. {1} [default: as in training, or {0}]"
_TEXT = _COLUMN.format("text", "Repeat it for several.")
_LABEL = _COLUMN.format("label", "Repeat it for one 0/1 column a label.")
_FORMAT = (
    "DATA's format: csv, tsv, plain-tsv, jsonl, parquet, xlsx, txt or fasttext. "
    "[default: by its name, or csv]"
)


@dataclass(frozen=True)
class TextSource:
    """A command's parameter `source`, of this type or the next, stands for these options."""

    text: Annotated[list[str] | None, Option(metavar="COL", help=_TEXT)] = None
    no_header: Annotated[
        bool, Option("--no-header", help="DATA has no header. Its columns are 1, 2 and so on.")
    ] = False
    separator: Annotated[
        str | None, Option(metavar="C", help="Between DATA's cells. [default: comma, tab, ; or |]")
    ] = None
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="DATA's encoding, as in windows-1252. [default: utf-8]"),
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet to read.")] = (
        None
    )
    format: Annotated[str | None, Option(metavar="NAME", help=_FORMAT)] = None
    n_jobs: Annotated[int, Option("--jobs", "--n-jobs", help="Threads; -1 for one a core.")] = -1

    @property
    def threads(self) -> int:
        return check_jobs(self.n_jobs)

    def open(self, data: Path, model: "Model | None") -> "TextTable":
        from glassgram.files.columns import TextTable
        from glassgram.files.reading import open_table

        choices = self._choices("text", model)
        hints = [name for names in choices for name in (names[0], names[0].split(".")[0])]
        options = self.encoding, self.sheet, self.format, not self.no_header, self.separator
        table = open_table(data, hints, *options)
        if table.title_rows:
            say(f"Passed over {format_count(table.title_rows, 'row')} above the header.")
        names = self._columns("text", model, table)[0]
        if not self.no_header:
            _check_is_header(table, names)
        return TextTable.of(table, names if model is None else _as_trained(names, model))

    def _choices(self, role: str, model: "Model | None") -> list[list[str]]:
        """For the "text" or "label" columns: as given, else as in training, else that word."""
        if given := getattr(self, role):
            return [list(given)]
        trained = model.metadata.column_names(role) if model else [role]
        return [trained] if role == "text" and len(trained) > 1 else [trained, [role]]

    def _columns(self, role: str, model: "Model | None", table: "Table") -> tuple[list[str], bool]:
        """Their names, and whether the table has them."""
        from glassgram.files.columns import find_selector

        choices = self._choices(role, model)
        present = [names for names in choices if all(find_selector(table, n) for n in names)]
        return (present or choices)[0], bool(present)


def _check_is_header(table: "Table", names: list[str]) -> None:
    """A first row whose label is 1 must not pass for a header with the column 1."""
    from glassgram.files.table import numbered_columns

    numbers = set(names) & set(numbered_columns(len(table.columns))) & set(table.columns)
    if numbers and any(" " in name.strip() for name in table.columns):
        raise GlassgramError(
            f"The text column is number {min(numbers)}, and {table.name} seems to have no header "
            "row. Give --no-header; or, if it has one, rename that column."
        )


def _as_trained(names: list[str], model: "Model") -> list[str]:
    trained = model.metadata.column_names("text")
    if len(names) != len(trained):
        raise GlassgramError(
            f"The model was trained on {format_count(len(trained), 'text column')}: "
            f"{format_values(trained)}. Give --text as many times, or not at all."
        )
    return trained if set(names) == set(trained) else names


@dataclass(frozen=True)
class LabelledSource(TextSource):
    label: Annotated[list[str] | None, Option(metavar="COL", help=_LABEL)] = None
    missing_label: Annotated[
        list[str] | None,
        Option(metavar="CELL", help="A cell that means no label, as in NA. Repeatable."),
    ] = None

    def read(
        self,
        data: Path,
        model: "Model | None",
        label_separator: str | None = None,
        others: Sequence[str] = (),
        any_labels: bool = False,
    ) -> "LabelledRows":
        """The rows with a text and a label, which must be one of `model`'s classes if there is a
        model and not `any_labels`. `others` are further columns to keep."""
        return self._read(self.open(data, model), model, label_separator, others, any_labels)

    def read_encoded(
        self, data: Path, model: "Model", if_unlabelled: str | None = None
    ) -> tuple["Texts", "np.ndarray | None"]:
        """As `read_if_labelled`, with the labels encoded."""
        texts, labels, _ = self.read_if_labelled(data, model, if_unlabelled)
        return texts, None if labels is None else model.task.encode(labels, len(labels))

    def read_if_labelled(
        self, data: Path, model: "Model", if_unlabelled: str | None, any_labels: bool = False
    ) -> tuple["Texts", list[Any] | None, "np.ndarray | None"]:
        """Texts, labels and their rows in the file. With `if_unlabelled`, which says what is then
        lost, the table may lack a label column."""
        opened = self.open(data, model)
        names, found = self._columns("label", model, opened.table)
        if if_unlabelled and not (self.label or found):
            say(f"There is no column {names[0]!r}, so {if_unlabelled}. --label names another.")
            return opened.read_all(), None, None
        rows = self._read(opened, model, any_labels=any_labels)
        return rows.texts, rows.labels, rows.positions

    def _read(
        self, opened: "TextTable", model: "Model | None",
        label_separator: str | None = None, others: Sequence[str] = (), any_labels: bool = False,
    ) -> "LabelledRows":  # fmt: skip
        from glassgram.files.columns import select
        from glassgram.files.label_cells import LabelFormat, spelling
        from glassgram.files.labelled import match_classes, read_labelled

        further = select(opened.table, others, "--slice")
        labels = select(opened.table, self._columns("label", model, opened.table)[0], "--label")
        form = LabelFormat(label_separator, self.missing_label or ())
        if model is None:
            return read_labelled(opened, labels, form, further)
        form = LabelFormat(
            (model.metadata.label_separator or "|") if model.task.multilabel else None,
            [*form.missing, *model.metadata.missing_labels],
            set(map(spelling, model.task.classes.tolist())),
        )
        return match_classes(read_labelled(opened, labels, form, further), model.task, any_labels)
