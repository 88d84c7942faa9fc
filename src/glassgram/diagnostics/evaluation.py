"""A model's predictions on labelled documents, computed once for all the diagnostics."""

import functools
from dataclasses import dataclass

import numpy as np

from glassgram.data.sampling import sample_documents
from glassgram.data.texts import Texts
from glassgram.explain.attributions import Attributions, explain
from glassgram.model.model import Model
from glassgram.model.tasks import Task

# A finding may quote only what stands in this many documents.
QUOTABLE_DOCUMENTS = 5
_SAMPLE_DOCUMENTS = 10_000

LabelledTexts = tuple[Texts, np.ndarray]


@dataclass(frozen=True, eq=False)
class Evaluation:
    model: Model
    texts: Texts
    labels: np.ndarray
    training: LabelledTexts | None = None
    seed: int = 0
    threads: int = 1

    @property
    def task(self) -> Task:
        return self.model.task

    @functools.cached_property
    def scores(self) -> np.ndarray:
        """documents × outputs."""
        return self.model.scores(self.texts, self.threads)

    @functools.cached_property
    def decisions(self) -> np.ndarray:
        return self.task.decide(self.scores)

    @functools.cached_property
    def correct(self) -> np.ndarray:
        return self.task.agree(self.decisions, self.labels)

    @functools.cached_property
    def sample(self) -> np.ndarray:
        """Ascending positions of the documents that costly checks use: all, unless many."""
        return sample_documents(self.texts, _SAMPLE_DOCUMENTS, self.seed)

    @functools.cached_property
    def explained(self) -> Attributions:
        """The sample's attributions, for the top-scoring class. Its document i is `sample[i]`."""
        return explain(self.model, self.texts.take(self.sample), threads=self.threads)
