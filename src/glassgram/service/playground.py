"""The page on which a person types a text and sees it explained."""

from typing import Any

import numpy as np
from msgspec import Struct

from glassgram.data.texts import Texts
from glassgram.display.highlight import highlight
from glassgram.display.html import fragment, read_asset, script_hash, templates
from glassgram.errors import GlassgramError, check_count
from glassgram.explain.attributions import explain
from glassgram.model.model import Model
from glassgram.scoring.decisions import review_flags
from glassgram.service.schemas import Text
from glassgram.text.printable import one_line

_MOST_BYTES = 100_000


class ExplainRequest(Struct, forbid_unknown_fields=True):
    text: Text
    target: int | None = None  # A position among the classes. None for the prediction.


def render_page(model: Model) -> str:
    script = read_asset("service/templates/playground.js")
    return (
        templates()
        .get_template("service/templates/playground.html")
        .render(
            fields=model.fields,
            classes=[one_line(label) for label in model.task.classes.tolist()],
            script=script,
            script_hash=script_hash(script),
        )
    )


def explain_text(model: Model, document: Texts, target: int | None) -> dict[str, Any]:
    """The highlighted text as escaped HTML, and every class's score."""
    if len(document.data) > _MOST_BYTES:
        raise GlassgramError(f"This page shows texts of up to {_MOST_BYTES:,} bytes.")
    task, scores = model.task, model.scores(document, 1)
    code = task.top(scores)[0] if target is None else target
    code = check_count("target", code, least=0, most=len(task.classes) - 1)
    explained = explain(model, document, target=task.classes.tolist()[code])
    return {
        "html": fragment([[highlight(explained)]], ["phrases"]),
        "target": code,
        "scores": np.ravel(task.class_scores(scores)).tolist(),
        "review": review_flags(model, document, 1)[0],
    }
