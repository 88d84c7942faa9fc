"""`glassgram suggest`."""

from itertools import chain
from typing import Annotated

from typer import Option

from glassgram.cli.console import say
from glassgram.cli.options import Data, ModelFile, TableFile, TextSource
from glassgram.errors import GlassgramError, format_values
from glassgram.text.printable import format_count


def suggest(
    source: TextSource,
    model_file: ModelFile,
    data: Data,
    n: Annotated[int, Option("--n", metavar="N", min=1, help="How many rows to choose.")] = 50,
    out: TableFile = None,
) -> None:
    """Write the rows that are most worth labelling next, with a label column to fill in."""
    from glassgram.data.texts import Texts, as_list
    from glassgram.files.table import matching
    from glassgram.files.writing import check_output, table_ending, write_table
    from glassgram.model.storage import load_model
    from glassgram.scoring.columns import Column, unused_names
    from glassgram.training.active_learning import suggest as choose

    check_output(out, data, model_file)
    table_ending(out)
    model = load_model(model_file)
    opened = source.open(data, model)
    table, (batches, parts) = opened.table, zip(*opened.batches(), strict=True)
    texts = Texts.concatenate(parts)
    rows = choose(model, texts, n, model.metadata.seed or 0, source.threads).tolist()
    if not rows:
        raise GlassgramError(f"No row of {data} has a text to label. Check --text.")
    columns = [Column(unused_names(["row"], table.columns)[0], "int64", rows)]
    for name, *pieces in zip(table.columns, *(batch.columns for batch in batches), strict=True):
        cells = list(chain.from_iterable(map(as_list, pieces)))
        columns.append(Column(name, "", [cells[row] for row in rows], copied=True))
    labels = model.metadata.column_names("label")
    missing = [name for name in labels if not matching(table.columns, name)]
    columns += [Column(name, "string", [None] * len(rows)) for name in missing]
    write_table(iter([columns]), out)
    chosen = format_count(len(rows), "row")
    say(f"Chose {chosen}. Fill in {format_values(labels)}, then train on them too.")
