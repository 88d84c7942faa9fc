"""`glassgram predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Option

from glassgram.cli.console import counted, say
from glassgram.cli.options import Data, Jobs, ModelFile, TextColumn, column_name


def predict(
    model_file: ModelFile,
    data: Data,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The table to write. [default: CSV on stdout]")
    ] = None,
    reasons: Annotated[
        int, Option(metavar="K", min=0, max=100, help="Add the K strongest reasons for each row.")
    ] = 0,
    text: TextColumn = None,
    n_jobs: Jobs = -1,
) -> None:
    """Write the table again, with each row's prediction and probability."""
    from glassgram.explain.decisions import Column, decisions, unused_names
    from glassgram.files.reading import open_table
    from glassgram.files.writing import check_output, write_table
    from glassgram.model.storage import load_model
    from glassgram.runtime.threads import thread_count

    check_output(out, data, model_file)
    model, table, threads = load_model(model_file), open_table(data), thread_count(n_jobs)
    text_at = table.find(column_name(text, "text", model, table.columns), "--text")
    without_text = 0

    def batches() -> Iterator[list[Column]]:
        nonlocal without_text
        for batch in table.batches:
            added = decisions(model, batch.texts(text_at), reasons, threads)
            without_text += added[0].values.count(None)
            names = unused_names([column.name for column in added], table.columns)
            kept = [
                Column(n, "string", c) for n, c in zip(table.columns, batch.columns, strict=True)
            ]
            yield kept + [column._replace(name=n) for n, column in zip(names, added, strict=True)]

    write_table(batches(), out)
    if without_text:
        say(f"No prediction for {counted(without_text, 'row')} without text.")
