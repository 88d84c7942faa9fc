"""The order in which deleting words lowers a score fastest.

Any ranking made once overlooks that a deleted word's runner-up takes its place. This one looks
again after each deletion.
"""

import numpy as np

from glassgram.explain.leave_one_out import effects_in
from glassgram.explain.rules import split
from glassgram.explain.scatter import words_of
from glassgram.explain.spans import Words, joined
from glassgram.model.model import Model, Reading
from glassgram.text.texts import Texts


def promise(effects: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """How much deleting each word would help. A word that stands twice has no effect until its twin
    is gone, so its share counts too."""
    return effects + shares / 2


def deletion_order(model: Model, texts: Texts, direction: np.ndarray, threads: int) -> Words:
    """Each token's value is its rank within its document, from 0. The first eight are taken one at
    a time, and later ones in growing groups."""

    def rank(reading: Reading) -> Words:
        mix, offsets = direction[reading.block], reading.corpus.offsets
        documents = np.repeat(np.arange(len(mix)), np.diff(offsets))
        places = np.arange(len(documents)) - offsets[documents]
        ranks, done = np.full(len(documents), -1), 0
        while (ranks < 0).any():
            corpus = reading.corpus._replace(rows=reading.corpus.rows * (ranks < 0))
            rest = reading._replace(corpus=corpus, pooled=model.bank.pool(corpus))
            shares = split("phrases", model, rest, mix).words.values
            values = promise(effects_in(model, rest, corpus, mix, True), shares)
            order = np.lexsort((np.where(ranks < 0, -values, np.inf), documents))
            step = max(1, done // 4)
            taken = (places < step) & (ranks[order] < 0)
            ranks[order[taken]] = done + places[taken]
            done += step
        return words_of(reading, ranks)

    return joined(model.read(texts, rank, threads))
