"""`glassgram route`."""

import math
from typing import Annotated

from typer import Option

from glassgram.cli.console import show, show_table
from glassgram.cli.options import Data, LabelledSource, ModelFile

_ROWS_SHOWN = 10


def route(
    source: LabelledSource,
    model_file: ModelFile,
    data: Data,
    accuracy: Annotated[float, Option(help="The accuracy that unreviewed rows must have.")] = 0.95,
) -> None:
    """Find the confidence threshold for a target accuracy, on rows the model has not seen."""

    from glassgram.diagnostics.routing import route as find_route
    from glassgram.model.storage import load_model

    model = load_model(model_file)
    rows = source.read(data, model)
    labels = model.task.encode(rows.labels, len(rows.labels))
    found = find_route(model, rows.texts, labels, accuracy, source.threads)
    curve = found.curve[:: -math.ceil(len(found.curve) / _ROWS_SHOWN)][::-1]
    cells = [(f"{t:.3f}", f"{c:.1%}", f"{a:.1%}") for t, c, a in curve.to_numpy()]
    show_table(["threshold", "coverage", "accuracy"], cells)
    if not found.documents:
        show(f"No threshold reaches {accuracy:.1%} on these rows. Every row needs review.")
        return
    show(
        f"{found.coverage:.1%} of these rows can go without review, at {found.accuracy:.1%} "
        f"accuracy. To flag the rest, give predict --review-below {found.threshold}"
    )
