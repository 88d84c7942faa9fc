"""The training loop: minibatch gradient descent on the filters, the word vectors and the head."""

from copy import deepcopy
from dataclasses import replace
from typing import Self

import numpy as np

from glassgram.data.examples import Examples
from glassgram.model.model import Model
from glassgram.runtime.threads import ThreadPool
from glassgram.training.batches import Batch, make_batch
from glassgram.training.filter_learner import FilterGradients, FilterLearner, random_bank
from glassgram.training.head_learner import HeadGradients, HeadLearner, random_head
from glassgram.training.initialisation import initialise
from glassgram.training.job import Job
from glassgram.training.penalty import prune
from glassgram.training.schedule import Schedule, schedule, with_progress

PRUNING_SAMPLE = 20_000


class Trainer:
    def __init__(self, job: Job, threads: ThreadPool) -> None:
        self.job, settings, rng = job, job.settings, job.rng
        self.encoder, self.corpus, vectors, n_tuned, recipe, self.metadata = initialise(job)
        self.steps = recipe.steps(len(job.training), settings.epochs)
        step_ratio = recipe.steps(len(job.training), None) / self.steps
        self.recipe = recipe = recipe.scale(vectors.shape[1], settings.layout.n_filters, step_ratio)
        self.filters = FilterLearner(
            random_bank(settings.layout, vectors, recipe, rng), n_tuned, recipe, threads
        )
        sizes = [settings.layout.n_filters, *settings.hidden, job.task.n_outputs]
        self.head = HeadLearner(
            job.task, random_head(sizes, rng), recipe, settings.penalty, self.steps // 2
        )

    def train(self) -> Self:
        """On every row but the held-out ones."""
        batches = schedule(self.job.training, self.steps, self.recipe, self.job.rng)
        self._run(batches, self.steps, "Training")
        return self

    def train_on_held_out(self) -> None:
        """A short, gentle second run, in which half the rows are the held-out ones. The other half
        keep the network from drifting, so its calibration still holds."""
        job, recipe = self.job, self.recipe
        steps = max(1, round(self.steps * len(job.held_out) / len(job.training)))
        half = -(-steps * recipe.batch_size // 2)
        rows = [np.resize(job.rng.permutation(part), half) for part in (job.held_out, job.training)]
        batches = schedule(np.concatenate(rows), steps, recipe, job.rng)
        self._run(
            ((d, lr_factor * recipe.held_out_lr_factor) for d, lr_factor in batches),
            steps,
            "Finishing",
        )

    def model(self) -> Model:
        """The network as it stands, not calibrated."""
        job, settings, head = self.job, self.job.settings, deepcopy(self.head.head)
        model = Model(self.encoder, self.filters.bank(), head, job.task, np.empty(0), self.metadata)
        if not settings.hidden or not (settings.penalty.l1 or settings.penalty.l2):
            return model
        sample = job.texts.take(job.rng.permutation(len(job.texts))[:PRUNING_SAMPLE])
        return replace(model, head=prune(head, model.activations(sample, settings.threads)))

    def _run(self, batches: Schedule, steps: int, title: str) -> None:
        job, n_rows = self.job, len(self.filters.vectors)
        for documents, lr_factor in with_progress(batches, steps, job.settings.verbose, title):
            batch = make_batch(self.corpus, documents, n_rows, self.recipe.word_dropout, job.rng)
            head, filters = self.gradients(batch, job.examples.take(documents))
            self.head.step(head, lr_factor)
            self.filters.step(batch, filters, lr_factor)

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
        head = self.head.gradients(pooled.activations, examples)
        return head, self.filters.backward(batch, pooled, head.activations)
