"""Deletion effects (leave-one-out), and the greedy order of deletion that they give."""

from dataclasses import replace

import numpy as np

from glassgram.data.texts import Texts
from glassgram.explain.rules import word_contributions
from glassgram.model.model import ForwardPass, Model
from glassgram.text.spans import Words, concatenate


def deletion_effects(
    model: Model, texts: Texts, direction: np.ndarray, in_place: bool, threads: int
) -> Words:
    """Each token's value is the score less the score without that token.

    With `in_place` its vector becomes zero and keeps its position. Otherwise its neighbours meet.
    """
    limit = model.encoder.max_tokens

    def effects(forward: ForwardPass) -> Words:
        longer = None
        if limit and not in_place:
            _, longer = replace(model.encoder, max_tokens=limit + 1).encode(
                texts.part(forward.block)
            )
        return forward.words(forward.deletion_effects(direction[forward.block], in_place, longer))

    return concatenate(model.map(texts, effects, threads))


def deletion_priority(effects: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """How much deleting each word would help. A word that stands twice has no effect until its twin
    is gone, so its share counts too."""
    return effects + shares / 2


def deletion_order(model: Model, texts: Texts, direction: np.ndarray, threads: int) -> Words:
    """Each token's value is its rank within its document, from 0.

    A ranking made once overlooks that a deleted word's runner-up takes its place, so this one
    rescores: after each of the first eight words, and then after growing groups.
    """

    def rank(forward: ForwardPass) -> Words:
        mix, offsets = direction[forward.block], forward.corpus.offsets
        documents = np.repeat(np.arange(len(mix)), np.diff(offsets))
        places = np.arange(len(documents)) - offsets[documents]
        ranks, done = np.full(len(documents), -1), 0
        while (ranks < 0).any():
            rest = forward.mask(ranks < 0)
            shares = word_contributions(rest, mix).values
            values = deletion_priority(rest.deletion_effects(mix, True), shares)
            order = np.lexsort((np.where(ranks < 0, -values, np.inf), documents))
            step = max(1, done // 4)
            taken = (places < step) & (ranks[order] < 0)
            ranks[order[taken]] = done + places[taken]
            done += step
        return forward.words(ranks)

    return concatenate(model.map(texts, rank, threads))
