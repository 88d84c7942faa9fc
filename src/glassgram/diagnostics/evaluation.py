"""A model's predictions on labelled documents, computed once for all the diagnostics."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from glassgram.data.sampling import sample_documents
from glassgram.data.texts import Texts
from glassgram.explain.attributions import Attributions, explain
from glassgram.model.model import Model
from glassgram.model.tasks.base import Task
from glassgram.text.copies import copy_groups, sources
from glassgram.text.identifiers import identifier_mask
from glassgram.text.phrases import occurrences, parse_phrases
from glassgram.text.tokeniser import Tokens, tokenise

# A finding may quote only what stands in this many documents that are not copies of each other.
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
    include_text: bool = True  # Without it, no identifier may be quoted either.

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

    @functools.cached_property
    def _read(self) -> dict[Texts, tuple[Tokens, np.ndarray, np.ndarray]]:
        return {}

    def sources(self, texts: Texts) -> np.ndarray:
        return sources(texts, copy_groups(texts, self.threads))

    def quotable(self, phrases: Iterable[str], texts: Texts) -> np.ndarray:
        """Whether each phrase is common enough in `texts` to point to no one writer."""
        if texts not in self._read:
            tokens = tokenise(texts)
            private = identifier_mask(texts, tokens) & (not self.include_text)
            self._read[texts] = tokens, private, self.sources(texts)
        parsed, (tokens, private, writers) = parse_phrases(list(phrases)), self._read[texts]
        counts, filled = np.zeros(len(parsed)), [i for i, p in enumerate(parsed) if len(p.keys)]
        for number, uses in occurrences(texts, tokens, [parsed[i] for i in filled]):
            firsts = uses[~private[uses].any(axis=1), 0]
            counts[filled[number]] = len(np.unique(writers[tokens.documents(firsts)]))
        return counts >= QUOTABLE_DOCUMENTS
