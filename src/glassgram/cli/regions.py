"""`glassgram regions`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from glassgram.cli.console import show, show_table
from glassgram.cli.options import Data, LabelledSource, ModelFile
from glassgram.errors import GlassgramError
from glassgram.text.printable import format_count, one_line

if TYPE_CHECKING:
    import numpy as np

    from glassgram.data.texts import Texts
    from glassgram.model.model import Model
    from glassgram.regions.unwrapping import Regions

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
    source: LabelledSource,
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
    top: Annotated[int, Option(metavar="N", min=1, help="Show the N largest regions.")] = 10,
    seed: Annotated[int, Option("--seed", "--random-state", min=0, help="The seed.")] = 0,
) -> None:
    """List the linear regions of a model's head, and merge them."""
    from glassgram.files.writing import check_output
    from glassgram.model.storage import load_model, save_model
    from glassgram.regions.unwrapping import unwrap

    if merge and out is None:
        raise GlassgramError("--merge makes a new model. Name its file with --out MODEL.")
    if not merge and (out or n_regions or flatten):
        raise GlassgramError("--out, --n-regions and --flatten are for merging. Add --merge.")
    check_output(out, data, model_file)
    model, threads = load_model(model_file), source.threads
    texts, labels = source.read_encoded(data, model, None if merge else "only counts are shown")
    show_regions(unwrap(model, texts, labels, threads), top)
    if out is not None and labels is not None:
        model = _merge(model, texts, labels, n_regions, flatten, seed, threads)
        save_model(model, out)
        show_regions(unwrap(model, texts, labels, threads), top)
        show(f"Saved {out}")


def show_regions(found: "Regions", top: int = 10) -> None:
    """Print the `top` largest rows of the region table."""
    import pandas as pd
    from rich.table import Column

    def cell(name: str, value: Any) -> str:
        if name in ("region", "majority_class"):
            return one_line(value, 60)
        return "-" if pd.isna(value) else format(value, "," if name == "count" else ".3f")

    def column(name: str) -> Column:
        # Only the class may wrap, so that a narrow terminal never cuts a figure.
        words = name == "majority_class"
        side: Any = "left" if words or name == "region" else "right"
        return Column(_HEADINGS.get(name, name), justify=side, no_wrap=not words, overflow="fold")

    rows = found.table.head(top)
    show(f"{format_count(len(found), 'region')} in {format_count(len(found.texts), 'document')}.")
    cells = ([cell(*item) for item in row.items()] for row in rows.to_dict("records"))
    show_table([column(name) for name in rows], cells, padding=0)
    if len(found) > top:
        rest = format_count(int(found.counts[top:].sum()), "document")
        show(f"Not shown: {format_count(len(found) - top, 'smaller region')} with {rest}.")
    if found.labels is not None:
        show("Each region's linear model is judged on its own documents (local) and on all.")


def _merge(
    model: "Model", texts: "Texts", labels: "np.ndarray",
    n_regions: int | None, flat: bool, seed: int, threads: int,
) -> "Model":  # fmt: skip

    from glassgram.model.metadata import decode_parameters
    from glassgram.regions.flattening import flatten
    from glassgram.regions.merging import merge

    examples = model.task.weigh(
        labels, decode_parameters(model.metadata.parameters).get("class_weight")
    )
    model = merge(model, texts, examples, n_regions, seed, threads)
    steps = {"merged": model.metadata.merged}
    if flat:
        model = flatten(model, texts, examples, seed, threads)
        steps["flattened"] = model.metadata.flattened
    rows: list[tuple[str, ...]] = []
    for name, step in steps.items():
        assert step
        if not rows:
            rows.append(("network", f"{step.regions_before:,}", f"{step.accuracy_before:.1%}", ""))
        rows.append((name, f"{step.regions:,}", f"{step.accuracy:.1%}", f"{step.agreement:.1%}"))
    show_table(["model", "regions", "accuracy", "agreement with the row above"], rows)
    show("Accuracy is on these documents; expect less on new text if they were trained on.", "")
    return model
