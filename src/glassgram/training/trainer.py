"""The training loop: minibatch gradient descent on the filters, the word vectors and the head."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from glassgram.data.examples import Examples
from glassgram.model.model import Model
from glassgram.runtime.threads import ThreadPool
from glassgram.training.balancing import Balance, balance_classes
from glassgram.training.batches import Batch, make_batch
from glassgram.training.filter_learner import FilterGradients, FilterLearner, random_bank
from glassgram.training.head_learner import HeadGradients, HeadLearner, random_head
from glassgram.training.initialisation import Initialisation
from glassgram.training.job import Job
from glassgram.training.penalty import prune
from glassgram.training.schedule import Schedule, schedule
from glassgram.training.topics import topic_vectors

PRUNING_SAMPLE = 20_000


class Run(NamedTuple):
    """What one network is trained on."""

    rows: np.ndarray
    held_out: np.ndarray
    steps: int
    # These two come from the rows alone, or the held-out ones would seem familiar.
    examples: Examples  # One for each of the job's documents.
    balance: Balance
    seed: int

    @classmethod
    def without(cls, held_out: np.ndarray, job: Job, start: Initialisation) -> "Run":
        rows = job.training(held_out)
        examples = job.relabel(rows) if job.relabel else job.examples
        balance = balance_classes(job.task, examples.take(rows), start.recipe)
        steps = start.recipe.steps(len(rows), job.settings.epochs)
        return cls(rows, held_out, steps, examples, balance, int(job.rng.integers(2**63)))

    @property
    def further_steps(self) -> int:
        return math.ceil(self.steps * len(self.held_out) / len(self.rows))


class Trainer:
    def __init__(self, job: Job, start: Initialisation, run: Run, threads: ThreadPool) -> None:
        self.job, self.start, self.run, settings = job, start, run, job.settings
        self.rng = rng = np.random.default_rng(run.seed)
        vectors = np.pad(start.vectors, ((0, 0), (0, start.n_topics)))
        topics = topic_vectors(start.corpus, run.rows, start.n_tuned, start.n_topics, rng)
        vectors[1 : start.n_tuned + 1, start.vectors.shape[1] :] = (
            start.recipe.topic_deviation * topics
        )
        usual_steps = max(start.recipe.steps(len(run.rows), None), start.recipe.rate_steps)
        layout, step_ratio = job.layout, usual_steps / run.steps
        self.recipe = recipe = start.recipe.scale(vectors.shape[1], layout.n_filters, step_ratio)
        bank = random_bank(layout, vectors, recipe, rng)
        self.filters = FilterLearner(bank, start.n_tuned, recipe, threads)
        head = random_head([layout.n_filters, *settings.hidden, job.task.n_outputs], rng)
        head = head.rescale(1, run.balance.prior)
        penalty = settings.penalty
        if settings.recipe_sparsity:
            penalty = replace(penalty, activations=recipe.activation_l1)
        self.head = HeadLearner(job.task, head, recipe, penalty, run.steps // 2)

    def train(self, advance: Callable[[], None]) -> Self:
        """`advance` is called after each step."""
        self._step_through(schedule(self.run.rows, self.run.steps, self.recipe, self.rng), advance)
        return self

    def train_further(self, advance: Callable[[], None]) -> Self:
        """A short, gentle second run, in which half the rows are the held-out ones. The other half
        keep the network from drifting, so its calibration still holds."""
        recipe, steps = self.recipe, self.run.further_steps
        held_out = self.run.held_out
        half = -(-steps * recipe.batch_size // 2)
        rows = [np.resize(self.rng.permutation(part), half) for part in (held_out, self.run.rows)]
        batches = schedule(np.concatenate(rows), steps, recipe, self.rng)
        self._step_through(((d, f * recipe.held_out_lr_factor) for d, f in batches), advance)
        return self

    def model(self) -> Model:
        """The network as it stands, not calibrated."""
        job, settings, head = self.job, self.job.settings, deepcopy(self.head.head)
        model = Model(
            self.start.encoder,
            self.filters.bank(),
            head,
            job.task,
            np.empty(0),
            self.start.metadata,
            np.empty(0, np.uint32),
        )
        if not settings.hidden or not (settings.penalty.l1 or settings.penalty.l2):
            return model
        sample = job.texts.take(self.rng.permutation(len(job.texts))[:PRUNING_SAMPLE])
        return replace(model, head=prune(head, model.activations(sample, settings.threads)))

    def _step_through(self, batches: Schedule, advance: Callable[[], None]) -> None:
        job, corpus, n_rows = self.job, self.start.corpus, len(self.filters.vectors)
        for documents, lr_factor in batches:
            batch = make_batch(corpus, documents, n_rows, self.recipe.word_dropout, self.rng)
            examples = job.task.boost(self.run.examples.take(documents), self.run.balance.factors)
            head, filters = self.gradients(batch, examples)
            self.head.step(head, lr_factor)
            self.filters.step(batch, filters, lr_factor)
            advance()

    def gradients(self, batch: Batch, examples: Examples) -> tuple[HeadGradients, FilterGradients]:
        """With adversarial training, they are taken at word vectors moved along the loss's own
        gradient: the fast gradient method of Miyato et al. 2017."""
        head, filters = self._gradients(batch, examples)
        if not self.recipe.adversarial_epsilon or filters.vectors is None:
            return head, filters
        length = self.recipe.adversarial_epsilon * self.head.progress * np.sqrt(len(examples))
        with self.filters.perturb(batch, filters.vectors, length):
            return self._gradients(batch, examples)

    def _gradients(self, batch: Batch, examples: Examples) -> tuple[HeadGradients, FilterGradients]:
        pooled = self.filters.forward(batch)
        head = self.head.gradients(pooled.theta(batch.corpus), examples)
        return head, self.filters.backward(batch, pooled, head.activations)
