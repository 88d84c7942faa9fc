"""`glassgram explain`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glassgram.cli.console import progress, show
from glassgram.cli.options import ModelFile, TextSource
from glassgram.errors import GlassgramError, check_choice

if TYPE_CHECKING:
    from glassgram.data.texts import Texts
    from glassgram.explain.attributions import Attributions
    from glassgram.model.model import Model

# The input row of each explanation, and the explanations by each method.
Block = tuple[list[int], list["Attributions"]]


def explain(
    source: TextSource,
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
        str | None, Option(metavar="LABEL", help="The class to explain. [default: as predicted]")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="LABEL", help="Explain the target's lead over this class.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A .html or .jsonl file. [default: the terminal]")
    ] = None,
    reasons: Annotated[int, Option(metavar="K", min=1, help="Reasons a document in .jsonl.")] = 5,
) -> None:
    """Show which phrases decided each document's score."""
    from glassgram.data.texts import as_texts
    from glassgram.explain.rules import METHODS
    from glassgram.files.writing import check_output
    from glassgram.model.storage import load_model

    if (data is None) == (not say):
        raise GlassgramError("Give either a file of texts or --say TEXT.")
    if out is not None and out.suffix.lower() not in (".html", ".htm", ".jsonl"):
        raise GlassgramError(f"--out must end in .html or .jsonl, but it is {out}.")
    check_output(out, data, model_file)
    model, threads = load_model(model_file), source.threads
    if data is None:
        batches = iter([as_texts(say)])
    else:
        batches = (texts for _, texts in source.open(data, model).batches())

    def parts() -> Iterator["Texts"]:
        for texts in batches:
            for block in texts.blocks():
                yield texts.part(block)
                advance(block.stop - block.start)

    methods = [check_choice("method", name, METHODS) for name in method or ["phrases"]]
    blocks = _explain_blocks(model, parts(), methods, target, against, threads)
    with progress("Explained", out is None) as advance:
        if out is not None and out.suffix.lower() == ".jsonl":
            _write(_json_lines(blocks, reasons), out)
        else:
            _write_highlights(blocks, methods, out)


def _explain_blocks(
    model: "Model",
    parts: Iterable["Texts"],
    methods: list[str],
    target: str | None,
    against: str | None,
    threads: int,
) -> Iterator[Block]:
    from glassgram.explain.attributions import explain as explain_texts
    from glassgram.explain.attributions import explain_predicted

    classes, done = {str(label): label for label in model.task.classes.tolist()}, 0
    wanted, rival = (None if n is None else classes.get(n, n) for n in (target, against))
    for part in parts:
        if target is None:
            found = [
                explain_predicted(model, part, m, rival, threads, at_least_one=True)
                for m in methods
            ]
            rows, explained = found[0][0].tolist(), [attributions for _, attributions in found]
        else:
            rows = list(range(len(part)))
            explained = [explain_texts(model, part, m, wanted, rival, threads) for m in methods]
        yield [done + row for row in rows], explained
        done += len(part)


def _write_highlights(blocks: Iterable[Block], methods: list[str], out: Path | None) -> None:
    """Highlighted text, as a page or on standard output."""
    from glassgram.display.highlight import highlight_rows
    from glassgram.display.html import page
    from glassgram.display.terminal import render_terminal

    rows = (row for numbers, block in blocks for row in highlight_rows(block, numbers))
    if out is not None:
        _write(page(rows, methods, "Explanations"), out)
        return
    for row in rows:
        show(*(item for one in row for item in (render_terminal(one), "")))


def _json_lines(blocks: Iterable[Block], n_reasons: int) -> Iterator[str]:
    from glassgram.display.records import json_records
    from glassgram.files.cells import to_json

    for documents, explanations in blocks:
        for row in zip(
            *(json_records(ex, n_reasons, documents) for ex in explanations), strict=True
        ):
            yield from (to_json(record) + "\n" for record in row)


def _write(pieces: Iterable[str], out: Path) -> None:
    from glassgram.files.cells import utf8
    from glassgram.runtime.atomic import atomic_write

    with atomic_write(out) as stream:
        stream.writelines(map(utf8, pieces))
