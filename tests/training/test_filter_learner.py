from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from glassgram.model.features.filters import Layout
from glassgram.runtime.threads import ThreadPool
from glassgram.text.encoder import Corpus
from glassgram.training import filter_learner
from glassgram.training.batches import make_batch
from glassgram.training.filter_learner import FilterLearner, random_bank
from glassgram.training.recipe import RECIPE


def test_an_old_table_chooses_windows_but_their_activations_are_exact(monkeypatch):
    monkeypatch.setattr(filter_learner, "_KEPT_WORDS", 20)
    rng, layout = np.random.default_rng(0), Layout.even((1, 3), 5)
    recipe = replace(RECIPE, table_steps=3, filter_deviation=0.1, filter_rate=0.05)
    vectors = rng.standard_normal((40, 9), np.float32) * (np.arange(40) > 0)[:, None]
    corpus = Corpus(rng.integers(1, 40, 120, np.int32), np.arange(0, 121, 10))
    batch = make_batch(corpus, np.arange(12), 40, 0.0, rng)
    with ThreadPool(2) as threads:
        learner = FilterLearner(random_bank(layout, vectors, recipe, rng), 39, recipe, threads)
        for step in range(4):
            pooled, bank = learner.forward(batch), learner.bank()
            best, table = bank.pool(corpus), bank.table(corpus.rows)
            assert np.array_equal(pooled.windows, best.windows) == (step % 3 == 0)
            for i, j in np.argwhere(pooled.activations > 0):
                rows = np.pad(corpus.rows[10 * i : 10 * i + 10], 2)[2 + pooled.windows[i, j] :]
                total = sum(table[r, s] for r, s in zip(rows, layout.slots(j), strict=False))
                assert_allclose(pooled.activations[i, j], total + bank.biases[j], atol=1e-5)
            gradient = rng.normal(size=pooled.activations.shape)
            learner.step(batch, learner.backward(batch, pooled, gradient), 1.0)
    assert_array_equal(pooled.activations > 0, best.activations > 0)
