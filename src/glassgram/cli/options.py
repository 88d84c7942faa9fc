"""Options that several commands share, and the one way that they open data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glassgram.cli.console import say
from glassgram.runtime.threads import check_jobs
from glassgram.text.printable import format_count

if TYPE_CHECKING:
    import numpy as np

    from glassgram.data.texts import Texts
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
_COLUMN = "The {0} column. [default: the one that the model was trained on, or {0}]"
_FORMAT = (
    "DATA's format: csv, tsv, plain-tsv, jsonl, parquet, xlsx, txt or fasttext. "
    "[default: by its name, or csv]"
)


@dataclass(frozen=True)
class TextSource:
    """A command's parameter `source`, of this type or the next, stands for these options."""

    text: Annotated[str | None, Option(metavar="COL", help=_COLUMN.format("text"))] = None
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

    def open(self, data: Path, model: "Model | None") -> tuple["Table", int]:
        """The table, and the position of its text column."""
        from glassgram.files.reading import open_table

        table = open_table(data, self._names("text", model), self.encoding, self.sheet, self.format)
        if table.title_rows:
            say(f"Passed over {format_count(table.title_rows, 'row')} above the header.")
        return table, table.find(self._column("text", model, table)[0], "--text")

    def _names(self, role: str, model: "Model | None") -> list[str]:
        """For the "text" or "label" column: as given, else as in training, else that word."""
        given, trained = getattr(self, role), model.metadata.columns if model else {}
        return [given] if given else [trained.get(role, role), role]

    def _column(self, role: str, model: "Model | None", table: "Table") -> tuple[str, bool]:
        """The column's name, and whether the table has it."""
        from glassgram.files.table import matching

        names = self._names(role, model)
        return next(((n, True) for n in names if matching(table.columns, n)), (names[0], False))


@dataclass(frozen=True)
class LabelledSource(TextSource):
    label: Annotated[str | None, Option(metavar="COL", help=_COLUMN.format("label"))] = None

    def read(
        self,
        data: Path,
        model: "Model | None",
        separator: str | None = None,
        others: Sequence[str] = (),
    ) -> "LabelledRows":
        """The rows with a text and a label, which must be one of `model`'s classes if there is a
        model. `others` are further columns to keep."""
        return self._read(*self.open(data, model), model, separator, others)

    def read_encoded(
        self, data: Path, model: "Model", if_unlabelled: str | None = None
    ) -> tuple["Texts", "np.ndarray | None"]:
        """Texts and encoded labels. With `if_unlabelled`, which says what is then lost, the table
        may lack a label column."""
        table, text_at = self.open(data, model)
        name, found = self._column("label", model, table)
        if if_unlabelled and not (self.label or found):
            say(f"There is no column {name!r}, so {if_unlabelled}. --label names another.")
            return table.texts(text_at), None
        rows = self._read(table, text_at, model)
        return rows.texts, model.task.encode(rows.labels, len(rows.labels))

    def _read(
        self, table: "Table", text_at: int, model: "Model | None",
        separator: str | None = None, others: Sequence[str] = (),
    ) -> "LabelledRows":  # fmt: skip
        from glassgram.files.labelled import match_classes, read_labelled

        further = [table.find(name, "--slice") for name in others]
        label_at = table.find(self._column("label", model, table)[0], "--label")
        if model and model.task.multilabel:
            separator = model.metadata.label_separator or "|"
        rows = read_labelled(table, text_at, label_at, separator, further)
        for lacking, count in rows.left_out.items():
            if count:
                say(f"Left out {format_count(count, 'row')} without a {lacking}.")
        return match_classes(rows, model.task) if model else rows
