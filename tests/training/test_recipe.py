"""The choice of recipe, as `docs/method.md` states it, and the adversarial step."""

import math
from dataclasses import replace

import numpy as np
import pytest
from corpora import SMALL, reviews
from numpy.testing import assert_allclose, assert_array_equal

from glassgram import TextClassifier
from glassgram.data.texts import as_texts
from glassgram.runtime.threads import ThreadPool
from glassgram.training.batches import make_batch
from glassgram.training.initialisation import initialise
from glassgram.training.job import Job
from glassgram.training.recipe import RECIPE
from glassgram.training.settings import Settings
from glassgram.training.trainer import Run, Trainer


@pytest.mark.parametrize(
    ("documents", "tokens", "outputs", "pretrained", "steps", "adversarial", "filter_rate"),
    [
        (100, 5_000, 1, True, 100, False, 4e-4),
        (750, 50_000, 77, True, 225, False, 4e-4),
        (6_400, 100_000, 24, True, 800, False, 1e-3),
        (6_400, 100_000, 7, True, 800, True, 4e-4 / 3),
        (6_400, 100_000, 1, False, 700, True, 4e-4),
        (64_000, 2_200_000, 1, True, 4_000, False, 4e-4),
        (640_000, 10**8, 1, True, 25_000, False, 4e-4),
        (6_400_000, 10**9, 1, True, 100_000, False, 4e-4),
    ],
)
def test_sizes_choose_the_recipe(
    documents, tokens, outputs, pretrained, steps, adversarial, filter_rate
):
    recipe = RECIPE.adapt(documents, tokens, outputs, pretrained)
    assert recipe.steps(documents, None) == steps
    assert (recipe.adversarial_epsilon > 0, recipe.filter_rate) == (adversarial, filter_rate)
    assert recipe.steps(documents, 2) == 2 * math.ceil(documents / 64)


def test_a_class_or_a_twentieth_more_data_changes_no_setting_by_much():
    def settings(documents, length, outputs):
        recipe = RECIPE.adapt(round(documents), round(documents * length), outputs, True, True)
        rates = recipe.filter_rate, recipe.word_rate, 1 + recipe.adversarial_epsilon
        seen = recipe.batch_size * recipe.steps(round(documents), None)
        return np.log([*rates, recipe.topic_deviation, recipe.batch_size, seen])

    for length in 10, 300:
        grid = np.array(
            [[settings(n, length, k) for k in range(3, 40)] for n in 50 * 1.05 ** np.arange(150)]
        )
        assert np.abs(np.diff(grid, axis=0)).max() < np.log(1.15)
        assert np.abs(np.diff(grid, axis=1)).max() < np.log(1.25)


def test_beside_counts_much_text_takes_larger_batches_and_little_takes_smaller_steps():
    plain, counted = (RECIPE.adapt(64_000, 10**7, 1, True, flag) for flag in (False, True))
    assert (plain.batch_size, counted.batch_size) == (64, 128)
    assert counted.steps(64_000, None) == plain.steps(64_000, None) / 2
    few = RECIPE.adapt(100, 5_000, 1, True, True)
    assert few.scale(256, 96, 1) == few


def test_small_networks_and_short_runs_take_larger_steps():
    assert RECIPE.scale(256, 384, 1) == RECIPE.scale(256, 999, 0.5) == RECIPE
    assert RECIPE.scale(256, 96, 1).head_rate == 2 * RECIPE.head_rate
    assert RECIPE.scale(256, 384, 100).word_rate == 2 * RECIPE.word_rate
    assert RECIPE.scale(64, 384, 1).filter_rate == 2 * RECIPE.filter_rate


def test_the_adversarial_step_takes_gradients_where_the_loss_is_higher():
    texts, labels = reviews(1_600)
    settings = Settings.of(TextClassifier(**SMALL | {"epochs": 1}).get_params())
    job, documents = Job.of(as_texts(texts), labels, None, settings), np.arange(64)
    start = initialise(job)
    trainer = Trainer(job, start, Run.without(job.held_out, job, start), ThreadPool(1)).train(
        lambda: None
    )
    examples, filters = job.examples.take(documents), trainer.filters
    batch = make_batch(start.corpus, documents, len(filters.vectors), 0, job.rng)

    def loss():
        scores = trainer.head.head.scores(filters.forward(batch).activations)
        return job.task.loss(scores, job.task.targets(examples, RECIPE.smoothing), examples.weights)

    before, clean = filters.vectors.copy(), loss()
    trainer.recipe = replace(trainer.recipe, adversarial_epsilon=0.01)
    adversarial = trainer.gradients(batch, examples)[1].weights.copy()
    assert_array_equal(filters.vectors, before)

    trainer.recipe = replace(trainer.recipe, adversarial_epsilon=0)
    _, plain = trainer.gradients(batch, examples)
    assert not np.allclose(adversarial, plain.weights, rtol=0.01, atol=0)
    filters.vectors[batch.words] += 0.01 * 64**0.5 * plain.vectors / np.linalg.norm(plain.vectors)
    assert loss() > clean
    assert_allclose(adversarial, trainer.gradients(batch, examples)[1].weights, atol=1e-6)


@pytest.mark.parametrize(
    ("classes", "settings", "filters"),
    [
        (2, {}, 32),
        (3, {}, 64),
        (4, {}, 96),
        (8, {}, 128),
        (2, {"counts": False}, 128),
        (2, {"hidden": (4,)}, 128),
        (2, {"n_filters": 5}, 5),
    ],
)
def test_the_number_of_filters_follows_the_classes_if_words_are_counted(classes, settings, filters):
    given = Settings.of(TextClassifier(**settings).get_params())
    job = Job.of(as_texts(reviews(80)[0]), np.arange(80) % classes, None, given)
    assert job.layout.counts == (filters,) * 3
