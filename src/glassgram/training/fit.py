"""One fit, from start to finish."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassgram import __version__
from glassgram.errors import GlassgramError
from glassgram.model.heads import NetworkHead
from glassgram.model.model import Model
from glassgram.runtime.threads import Team
from glassgram.text.encoder import Encoder
from glassgram.text.pretrained import load_pretrained
from glassgram.text.texts import Texts
from glassgram.text.vectors import starting_vectors, unlisted_flags
from glassgram.text.vocabulary import frequent_words
from glassgram.training.calibration import calibration
from glassgram.training.examples import Examples
from glassgram.training.filter_learner import FilterLearner, random_bank
from glassgram.training.head_learner import HeadLearner, random_head
from glassgram.training.loop import schedule, train, with_progress
from glassgram.training.penalty import pruned
from glassgram.training.recipe import RECIPE, Recipe
from glassgram.training.settings import Settings
from glassgram.training.thresholds import best_thresholds

PRUNING_SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Job:
    """The data of a fit, and its random numbers. The same data and seed give the same split, so a
    later refit can hold out the very rows that the filters never saw."""

    texts: Texts
    examples: Examples
    training: np.ndarray
    held_out: np.ndarray
    settings: Settings
    rng: np.random.Generator

    @classmethod
    def of(cls, texts: Texts, examples: Examples, settings: Settings) -> "Job":
        if not examples.weights.all():  # A document of weight 0 must not reach even the vocabulary.
            used = np.flatnonzero(examples.weights)
            texts, examples = texts.take(used), examples.take(used)
        rng = np.random.default_rng(settings.seed)
        return cls(
            texts, examples, *examples.split(settings.validation_fraction, rng), settings, rng
        )


def fit(job: Job, recipe: Recipe = RECIPE) -> Model:
    return finished(*trained(job, recipe), job)


def trained(job: Job, recipe: Recipe = RECIPE) -> tuple[Model, NetworkHead]:
    """A model that is not yet calibrated, and its head."""
    texts, examples, settings, rng = job.texts, job.examples, job.settings, job.rng
    pretrained = None if settings.vectors is None else load_pretrained(settings.vectors)
    frequent = frequent_words(texts, settings.max_tokens, settings.threads, settings.ignored)
    words = starting_vectors(frequent, pretrained, settings.dimension, rng)
    settings.layout.check_table(len(words.vocabulary))
    encoder = Encoder(words.vocabulary, settings.max_tokens, ignored=settings.ignored)
    corpus = encoder.corpus(texts, settings.threads)
    if not corpus.rows.any():
        raise GlassgramError("The texts are empty or hold no known word. Check the text column.")
    sizes = [settings.layout.n_filters, *settings.hidden, examples.task.n_outputs]
    n_steps = recipe.steps(len(job.training), settings.epochs)
    learner = HeadLearner(random_head(sizes, rng), recipe, settings.penalty, n_steps // 2)
    steps = with_progress(schedule(job.training, n_steps, recipe, rng), n_steps, settings.verbose)
    with Team(settings.threads) as team:
        start = random_bank(settings.layout, words.vectors, recipe, rng)
        n_tuned = 0 if settings.freeze_vectors else words.n_frequent
        filters = FilterLearner(start, n_tuned, recipe, team)
        train(filters, learner, corpus, examples, steps, rng)
    record: dict[str, Any] = {
        "glassgram": __version__,
        "seed": settings.seed,
        "vectors": pretrained and pretrained.source,
        "unlisted": pretrained and unlisted_flags(words, pretrained),
        "documents": len(texts),
    }
    model = Model(encoder, filters.bank(), learner.head, examples.task, np.empty(0), record)
    if not settings.hidden or not (settings.penalty.l1 or settings.penalty.l2):
        return model, learner.head
    sample = texts.take(rng.permutation(len(texts))[:PRUNING_SAMPLE])
    return model, pruned(learner.head, model.activations(sample, settings.threads))


def finished(model: Model, head: NetworkHead, job: Job) -> Model:
    """`model`'s filters under `head`, calibrated. Logits are centred, so that a class's score means
    its lead over the average class."""
    texts, threads, task = job.texts, job.settings.threads, job.examples.task
    record = {key: value for key, value in model.record.items() if key != "held_out"}
    if len(job.held_out):
        held_out = job.examples.take(job.held_out)
        scores = head.scores(model.activations(texts.take(job.held_out), threads))
        scale, shift = calibration(scores, held_out)
        head = head.rescaled(scale, shift)
        record["held_out"] = {"documents": len(held_out), "accuracy": held_out.accuracy(scores)}
        if task.multilabel:
            scores = scale * scores + shift
            chosen = best_thresholds(task.probabilities(scores), held_out.labels, held_out.weights)
            task = replace(task, thresholds=chosen)
            record["held_out"] |= replace(held_out, task=task).figures(scores)
    sums = model.read(texts, lambda reading: reading.activations.sum(axis=0, dtype=float), threads)
    return replace(
        model,
        head=head.centred() if task.exclusive else head,
        task=task,
        mean_activations=np.sum(sums, axis=0) / len(texts),
        record=record,
    )
