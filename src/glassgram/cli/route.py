"""`glassgram route`."""

import math
from typing import Annotated

from typer import Option

from glassgram.cli.console import show, show_table
from glassgram.cli.options import (
    Data,
    Encoding,
    Format,
    Jobs,
    LabelColumn,
    ModelFile,
    Sheet,
    TextColumn,
    labelled_for,
    open_data,
)

_ROWS_SHOWN = 10


def route(
    model_file: ModelFile,
    data: Data,
    accuracy: Annotated[float, Option(help="The accuracy that unreviewed rows must have.")] = 0.95,
    text: TextColumn = None,
    label: LabelColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    format: Format = None,
    n_jobs: Jobs = -1,
) -> None:
    """Find the confidence threshold for a target accuracy, on rows the model has not seen."""

    from glassgram.diagnostics.routing import routing
    from glassgram.model.storage import load_model
    from glassgram.runtime.threads import thread_count
    from glassgram.training.examples import Examples

    model = load_model(model_file)
    rows, codes = labelled_for(model, *open_data(data, text, model, encoding, sheet, format), label)
    scores = model.scores(rows.texts, thread_count(n_jobs))
    found = routing(scores, Examples.unweighted(model.task, codes), accuracy)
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
