"""A network while it is being trained, from its first weights to a model."""

from typing import TYPE_CHECKING, Any

import numpy as np

from glassgram import __version__
from glassgram.errors import GlassgramError
from glassgram.model.heads import NetworkHead
from glassgram.model.model import Model
from glassgram.runtime.threads import Team
from glassgram.text.encoder import Encoder
from glassgram.text.hub import DEFAULT_VECTORS
from glassgram.text.pretrained import load_pretrained
from glassgram.text.vectors import is_foreign, starting_vectors, unlisted_flags
from glassgram.text.vocabulary import frequent_words
from glassgram.training.batches import Batch, make_batch
from glassgram.training.examples import Examples
from glassgram.training.filter_learner import FilterGradients, FilterLearner, random_bank
from glassgram.training.head_learner import HeadGradients, HeadLearner, random_head
from glassgram.training.loop import Schedule, schedule, with_progress
from glassgram.training.penalty import pruned
from glassgram.training.recipe import Recipe
from glassgram.training.topics import topic_vectors

if TYPE_CHECKING:
    from glassgram.training.fit import Job

PRUNING_SAMPLE = 20_000


class Trainer:
    def __init__(self, job: "Job", recipe: Recipe, team: Team) -> None:
        self.job, self.recipe = job, recipe
        settings, rng = job.settings, job.rng
        vectors, n_tuned = self._read_texts()
        n_outputs = job.examples.task.n_outputs
        self.steps = self.recipe.steps(len(job.training), settings.epochs)
        haste = self.recipe.steps(len(job.training), None) / self.steps
        recipe = self.recipe.scaled(vectors.shape[1], settings.layout.n_filters, haste)
        self.filters = FilterLearner(
            random_bank(settings.layout, vectors, recipe, rng), n_tuned, recipe, team
        )
        sizes = [settings.layout.n_filters, *settings.hidden, n_outputs]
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

    def _read_texts(self) -> tuple[np.ndarray, int]:
        """The starting word vectors, and how many of them are tuned."""
        texts, settings, rng = self.job.texts, self.job.settings, self.job.rng
        pretrained = None if settings.vectors is None else load_pretrained(settings.vectors)
        frequent = frequent_words(texts, settings.max_tokens, settings.threads, settings.ignored)
        if pretrained and settings.vectors == DEFAULT_VECTORS and is_foreign(frequent, pretrained):
            pretrained = None
        n_topics = (
            0 if settings.freeze_vectors else int(self.recipe.topic_share * settings.dimension)
        )
        words = starting_vectors(frequent, pretrained, settings.dimension - n_topics, rng)
        settings.layout.check_table(len(words.vocabulary))
        self.encoder = Encoder(words.vocabulary, settings.max_tokens, ignored=settings.ignored)
        self.corpus = self.encoder.corpus(texts, settings.threads)
        if not self.corpus.rows.any():
            raise GlassgramError(
                "The texts are empty or hold no known word. Check the text column."
            )
        self.record: dict[str, Any] = {
            "glassgram": __version__,
            "seed": settings.seed,
            "vectors": pretrained and pretrained.source,
            "unlisted": pretrained and unlisted_flags(words, pretrained),
            "documents": len(texts),
        }
        n_outputs = self.job.examples.task.n_outputs
        tunes_pretrained = pretrained is not None and not settings.freeze_vectors
        self.recipe = self.recipe.suited_to(
            len(texts), len(self.corpus.rows), n_outputs, tunes_pretrained
        )
        vectors = np.pad(words.vectors, ((0, 0), (0, n_topics)))
        topics = topic_vectors(self.corpus, words.n_frequent, n_topics, rng)
        vectors[1 : words.n_frequent + 1, words.vectors.shape[1] :] = (
            self.recipe.topic_deviation * topics
        )
        return vectors, 0 if settings.freeze_vectors else words.n_frequent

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
