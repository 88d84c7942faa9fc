"""The text that a filter chose in a document."""

from typing import NamedTuple

import numpy as np

from glassgram.model.model import Model, Reading
from glassgram.text.texts import Texts


class Window(NamedTuple):
    text: str
    slot_scores: tuple[float, ...]


def winning_windows(
    model: Model, texts: Texts, documents: np.ndarray, filters: np.ndarray
) -> list[Window | None]:
    """The window that `filters[i]` chose in `documents[i]`; None where the filter is silent."""
    distinct, positions = np.unique(documents, return_inverse=True)
    chosen = texts.take(distinct)

    def look(reading: Reading) -> dict[int, Window]:
        (rows, offsets), tokens, block = reading.corpus, reading.tokens, reading.block
        table, found = model.bank.table(rows), {}
        for i in np.flatnonzero((positions >= block.start) & (positions < block.stop)):
            document, j = positions[i] - block.start, filters[i]
            if reading.activations[document, j] > 0:
                slots = model.bank.layout.slots(j)
                at = offsets[document] + reading.pooled.windows[document, j] + np.arange(len(slots))
                real = (at >= offsets[document]) & (at < offsets[document + 1])
                scores, at, base = np.zeros(len(slots)), at[real], chosen.offsets[positions[i]]
                scores[real] = table[rows[at], slots[real]]
                text = chosen.decode(base + tokens.starts[at[0]], base + tokens.ends[at[-1]])
                found[int(i)] = Window(text, tuple(scores.tolist()))
        return found

    windows = {i: window for part in model.read(chosen, look, 1) for i, window in part.items()}
    return [windows.get(i) for i in range(len(documents))]
