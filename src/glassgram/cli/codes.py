"""`glassgram codes`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from glassgram.cli.console import show, show_table
from glassgram.cli.options import Data, ModelFile, TextSource
from glassgram.errors import GlassgramError


def codes(
    source: TextSource,
    model_file: ModelFile,
    data: Data,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .csv, .tsv, .jsonl, .parquet or .xlsx file for the list."),
    ] = None,
    n: Annotated[
        int | None,
        Option("--n", metavar="N", min=1, help="Codes to draft. [default: 40, or one a class]"),
    ] = None,
    given: Annotated[
        Path | None,
        Option("--codes", metavar="FILE", help="Your list: show the largest reasons it misses."),
    ] = None,
) -> None:
    """Draft a list of reason codes from the model's reasons, for a person to edit."""
    from glassgram.diagnostics.code_drafts import draft_codes, explain_sample, measure_coverage
    from glassgram.explain.code_book import CodeBook
    from glassgram.files.codes import read_codes
    from glassgram.files.writing import check_output, table_ending, write_table
    from glassgram.model.storage import load_model
    from glassgram.scoring.columns import Column
    from glassgram.text.printable import format_count

    check_output(out, data, model_file, given)
    table_ending(out)
    model, book = load_model(model_file), None if given is None else read_codes(given)
    explained = explain_sample(model, source.open(data, model).read_all(), source.threads)
    draft = draft_codes(explained, n, book)
    if not len(explained) or (draft.empty and book is None):
        raise GlassgramError(f"No text in {data} has a reason to make a code from. Check --text.")
    coded, unmapped = measure_coverage(explained, book or CodeBook.of(draft))
    if out is not None:
        write_table(iter([[Column(name, "", draft[name].tolist()) for name in draft]]), out)
    if len(draft):
        show("The largest reasons that it misses:" if book else "A first list of codes:")
        show_table(list(draft), draft.itertuples(index=False))
    show(
        f"{given or 'This list'} gives a code to {coded:.1%} of "
        f"{format_count(len(explained), 'prediction')}, and leaves {unmapped:.0%} of their "
        "reasons' contribution unmapped."
    )
    if out is not None:
        advice = "Copy the rows that you want to your list" if book else "Edit it"
        show(f"Saved {out}. {advice}, then give that to predict --codes.")
