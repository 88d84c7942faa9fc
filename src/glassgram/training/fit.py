"""One fit, from start to finish."""

from dataclasses import replace
from typing import Any

import numpy as np

from glassgram import __version__
from glassgram.errors import GlassgramError
from glassgram.model.heads import Head
from glassgram.model.model import Model
from glassgram.runtime.threads import Team
from glassgram.text.encoder import Encoder
from glassgram.text.pretrained import load_pretrained
from glassgram.text.texts import Texts
from glassgram.text.vectors import starting_vectors
from glassgram.text.vocabulary import frequent_words
from glassgram.training.calibration import calibration
from glassgram.training.examples import Examples
from glassgram.training.filter_learner import FilterLearner, random_bank
from glassgram.training.head_learner import HeadLearner, random_head
from glassgram.training.loop import schedule, train, with_progress
from glassgram.training.recipe import RECIPE, Recipe
from glassgram.training.settings import Settings


def fit(texts: Texts, examples: Examples, settings: Settings, recipe: Recipe = RECIPE) -> Model:
    rng = np.random.default_rng(settings.seed)
    if not examples.weights.all():  # A document of weight 0 must not reach even the vocabulary.
        used = np.flatnonzero(examples.weights)
        texts, examples = texts.take(used), examples.take(used)
    training, held_out = examples.split(settings.validation_fraction, rng)
    model = _trained(texts, examples, training, settings, recipe, rng)
    head, record = model.head, dict(model.record)
    if len(held_out):
        scores = model.scores(texts.take(held_out), settings.threads)
        head = head.rescaled(*calibration(scores, examples.take(held_out)))
        accuracy = examples.take(held_out).accuracy(scores)
        record["held_out"] = {"documents": len(held_out), "accuracy": accuracy}
    sums = model.read(texts, lambda r: r.activations.sum(axis=0, dtype=float), settings.threads)
    mean = np.sum(sums, axis=0) / len(texts)
    return replace(model, head=finished(head, examples), mean_activations=mean, record=record)


def finished(head: Head, examples: Examples) -> Head:
    """Logits are centred, so that a class's score means its lead over the average class."""
    return head.centred() if examples.task.exclusive else head


def _trained(
    texts: Texts,
    examples: Examples,
    documents: np.ndarray,
    settings: Settings,
    recipe: Recipe,
    rng: np.random.Generator,
) -> Model:
    pretrained = None if settings.vectors is None else load_pretrained(settings.vectors)
    frequent = frequent_words(texts, settings.max_tokens, settings.threads)
    words = starting_vectors(frequent, pretrained, settings.dimension, rng)
    encoder = Encoder(words.vocabulary, settings.max_tokens)
    corpus = encoder.corpus(texts, settings.threads)
    if not corpus.rows.any():
        raise GlassgramError("The texts are empty or hold no known word. Check the text column.")
    sizes = [settings.layout.n_filters, *settings.hidden, examples.task.n_outputs]
    head = HeadLearner(random_head(sizes, rng), recipe)
    n_steps = recipe.steps(len(documents), settings.epochs)
    steps = with_progress(schedule(documents, n_steps, recipe, rng), n_steps, settings.verbose)
    with Team(settings.threads) as team:
        start = random_bank(settings.layout, words.vectors, recipe, rng)
        n_tuned = 0 if settings.freeze_vectors else words.n_frequent
        filters = FilterLearner(start, n_tuned, recipe, team)
        train(filters, head, corpus, examples, steps, rng)
    record: dict[str, Any] = {
        "glassgram": __version__,
        "seed": settings.seed,
        "vectors": pretrained and pretrained.source,
        "documents": len(texts),
    }
    return Model(encoder, filters.bank(), head.head, examples.task, np.empty(0), record)
