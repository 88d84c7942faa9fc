"""`glassgram route`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from glassgram.cli.console import show, show_table
from glassgram.cli.options import Data, LabelledSource, ModelFile
from glassgram.errors import GlassgramError, format_values

if TYPE_CHECKING:
    from glassgram.diagnostics.routing import Routing

_ROWS_SHOWN = 10


def route(
    source: LabelledSource,
    model_file: ModelFile,
    data: Data,
    accuracy: Annotated[float, Option(help="The accuracy that unreviewed rows must have.")] = 0.95,
    confidence: Annotated[
        float, Option(help="The chance that this holds on new rows; 0 to meet it only on these.")
    ] = 0.9,
    by_class: Annotated[
        bool, Option("--by-class", help="Find a threshold for each predicted class.")
    ] = False,
    codes: Annotated[
        Path | None, Option(metavar="FILE", help="A table of phrase and code, for the policy.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="MODEL", help="Write the model with this policy.")
    ] = None,
) -> None:
    """Find the confidence threshold for a target accuracy, on rows the model has not seen."""
    from glassgram.diagnostics.routing import route as find_route
    from glassgram.files.codes import read_codes
    from glassgram.files.writing import check_output
    from glassgram.model.storage import load_model, save_model
    from glassgram.scoring.policy import with_policy

    if codes and not out:
        raise GlassgramError("--codes goes into a model's policy. Name its file with --out MODEL.")
    check_output(out, data, model_file, codes)
    model, book = load_model(model_file), codes and read_codes(codes)
    texts, labels = source.read_encoded(data, model)
    assert labels is not None
    found = find_route(model, texts, labels, accuracy, confidence, by_class, source.threads)
    _show_tables(found)
    sure = f" with {confidence:.0%} confidence" if confidence else ""
    if not found.documents:
        show(f"No threshold reaches {accuracy:.1%}{sure}. Every row needs review.")
    else:
        show(f"Chosen so that unreviewed rows reach {accuracy:.1%}{sure}.")
        if found.never_passed:
            show(f"No row passes as {format_values(found.never_passed)}.")
        flag = "" if by_class else f", or give predict --review-below {found.threshold}"
        show(
            f"{found.coverage:.1%} of these rows can go without review, at {found.accuracy:.1%} "
            "accuracy." + ("" if out else f" To flag the rest, add --out MODEL{flag}")
        )
    if out:
        save_model(with_policy(model, found.threshold, book), out)
        show(f"Saved {out}")


def _show_tables(found: "Routing") -> None:
    def share(value: float) -> str:
        return "-" if math.isnan(value) else f"{value:.1%}"

    curve = found.curve[:: -math.ceil(len(found.curve) / _ROWS_SHOWN)][::-1]
    show_table(list(curve), [(f"{t:.3f}", share(c), share(a)) for t, c, a in curve.to_numpy()])
    rows = [
        (r.label, f"{r.threshold:.3f}", f"{r.predicted:,}", f"{r.passed:,}", *map(share, r[5:7]))
        for r in found.classes.itertuples()
    ]
    show_table(["class", *found.classes.columns[1:6]], rows)
