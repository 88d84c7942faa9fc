"""A training step's documents, renumbered over the few words that they use."""

from typing import NamedTuple

import numpy as np

from glassgram.runtime.jit import kernel
from glassgram.text.encoder import Corpus


class Batch(NamedTuple):
    words: np.ndarray  # The distinct rows of the word vectors, ascending from row 0.
    corpus: Corpus  # Its rows are positions in `words`.


def make_batch(
    corpus: Corpus, documents: np.ndarray, n_rows: int, dropout: float, rng: np.random.Generator
) -> Batch:
    """A `dropout` share of the tokens become unknown, keeping their positions."""
    each, edges = corpus.cells_each, corpus.by_cell().offsets
    cells = (documents[:, None] * each + np.arange(each)).ravel()
    offsets = np.zeros(len(cells) + 1, np.int64)
    np.cumsum(edges[cells + 1] - edges[cells], out=offsets[1:])
    kept = rng.random(offsets[-1], np.float32) >= dropout
    rows, words = np.empty(offsets[-1], np.int32), np.empty(n_rows + 1, np.int64)
    count = _renumber(*corpus[:2], documents, kept, np.zeros(n_rows, np.int32), rows, words)
    own = Corpus(rows, offsets[::each].copy(), cells=offsets if each > 1 else None)
    return Batch(words[:count], own)


@kernel
def _renumber(
    all_rows: np.ndarray, all_offsets: np.ndarray, documents: np.ndarray, kept: np.ndarray,
    numbers: np.ndarray, rows: np.ndarray, words: np.ndarray,
) -> int:  # fmt: skip
    at = 0
    for document in documents:
        for token in range(all_offsets[document], all_offsets[document + 1]):
            rows[at] = all_rows[token] * kept[at]
            numbers[rows[at]] = 1
            at += 1
    numbers[0] = 1
    count = 0
    for row in range(len(numbers)):
        used = numbers[row]
        words[count], numbers[row] = row, count
        count += used
    for token in range(len(rows)):
        rows[token] = numbers[rows[token]]
    return count
