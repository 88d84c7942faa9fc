"""`glassgram explain`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glassgram.cli.console import show
from glassgram.cli.options import Jobs, ModelFile, TextColumn, column_name
from glassgram.errors import GlassgramError

if TYPE_CHECKING:
    from glassgram.explain.explanations import Explanations


def explain(
    model_file: ModelFile,
    data: Annotated[Path | None, Argument(metavar="[DATA]", help="A table of texts.")] = None,
    say: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Explain this text; may be repeated.")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            help="phrases (default), lrp, shap or sensitivity; repeat to see them side by side."
        ),
    ] = None,
    target: Annotated[
        str | None, Option(metavar="LABEL", help="The class to explain. [default: the top one]")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="LABEL", help="Explain the target's lead over this class.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A .html or .jsonl file. [default: the terminal]")
    ] = None,
    reasons: Annotated[int, Option(metavar="K", min=1, help="Reasons a document in .jsonl.")] = 5,
    text: TextColumn = None,
    n_jobs: Jobs = -1,
) -> None:
    """Show which phrases decided each document's score."""
    from glassgram.explain import methods
    from glassgram.files.reading import open_table
    from glassgram.files.writing import check_output
    from glassgram.model.storage import load_model
    from glassgram.runtime.threads import thread_count
    from glassgram.text.texts import as_texts

    if (data is None) == (not say):
        raise GlassgramError("Give either a file of texts or --say TEXT.")
    if out is not None and out.suffix.lower() not in (".html", ".htm", ".jsonl"):
        raise GlassgramError(f"--out must end in .html or .jsonl, but it is {out}.")
    check_output(out, data, model_file)
    model, threads = load_model(model_file), thread_count(n_jobs)
    if data is None:
        batches = iter([as_texts(say)])
    else:
        table = open_table(data)
        text_at = table.find(column_name(text, "text", model, table.columns), "--text")
        batches = (batch.texts(text_at) for batch in table.batches)
    classes = {str(label): label for label in model.task.classes.tolist()}
    wanted, rival = (
        None if name is None else classes.get(name, name) for name in (target, against)
    )
    explained = (
        [
            methods.explain(model, texts.part(block), m, wanted, rival, threads)
            for m in method or ["phrases"]
        ]
        for texts in batches
        for block in texts.blocks()
    )
    if out is None:
        for explanations in explained:
            show(
                *(
                    item
                    for row in zip(*explanations, strict=True)
                    for one in row
                    for item in (one, "")
                )
            )
    else:
        write_explanations(explained, out, reasons)


def write_explanations(
    explained: Iterable[list["Explanations"]], out: Path, n_reasons: int = 5
) -> None:
    from glassgram.explain.explanations import SideBySide
    from glassgram.explain.html import page
    from glassgram.runtime.atomic import whole_file

    if out.suffix.lower() == ".jsonl":
        pieces = _json_lines(explained, n_reasons)
    else:
        pieces = page(
            (row for block in explained for row in SideBySide(*block).rows()), "Explanations"
        )
    with whole_file(out) as stream:
        # A lone surrogate becomes \ud800, which is also how JSON spells it.
        stream.writelines(piece.encode("utf-8", "backslashreplace") for piece in pieces)


def _json_lines(explained: Iterable[list["Explanations"]], n_reasons: int) -> Iterator[str]:
    from glassgram.explain.records import records

    done = 0
    for explanations in explained:
        for row in zip(*(records(ex, n_reasons, done) for ex in explanations), strict=True):
            yield from (json.dumps(record, ensure_ascii=False) + "\n" for record in row)
        done += len(explanations[0])
