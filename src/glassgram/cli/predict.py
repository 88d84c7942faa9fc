"""`glassgram predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from glassgram.cli.console import counted, progress, say
from glassgram.cli.options import (
    Data,
    Encoding,
    Format,
    Jobs,
    ModelFile,
    Sheet,
    TextColumn,
    open_data,
)

if TYPE_CHECKING:
    from glassgram.files.table import Batch

# With many classes or reasons, a batch of short texts gives far more numbers than it has bytes.
_VALUES_AT_ONCE = 2_000_000


def predict(
    model_file: ModelFile,
    data: Data,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A .csv, .tsv, .jsonl, .parquet or .xlsx file. [default: CSV on stdout]",
        ),
    ] = None,
    reasons: Annotated[
        int, Option(metavar="K", min=0, max=100, help="Add the K strongest reasons for each row.")
    ] = 0,
    text: TextColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    format: Format = None,
    n_jobs: Jobs = -1,
) -> None:
    """Write the table again, with each row's prediction and probability."""
    from glassgram.explain.decisions import Column, decisions, unused_names
    from glassgram.files.writing import check_output, table_ending, write_table
    from glassgram.model.storage import load_model
    from glassgram.runtime.threads import thread_count

    check_output(out, data, model_file)
    table_ending(out)
    model, threads = load_model(model_file), thread_count(n_jobs)
    table, text_at = open_data(data, text, model, encoding, sheet, format)
    most_rows = _VALUES_AT_ONCE // (len(model.task.classes) + 2 * reasons)
    without_text = 0

    def batches() -> Iterator[list[Column]]:
        nonlocal without_text
        for batch in _at_most(most_rows, table.batches):
            added = decisions(model, batch.texts(text_at), reasons, threads)
            without_text += added[0].values.count(None)
            names = unused_names([column.name for column in added], table.columns)
            kept = [Column(n, "", c) for n, c in zip(table.columns, batch.columns, strict=True)]
            yield kept + [column._replace(name=n) for n, column in zip(names, added, strict=True)]
            advance(len(added[0].values))

    with progress("Predicted", out is None) as advance:
        write_table(batches(), out)
    if without_text:
        say(f"No prediction for {counted(without_text, 'row')} without text.")


def _at_most(rows: int, batches: Iterator["Batch"]) -> Iterator["Batch"]:
    for batch in batches:
        for start in range(0, len(batch.columns[0]) or 1, rows):
            yield batch._replace(columns=[c[start : start + rows] for c in batch.columns])
