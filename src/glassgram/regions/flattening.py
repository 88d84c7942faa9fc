"""Flattening: a small network that starts from a merged model (Zhao et al. 2021, section 2.3)."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from glassgram import limits
from glassgram.data.examples import Examples
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.merged import MergedHead
from glassgram.model.model import Model
from glassgram.regions.logistic import least_squares
from glassgram.regions.unwrapping import compare_heads
from glassgram.runtime.matmul import dense
from glassgram.text.copies import copy_groups
from glassgram.training.distillation import calibrate_student, soften_labels, split_for_student
from glassgram.training.head_learner import refit_head
from glassgram.training.recipe import HEAD_RECIPE

# The start is already close, so it needs neither large steps nor smoothing.
_FINE_TUNING = replace(HEAD_RECIPE, head_rate=1e-3, smoothing=0.0)
_START_DOCUMENTS = 10_000


def flatten(model: Model, texts: Texts, examples: Examples, seed: int, threads: int) -> Model:
    """A head with one hidden unit for each output of each merged region, fine-tuned.

    It needs no router and has no jumps, but its units can cross in more regions than there were.
    A linear head is flat already, and is kept. `record["flattened"]` compares before and after.
    """
    task, head = model.task, model.head
    if isinstance(head, NetworkHead) and head.hidden:
        raise GlassgramError("Only a merged model can be flattened. Merge its regions first.")
    activations, rng = model.activations(texts, threads), np.random.default_rng(seed)
    soft = soften_labels(task, examples, head.scores(activations))
    if isinstance(head, MergedHead):
        training, held_out = split_for_student(task, soft, copy_groups(texts, threads), rng)
        start = _start(head, activations[rng.permutation(training)[:_START_DOCUMENTS]])
        head = refit_head(
            task, start, activations[training], soft.take(training), rng, _FINE_TUNING
        )
        scores = head.scores(activations[held_out])
        head = head.rescale(*calibrate_student(task, scores, soft.take(held_out)))
    change = compare_heads(model, head, activations, examples.labels)
    return model.with_head(head).with_training_texts(texts, threads).with_metadata(flattened=change)


def _start(head: MergedHead, activations: np.ndarray) -> NetworkHead:
    """Each unit is a merged linear model, raised until it is on for all its cluster's documents:
    ReLU would otherwise discard every negative score."""
    if head.intercepts.size > limits.HIDDEN_UNITS:
        raise GlassgramError(
            f"Flattening would take {head.intercepts.size:,} hidden units; the limit is "
            f"{limits.HIDDEN_UNITS:,}. Merge to fewer regions."
        )
    scores, lowest = head.scores(activations), np.zeros(head.intercepts.shape)
    np.minimum.at(lowest, head.router.route(activations), scores)
    hidden = Layer(np.concatenate(list(head.weights)), (head.intercepts - lowest).ravel())
    units = np.maximum(dense(activations, hidden.weights) + hidden.biases, 0)
    with threadpool_limits(1, "blas"):  # The result's last bits vary with the thread count.
        weights = least_squares(units - units.mean(axis=0), scores)
        biases = scores.mean(axis=0) - weights @ units.mean(axis=0)
    return NetworkHead((hidden, Layer(weights, biases)))
