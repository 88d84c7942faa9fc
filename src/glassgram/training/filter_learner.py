"""The filter bank's forward pass, backward pass and optimiser steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from glassgram.model.features.backward import table_gradient
from glassgram.model.features.filters import FilterBank, Layout, Pooled
from glassgram.runtime.jit import summing_kernel
from glassgram.runtime.matmul import fill_panels, multiply_rows, pack_panels
from glassgram.runtime.simd import aligned_zeros, pad_columns, round_up
from glassgram.runtime.threads import ThreadPool
from glassgram.text.encoder import Corpus
from glassgram.training.batches import Batch
from glassgram.training.optimisers import AdamW, RowAdagrad, RowAdam
from glassgram.training.recipe import Recipe

_KEPT_WORDS = 4_096


class FilterGradients(NamedTuple):
    weights: np.ndarray
    biases: np.ndarray
    vectors: np.ndarray | None  # For the batch's words; None if the vectors are frozen.


class FilterLearner:
    """Threads share out whole rows or documents, so their number changes no bit of the result."""

    def __init__(
        self, start: FilterBank, n_tuned: int, recipe: Recipe, threads: ThreadPool
    ) -> None:
        """Rows 1 to `n_tuned` of the word vectors are trained, and the rest stay as they are."""
        self.layout, self.threads, self.tuned = start.layout, threads, n_tuned > 0
        self.dimension = start.vectors.shape[1]
        # The added columns get no gradient, so they stay 0.
        self.vectors, self.weights = pad_columns(start.vectors), pad_columns(start.weights)
        self.biases = start.biases.copy()
        self._panels = pack_panels(start.weights)
        self._numbers = np.arange(max(len(self.vectors), len(self.weights)))
        # Sized for a batch that uses every word; memory that is never touched costs nothing.
        self._table = aligned_zeros(len(self.vectors), round_up(self.layout.n_slots))
        self._lifetime, self._passes = recipe.table_steps, 0
        self._expiry = np.zeros(len(self.vectors), np.int64)
        self._vector_gradient = aligned_zeros(*self.vectors.shape)
        self._weight_gradient = aligned_zeros(*self.weights.shape)
        self._weight_steps = RowAdam(self.weights, recipe.filter_rate)
        self._bias_steps = AdamW(self.biases, recipe.bias_rate)
        self._word_steps = RowAdagrad(self.vectors, n_tuned, recipe.word_rate, recipe.word_start)

    def forward(self, batch: Batch) -> Pooled:
        """The winning windows are found on a table whose rows may be a few steps old. Their
        activations are exact."""
        own, offsets, *_ = batch.corpus.by_cell()
        pooled, words = self.layout.empty(len(offsets) - 1), batch.words
        # The commonest words keep their rows of the table. The others' follow, for this step.
        places = np.minimum(words, _KEPT_WORDS + self._numbers[: len(words)])
        due = np.flatnonzero((words >= _KEPT_WORDS) | (self._expiry[words] <= self._passes))
        sources, targets, rows = words[due], places[due], places.astype(np.int32)[own]
        self._expiry[sources] = self._passes + self._lifetime
        self._passes += 1

        def tabulate(share: slice) -> None:
            multiply_rows(self.vectors, sources[share], self._panels, self._table, targets[share])

        def pool(share: slice) -> None:
            part = Corpus(rows, offsets[share.start : share.stop + 1])
            out = Pooled(pooled.activations[share], pooled.windows[share])
            self.layout.pool(self._table, self.biases, part, out)
            if self._lifetime > 1:
                network = self.vectors, self.weights, self.biases, self.layout.places
                _activate(*network, words, own, part.offsets, *out)

        self.threads.share(tabulate, len(due))
        self.threads.share(pool, len(offsets) - 1)
        return pooled.keep_strongest(batch.corpus)

    def backward(self, batch: Batch, pooled: Pooled, gradient: np.ndarray) -> FilterGradients:
        """From the gradient at θ. The result is valid until the next call."""
        gradient = (batch.corpus.for_cells(gradient) * (pooled.activations > 0)).astype(np.float32)
        by_slot = table_gradient(self.layout, batch.corpus.by_cell(), pooled.windows, gradient)
        for_weights = partial(by_slot.times, self.vectors, batch.words, self._weight_gradient)

        def for_vectors() -> np.ndarray:
            by_word = by_slot.transpose(len(batch.words))
            return by_word.times(self.weights, self._numbers, self._vector_gradient)

        vectors, weights = (
            self.threads.run(for_vectors, for_weights) if self.tuned else (None, for_weights())
        )
        return FilterGradients(weights, gradient.sum(axis=0), vectors)

    @contextmanager
    def perturb(self, batch: Batch, direction: np.ndarray, length: float) -> Iterator[None]:
        """Temporarily move the batch's word vectors by `length` in all, along `direction`."""
        before, norm = self.vectors[batch.words], np.sqrt(np.square(direction).sum())
        self.vectors[batch.words] = before + direction * np.float32(length / (norm + 1e-20))
        yield
        self.vectors[batch.words] = before

    def step(self, batch: Batch, gradients: FilterGradients, lr_factor: float) -> None:
        def move_filters() -> None:
            self._bias_steps.step(gradients.biases, lr_factor)
            self._weight_steps.step(gradients.weights, lr_factor)
            fill_panels(self.weights, self._panels)

        if gradients.vectors is None:
            move_filters()
        else:
            move_words = partial(self._word_steps.step, batch.words, gradients.vectors, lr_factor)
            # In the order of `backward`, so that each gradient is still in its own core's cache.
            self.threads.run(move_words, move_filters)

    def bank(self) -> FilterBank:
        vectors, weights = (a[:, : self.dimension].copy() for a in (self.vectors, self.weights))
        return FilterBank(self.layout, vectors, weights, self.biases.copy())


@summing_kernel
def _activate(
    vectors: np.ndarray, weights: np.ndarray, biases: np.ndarray, places: np.ndarray,
    words: np.ndarray, rows: np.ndarray, offsets: np.ndarray,
    activations: np.ndarray, windows: np.ndarray,
) -> None:  # fmt: skip
    """From the vectors and weights themselves. A silent filter stays so."""
    for cell in range(len(windows)):
        low, high = offsets[cell], offsets[cell + 1]
        for j in range(len(places)):
            if activations[cell, j] > 0:
                start, total = low + windows[cell, j], biases[j]
                for token in range(max(start, low), min(start + places[j, 0], high)):
                    vector = vectors[words[rows[token]]]
                    weight = weights[places[j, 1] + (token - start) * places[j, 2]]
                    for k in range(len(vector)):
                        total += vector[k] * weight[k]
                activations[cell, j] = max(total, np.float32(0))


def random_bank(
    layout: Layout, vectors: np.ndarray, recipe: Recipe, rng: np.random.Generator
) -> FilterBank:
    weights = rng.standard_normal((layout.n_slots, vectors.shape[1]), np.float32)
    biases = np.zeros(layout.n_filters, np.float32)
    return FilterBank(layout, vectors, recipe.filter_deviation * weights, biases)
