"""Arguments that several commands share, and the one way that they open data."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from glassgram.cli.console import counted, say

if TYPE_CHECKING:
    import numpy as np

    from glassgram.files.labelled import Labelled
    from glassgram.files.table import Table
    from glassgram.model.model import Model

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="A table, a text file, a folder, or - for stdin.")
]
TextColumn = Annotated[
    str | None,
    typer.Option(
        "--text", metavar="COL", help="The text column. [default: as in training, or text]"
    ),
]
LabelColumn = Annotated[
    str | None,
    typer.Option(
        "--label", metavar="COL", help="The label column. [default: as in training, or label]"
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="DATA's encoding, as in windows-1252. [default: utf-8]"
    ),
]
Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The workbook's sheet to read.")
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="DATA's format: csv, tsv, plain-tsv, jsonl, parquet, xlsx, txt or fasttext. "
        "[default: by its name, or csv]",
    ),
]
Jobs = Annotated[int, typer.Option("--jobs", "--n-jobs", help="Threads; -1 for one a core.")]


def open_data(
    data: Path,
    text: str | None,
    model: "Model | None",
    encoding: str | None = None,
    sheet: str | None = None,
    format: str | None = None,
) -> tuple["Table", int]:
    """The table, and the position of its text column."""
    from glassgram.files.reading import open_table

    table = open_table(data, _names(text, "text", model), encoding, sheet, format)
    if table.title_rows:
        say(f"Passed over {counted(table.title_rows, 'row')} above the header.")
    return table, table.find(column_name(text, "text", model, table.columns), "--text")


def labelled_for(
    model: "Model", table: "Table", text_at: int, label: str | None, others: Sequence[int] = ()
) -> tuple["Labelled", "np.ndarray"]:
    """The rows to judge a model on, with its own classes as their labels, and those as positions
    (documents × labels if it is multi-label). `others` are positions of further columns to keep."""
    from glassgram.files.labelled import codes, matched, read_labelled

    label_at = table.find(column_name(label, "label", model, table.columns), "--label")
    separator = (model.record.get("label_separator") or "|") if model.task.multilabel else None
    rows = read_labelled(table, text_at, label_at, separator, others)
    report_left_out(rows)
    rows = matched(rows, model.task)
    return rows, codes(rows, model.task)


def report_left_out(rows: "Labelled") -> None:
    for lacking, count in rows.left_out.items():
        if count:
            say(f"Left out {counted(count, 'row')} without a {lacking}.")


def column_name(given: str | None, role: str, model: "Model | None", columns: Sequence[str]) -> str:
    """The column for "text" or "label": as given, else as in training, else by that name."""
    from glassgram.files.table import matching

    names = _names(given, role, model)
    return next((name for name in names if matching(columns, name)), names[0])


def _names(given: str | None, role: str, model: "Model | None") -> list[str]:
    trained = model.record.get("columns", {}) if model else {}
    return [given] if given else [str(trained.get(role, role)), role]
