"""Leaving a model's training rows out of an evaluation, which they would flatter."""

import warnings

import numpy as np

from glassgram.data.splitting import MIN_HELD_OUT
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, TrainingRowsWarning
from glassgram.model.model import Model


def unseen_rows(texts: Texts, threads: int, *models: Model) -> np.ndarray:
    """The positions of the documents that none of the models was trained on. It warns of the
    others, and refuses if those are most of the rows and leave too few."""
    flags = [model.trained_on(texts, threads) for model in models]
    if any(seen is None for seen in flags):
        _warn(
            "This model was imported or saved by glassgram 0.1.0, so it cannot recognise its "
            "training rows. The figures hold only if none of those is here."
        )
    known = [seen for seen in flags if seen is not None]
    rows = np.flatnonzero(~np.any([np.zeros(len(texts), bool), *known], axis=0))
    if left_out := len(texts) - len(rows):
        found = f"{left_out:,} of these {len(texts):,} rows"
        if len(rows) < min(MIN_HELD_OUT, left_out):
            raise GlassgramError(
                f"The model was trained on {found}, which would flatter it, and too few others "
                "remain. Give rows that it has not seen."
            )
        _warn(f"Left out {found}, because the model was trained on them.")
    return rows


def _warn(message: str) -> None:
    warnings.warn(message, TrainingRowsWarning, stacklevel=5)
