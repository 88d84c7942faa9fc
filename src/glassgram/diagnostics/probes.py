"""Probes: what a model does when a phrase is added to documents, or taken out of them."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassgram.data.sampling import sample_documents
from glassgram.data.texts import Texts
from glassgram.diagnostics.evaluation import Evaluation
from glassgram.diagnostics.perturbations import PROBE_DOCUMENTS, append_phrase, mean_or_nan
from glassgram.model.model import Model
from glassgram.text.ignored import NOTHING, Ignored


class Trial(NamedTuple):
    """Decisions on some of the evaluated documents, before and after a change."""

    documents: np.ndarray
    before: np.ndarray
    after: np.ndarray
    flipped: np.ndarray
    texts: Texts  # As changed.

    @property
    def flips(self) -> float:
        return mean_or_nan(self.flipped)


@dataclass(frozen=True, eq=False)
class Probe:
    evaluation: Evaluation
    documents: np.ndarray
    texts: Texts
    ignored: Ignored = NOTHING  # Erased from the texts once, which spares the model a search.

    @classmethod
    def of(cls, evaluation: Evaluation, among: np.ndarray, most: int = PROBE_DOCUMENTS) -> "Probe":
        chosen = sample_documents(evaluation.texts, most, evaluation.seed, among)
        return cls(evaluation, chosen, evaluation.texts.take(chosen))

    def without(self, entries: list[str]) -> "Probe":
        """As for a model that ignores these."""
        ignored = Ignored.of(entries)
        return Probe(self.evaluation, self.documents, ignored.erase(self.texts), ignored)

    def append(self, phrase: str) -> Trial:
        return self._trial(append_phrase(self.texts, self.ignored.erase(Texts.of([phrase]))[0]))

    def ignore(self, entries: list[str]) -> Trial:
        return self._trial(self.without(entries).texts)

    def edit(self, change: Callable[[str], str]) -> Trial:
        """Of the documents that the change alters."""
        rows = list(map(self.texts.row, range(len(self.texts))))
        edited = [[change(cell) if cell.strip() else cell for cell in row] for row in rows]
        at = [i for i, row in enumerate(rows) if edited[i] != row]
        altered = Probe(self.evaluation, self.documents[at], self.texts.take(at))
        return altered._trial(Texts.of_rows((edited[i] for i in at), self.texts.fields))

    def pulls(self, trial: Trial) -> np.ndarray:
        """For each class, the share of the documents that were moved to it."""
        had, has = map(self.evaluation.task.indicators, (trial.before, trial.after))
        return np.asarray((has & ~had).sum(axis=0) / max(len(has), 1))

    def _trial(self, texts: Texts) -> Trial:
        after = self.evaluation.model.decide(texts, self.evaluation.threads)
        flipped = ~self.evaluation.task.agree(self._before, after)
        return Trial(self.documents, self._before, after, flipped, texts)

    @functools.cached_property
    def _before(self) -> np.ndarray:
        return self.evaluation.model.decide(self.texts, self.evaluation.threads)


def strengths(model: Model, phrases: list[str]) -> np.ndarray:
    """How far each, on its own, moves a score."""
    scores = model.scores(Texts.of(["", *phrases]), 1)
    return np.asarray(np.abs(scores[1:] - scores[0]).max(axis=1))
