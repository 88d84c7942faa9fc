"""Two models side by side, as before and after a fix."""

import numpy as np
import pandas as pd

from glassgram.data.sampling import sample_documents
from glassgram.data.texts import Texts
from glassgram.diagnostics.perturbations import PROBE_DOCUMENTS, append_phrase
from glassgram.errors import GlassgramError
from glassgram.model.model import Model
from glassgram.model.unseen import unseen_rows
from glassgram.text.patterns import PATTERN_PREFIX


def compare_models(
    model: Model, other: Model, texts: Texts, labels: np.ndarray | None, threads: int = 1
) -> pd.DataFrame:
    """Columns measure, before and after, all shares: accuracy and macro-F1 if there are labels,
    predictions changed, and the flips from appending each phrase that only `other` ignores."""
    if not model.task.matches(other.task):
        raise GlassgramError("The two models have different classes. Compare two of one task.")
    if not len(texts):
        raise GlassgramError("There are no texts to compare the models on. Give at least one.")
    given, unseen = len(texts), unseen_rows(texts, threads, model, other)
    if len(unseen) < given:
        texts, labels = texts.take(unseen), None if labels is None else labels[unseen]
    both = [(m, m.scores(texts, threads)) for m in (model, other)]
    rows: list[tuple[object, ...]] = []
    if labels is not None:
        rows.append(("accuracy", *(m.task.accuracy(scores, labels) for m, scores in both)))
        rows.append(("macro-F1", *(m.task.f1(scores, labels, "macro") for m, scores in both)))
    same = model.task.agree(*(m.task.decide(scores) for m, scores in both))
    rows.append(("predictions changed", 0.0, np.mean(~same)))
    chosen = sample_documents(texts, 2 * PROBE_DOCUMENTS, seed=0)
    for entry in other.encoder.ignored.entries:
        if entry not in model.encoder.ignored.entries and not entry.startswith(PATTERN_PREFIX):
            longer = append_phrase(texts.take(chosen), entry)
            flips = (
                np.mean(~m.task.correct(s[chosen], m.decide(longer, threads))) for m, s in both
            )
            rows.append((f"flips when “{entry}” is appended", *flips))
    table = pd.DataFrame(rows, columns=["measure", "before", "after"])
    table.attrs["left_out"] = given - len(unseen)
    return table
