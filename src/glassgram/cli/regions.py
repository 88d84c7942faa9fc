"""`glassgram regions`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from glassgram.cli.console import counted, say, show, show_table
from glassgram.cli.options import (
    Data,
    Encoding,
    Format,
    Jobs,
    LabelColumn,
    ModelFile,
    Sheet,
    TextColumn,
    column_name,
    labelled_for,
    open_data,
)
from glassgram.errors import GlassgramError

if TYPE_CHECKING:
    import numpy as np

    from glassgram.files.table import Table
    from glassgram.model.model import Model
    from glassgram.regions.unwrapping import Regions
    from glassgram.text.texts import Texts

_HEADINGS = {
    "response_mean": "label\nmean",
    "response_std": "label\nstd",
    "majority_class": "majority\nclass",
    "majority_share": "its\nshare",
    "local_auc": "local\nAUC",
    "global_auc": "all\nAUC",
    "local_accuracy": "local\nacc.",
    "global_accuracy": "all\nacc.",
    "local_f1": "local\nF1",
    "global_f1": "all\nF1",
}


def regions(
    model_file: ModelFile,
    data: Data,
    merge: Annotated[bool, Option("--merge", help="Merge the regions into a few.")] = False,
    out: Annotated[Path | None, Option(metavar="MODEL", help="The merged model to write.")] = None,
    n_regions: Annotated[
        int | None, Option(metavar="K", min=1, help="Merge to at most K. [default: chosen]")
    ] = None,
    flatten: Annotated[
        bool, Option("--flatten", help="Turn the merged model into a small network.")
    ] = False,
    text: TextColumn = None,
    label: LabelColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    format: Format = None,
    top: Annotated[int, Option(metavar="N", min=1, help="Show the N largest regions.")] = 10,
    seed: Annotated[int, Option("--seed", "--random-state", min=0, help="The seed.")] = 0,
    n_jobs: Jobs = -1,
) -> None:
    """List the linear regions of a model's head, and merge them."""
    from glassgram.files.writing import check_output
    from glassgram.model.storage import load_model, save_model
    from glassgram.regions.unwrapping import unwrap
    from glassgram.runtime.threads import thread_count

    if merge and out is None:
        raise GlassgramError("--merge makes a new model. Name its file with --out MODEL.")
    if not merge and (out or n_regions or flatten):
        raise GlassgramError("--out, --n-regions and --flatten are for merging. Add --merge.")
    check_output(out, data, model_file)
    model, threads = load_model(model_file), thread_count(n_jobs)
    table, text_at = open_data(data, text, model, encoding, sheet, format)
    texts, labels = _documents(model, table, text_at, label, needs_labels=merge)
    show_regions(unwrap(model, texts, labels, threads), top)
    if out is not None and labels is not None:
        model = _merged(model, texts, labels, n_regions, flatten, seed, threads)
        save_model(model, out)
        show_regions(unwrap(model, texts, labels, threads), top)
        show(f"Saved {out}")


def show_regions(found: "Regions", top: int = 10) -> None:
    """Print the `top` largest rows of the region table."""
    import pandas as pd
    from rich import box
    from rich.table import Table

    from glassgram.text.printable import one_line

    def cell(name: str, value: Any) -> str:
        if name in ("region", "majority_class"):
            return one_line(value, 60)
        return "-" if pd.isna(value) else format(value, "," if name == "count" else ".3f")

    rows = found.table.head(top)
    table = Table(box=box.SIMPLE_HEAD, padding=0)
    for name in rows:
        # Only the class may wrap, so that a narrow terminal never cuts a figure.
        words = name == "majority_class"
        side: Any = "left" if words or name == "region" else "right"
        table.add_column(
            _HEADINGS.get(name, name), justify=side, no_wrap=not words, overflow="fold"
        )
    for row in rows.to_dict("records"):
        table.add_row(*(cell(name, value) for name, value in row.items()))
    show(f"{counted(len(found), 'region')} in {counted(len(found.texts), 'document')}.", table)
    if len(found) > top:
        rest = counted(int(found.counts[top:].sum()), "document")
        show(f"Not shown: {counted(len(found) - top, 'smaller region')} with {rest}.")
    if found.labels is not None:
        show("Each region's linear model is judged on its own documents (local) and on all.")


def _documents(
    model: "Model", table: "Table", text_at: int, label: str | None, needs_labels: bool
) -> tuple["Texts", "np.ndarray | None"]:
    from glassgram.files.table import matching
    from glassgram.text.texts import Texts

    label_name = column_name(label, "label", model, table.columns)
    if not (needs_labels or label or matching(table.columns, label_name)):
        say(f"There is no column {label_name!r}, so only counts are shown. --label names another.")
        return Texts.of(one for batch in table.batches for one in batch.texts(text_at)), None
    rows, codes = labelled_for(model, table, text_at, label)
    return rows.texts, codes


def _merged(
    model: "Model", texts: "Texts", labels: "np.ndarray",
    n_regions: int | None, flat: bool, seed: int, threads: int,
) -> "Model":  # fmt: skip

    from glassgram.regions.flattening import flatten
    from glassgram.regions.merging import merge
    from glassgram.training.examples import Examples

    examples = Examples.unweighted(model.task, labels)
    model = merge(model, texts, examples, n_regions, seed, threads)
    summary = model.record["merged"]
    rows = [
        ("network", f"{summary['regions_before']:,}", f"{summary['accuracy_before']:.1%}", ""),
        _step("merged", summary),
    ]
    if flat:
        model = flatten(model, texts, examples, seed, threads)
        rows.append(_step("flattened", model.record["flattened"]))
    show_table(["model", "regions", "accuracy", "agreement with the row above"], rows)
    show("Accuracy is on these documents; expect less on new text if they were trained on.", "")
    return model


def _step(name: str, summary: Mapping[str, float]) -> tuple[str, str, str, str]:
    shares = f"{summary['accuracy']:.1%}", f"{summary['agreement']:.1%}"
    return name, f"{summary['regions']:,}", *shares
