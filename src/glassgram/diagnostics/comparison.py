"""Two models side by side, as before and after a fix."""

import numpy as np
import pandas as pd

from glassgram.diagnostics import edits
from glassgram.errors import GlassgramError
from glassgram.model.model import Model
from glassgram.text.ignored import PATTERN_PREFIX
from glassgram.text.texts import Texts
from glassgram.training.examples import Examples


def before_and_after(
    model: Model, other: Model, texts: Texts, examples: Examples | None, threads: int = 1
) -> pd.DataFrame:
    """Columns measure, before and after, all shares: accuracy and macro-F1 if there are labels,
    predictions changed, and the flips from appending each phrase that only `other` ignores."""
    tasks = [(m.task.classes.tolist(), m.task.multilabel) for m in (model, other)]
    if tasks[0] != tasks[1]:
        raise GlassgramError("The two models have different classes. Compare two of one task.")
    if not len(texts):
        raise GlassgramError("There are no texts to compare the models on. Give at least one.")
    models = model, other
    scores = [m.scores(texts, threads) for m in models]
    decisions = [m.task.decide(s) for m, s in zip(models, scores, strict=True)]
    rows: list[tuple[object, ...]] = []
    if examples is not None:
        before, after = (
            Examples(m.task, examples.labels, examples.weights).figures(s)
            for m, s in zip(models, scores, strict=True)
        )
        rows.append(("accuracy", before["accuracy"], after["accuracy"]))
        rows.append(("macro-F1", before["macro_f1"], after["macro_f1"]))
    rows.append(("predictions changed", 0.0, edits.share(edits.flipped(*decisions))))
    chosen = edits.some(texts, np.arange(len(texts)), seed=0, times=2)
    probe = texts.take(chosen)
    for entry in other.encoder.ignored.entries:
        if entry not in model.encoder.ignored.entries and not entry.startswith(PATTERN_PREFIX):
            longer = edits.appended(probe, entry)
            flips = (
                edits.share(edits.flipped(was[chosen], edits.decided(m, longer, threads)))
                for m, was in zip(models, decisions, strict=True)
            )
            rows.append((f"flips when “{entry}” is appended", *flips))
    return pd.DataFrame(rows, columns=["measure", "before", "after"])
