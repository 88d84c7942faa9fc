"""`glassgram predict`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from glassgram import limits
from glassgram.cli.console import progress, say
from glassgram.cli.options import Data, ModelFile, TableFile, TextSource
from glassgram.cli.pipelining import map_pipelined
from glassgram.text.printable import format_count

if TYPE_CHECKING:
    from glassgram.data.texts import Texts
    from glassgram.files.table import Batch

Part = tuple["Batch", "Texts"]

# With many classes or reasons, a batch of short texts gives far more numbers than it has bytes.
_VALUES_AT_ONCE = 2_000_000


def predict(
    source: TextSource,
    model_file: ModelFile,
    data: Data,
    out: TableFile = None,
    reasons: Annotated[
        int,
        Option(
            metavar="K", min=0, max=limits.REASONS, help="Add the K strongest reasons for each row."
        ),
    ] = 0,
    codes: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A table of phrase and code: add these reason codes. [default: the policy's]",
        ),
    ] = None,
    review_below: Annotated[
        float | None,
        Option(metavar="P", help="Flag rows of lower confidence. [default: the policy's]"),
    ] = None,
) -> None:
    """Write the table again, with each row's prediction and probability."""
    from glassgram.files.codes import read_codes
    from glassgram.files.writing import check_output, table_ending, write_table
    from glassgram.model.storage import load_model
    from glassgram.scoring.columns import Column, score_columns, unused_names
    from glassgram.scoring.decisions import NO_TEXT
    from glassgram.scoring.policy import with_policy

    check_output(out, data, model_file, codes)
    table_ending(out)
    model, threads = load_model(model_file), source.threads
    model = with_policy(model, review_below, codes and read_codes(codes))
    opened = source.open(data, model)
    table = opened.table
    most_rows = _VALUES_AT_ONCE // (len(model.task.classes) + 6 * reasons)
    flags: Counter[str | None] = Counter()

    def decide(part: Part) -> tuple["Batch", list[Column]]:
        return part[0], score_columns(model, part[1], reasons, threads)

    def batches() -> Iterator[list[Column]]:
        parts = _at_most(most_rows, opened.batches())
        for batch, added in map_pipelined(decide, parts) if threads != 1 else map(decide, parts):
            flags.update(added[2].values)
            names = unused_names([column.name for column in added], table.columns)
            kept = [
                Column(n, "", c, True) for n, c in zip(table.columns, batch.columns, strict=True)
            ]
            yield kept + [column._replace(name=n) for n, column in zip(names, added, strict=True)]
            advance(len(added[0].values))

    with progress("Predicted", out is None) as advance:
        write_table(batches(), out)
    for flag, count in flags.items():
        if flag == NO_TEXT:
            say(f"No prediction for {format_count(count, 'row')} without text.")
        elif flag:
            say(f"Flagged {format_count(count, 'row')} for review: {flag}.")


def _at_most(rows: int, parts: Iterator[Part]) -> Iterator[Part]:
    for batch, texts in parts:
        for start in range(0, len(texts) or 1, rows):
            some = slice(start, min(start + rows, len(texts)))
            yield batch._replace(columns=[c[some] for c in batch.columns]), texts.part(some)
