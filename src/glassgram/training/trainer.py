"""A network while it is being trained, from its first weights to a model."""

import numpy as np

from glassgram.model.heads import NetworkHead
from glassgram.model.model import Model
from glassgram.runtime.threads import Team
from glassgram.training.batches import Batch, make_batch
from glassgram.training.examples import Examples
from glassgram.training.filter_learner import FilterGradients, FilterLearner, random_bank
from glassgram.training.head_learner import HeadGradients, HeadLearner, random_head
from glassgram.training.job import Job
from glassgram.training.penalty import pruned
from glassgram.training.recipe import Recipe
from glassgram.training.schedule import Schedule, schedule, with_progress
from glassgram.training.start import start_of

PRUNING_SAMPLE = 20_000


class Trainer:
    def __init__(self, job: Job, recipe: Recipe, team: Team) -> None:
        self.job, settings, rng = job, job.settings, job.rng
        self.encoder, self.corpus, vectors, n_tuned, recipe, self.record = start_of(job, recipe)
        self.steps = recipe.steps(len(job.training), settings.epochs)
        haste = recipe.steps(len(job.training), None) / self.steps
        self.recipe = recipe = recipe.scaled(vectors.shape[1], settings.layout.n_filters, haste)
        self.filters = FilterLearner(
            random_bank(settings.layout, vectors, recipe, rng), n_tuned, recipe, team
        )
        sizes = [settings.layout.n_filters, *settings.hidden, job.examples.task.n_outputs]
        self.head = HeadLearner(random_head(sizes, rng), recipe, settings.penalty, self.steps // 2)

    def train(self) -> None:
        """On every row but the held-out ones."""
        self._run(
            schedule(self.job.training, self.steps, self.recipe, self.job.rng),
            self.steps,
            "Training",
        )

    def take_in_held_out(self) -> None:
        """A short, gentle second run, in which half the rows are the held-out ones. The other half
        keep the network from drifting, so its calibration still holds."""
        job, recipe = self.job, self.recipe
        steps = max(1, round(self.steps * len(job.held_out) / len(job.training)))
        half = -(-steps * recipe.batch_size // 2)
        rows = [np.resize(job.rng.permutation(part), half) for part in (job.held_out, job.training)]
        batches = schedule(np.concatenate(rows), steps, recipe, job.rng)
        self._run(((d, pace * recipe.return_pace) for d, pace in batches), steps, "Finishing")

    def model(self) -> tuple[Model, NetworkHead]:
        """The network as it stands, not calibrated, and its head."""
        job, settings, head = self.job, self.job.settings, self.head.snapshot()
        model = Model(
            self.encoder, self.filters.bank(), head, job.examples.task, np.empty(0), self.record
        )
        if not settings.hidden or not (settings.penalty.l1 or settings.penalty.l2):
            return model, head
        sample = job.texts.take(job.rng.permutation(len(job.texts))[:PRUNING_SAMPLE])
        return model, pruned(head, model.activations(sample, settings.threads))

    def _run(self, batches: Schedule, steps: int, title: str) -> None:
        job, n_rows = self.job, len(self.filters.vectors)
        for documents, pace in with_progress(batches, steps, job.settings.verbose, title):
            batch = make_batch(self.corpus, documents, n_rows, self.recipe.word_dropout, job.rng)
            examples = job.examples.take(documents)
            head, filters = self._gradients(batch, examples)
            if self.recipe.nudge and filters.vectors is not None:
                # Adversarial training: learn from the word vectors moved a little the wrong way.
                length = self.recipe.nudge * self.head.progress * np.sqrt(len(documents))
                with self.filters.nudged(batch, filters.vectors, length):
                    head, filters = self._gradients(batch, examples)
            self.head.step(head, pace)
            self.filters.step(batch, filters, pace)

    def _gradients(self, batch: Batch, examples: Examples) -> tuple[HeadGradients, FilterGradients]:
        pooled = self.filters.forward(batch)
        head = self.head.gradients(pooled.activations, examples)
        return head, self.filters.backward(batch, pooled, head.activations)
