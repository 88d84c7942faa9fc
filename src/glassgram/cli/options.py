"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from glassgram.model.model import Model

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
Data = Annotated[Path, typer.Argument(metavar="DATA", help="A CSV or Parquet file.")]
TextColumn = Annotated[
    str | None,
    typer.Option(
        "--text", metavar="COL", help="The text column. [default: as in training, or text]"
    ),
]
Jobs = Annotated[int, typer.Option("--jobs", "--n-jobs", help="Threads; -1 for one a core.")]


def column_name(given: str | None, role: str, model: "Model", columns: list[str]) -> str:
    """The column for "text" or "label": as given, else as in training, else by that name."""
    from glassgram.files.table import matching

    trained = str(model.record.get("columns", {}).get(role, role))
    return given or (
        role if matching(columns, role) and not matching(columns, trained) else trained
    )
