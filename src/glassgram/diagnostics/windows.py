"""A filter's winning window in a document, as text."""

from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.model.model import ForwardPass, Model


class Window(NamedTuple):
    text: str
    slot_scores: tuple[float, ...]


def winning_windows(
    model: Model, texts: Texts, documents: np.ndarray, filters: np.ndarray
) -> list[Window | None]:
    """The window that `filters[i]` chose in `documents[i]`; None where the filter is silent."""
    distinct, positions = np.unique(documents, return_inverse=True)
    chosen = texts.take(distinct)

    def look(forward: ForwardPass) -> dict[int, Window]:
        block, slots, found = forward.block, list(forward.slot_positions()), {}
        for i in np.flatnonzero((positions >= block.start) & (positions < block.stop)):
            document, j = positions[i] - block.start, filters[i]
            if forward.activations[document, j] > 0:
                at = np.array([slot[document, j] for slot in slots])
                real = at[at >= 0]
                (text,) = forward.tokens.quote(chosen.part(block), real[:1], real[-1:])
                found[int(i)] = Window(text, tuple(forward.slot_scores(j, at).tolist()))
        return found

    windows = {i: window for part in model.map(chosen, look, 1) for i, window in part.items()}
    return [windows.get(i) for i in range(len(documents))]
