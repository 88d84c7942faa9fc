"""A trained model and its one forward pass."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from glassgram.model.filters import FilterBank, Pooled
from glassgram.model.merged import Head
from glassgram.model.task import Task
from glassgram.runtime.threads import in_parallel
from glassgram.text.characters import PUNCTUATION
from glassgram.text.encoder import Corpus, Encoder, sums_by_document
from glassgram.text.ignored import Ignored
from glassgram.text.texts import Texts
from glassgram.text.tokeniser import Tokens

Result = TypeVar("Result")


class Reading(NamedTuple):
    """What the filters found in a block of documents."""

    block: slice  # The documents' positions in the whole input.
    tokens: Tokens
    corpus: Corpus
    pooled: Pooled
    unknown_row: int = 0

    @property
    def activations(self) -> np.ndarray:
        return self.pooled.activations

    def unknown_share(self) -> np.ndarray:
        """Each document's share of tokens that the vocabulary lacks; 0 if it has no tokens."""
        rows, offsets = self.corpus
        unknown = sums_by_document(rows == self.unknown_row, offsets)
        return unknown / np.maximum(offsets[1:] - offsets[:-1], 1)

    def unknown_word_share(self) -> np.ndarray:
        """The same without punctuation, which is known in any language."""
        rows, offsets = self.corpus
        words = self.tokens.kinds < PUNCTUATION
        unknown = sums_by_document(words & (rows == self.unknown_row), offsets)
        return unknown / np.maximum(sums_by_document(words, offsets), 1)


@dataclass(frozen=True, eq=False)
class Model:
    encoder: Encoder
    bank: FilterBank
    head: Head
    task: Task
    mean_activations: np.ndarray  # Over the training documents.
    # How the model was made, in JSON's types: parameters, seed, vectors, held-out figures.
    record: dict[str, Any] = field(default_factory=dict)

    def read(self, texts: Texts, use: Callable[[Reading], Result], threads: int) -> list[Result]:
        """Pass each block's reading to `use` while it is still in the CPU's cache."""

        def read_block(block: slice) -> Result:
            tokens, corpus = self.encoder.encode(texts.part(block))
            pooled = self.bank.pool(corpus)
            return use(Reading(block, tokens, corpus, pooled, self.encoder.unknown_row))

        return in_parallel(read_block, texts.blocks(), threads)

    def without(self, words: Any) -> "Model":
        """The model that also ignores these words and patterns. Its record says which were not
        ignored in training, and loses the held-out figures, which no longer hold."""
        added = Ignored.of(words, "words").entries
        ignored = Ignored.of([*self.encoder.ignored.entries, *added])
        record = {name: value for name, value in self.record.items() if name != "held_out"}
        record["without"] = sorted({*record.get("without", []), *added})
        record["parameters"] = record.get("parameters", {}) | {"ignore": list(ignored.entries)}
        return replace(self, encoder=replace(self.encoder, ignored=ignored), record=record)

    def activations(self, texts: Texts, threads: int) -> np.ndarray:
        """θ: documents × filters."""
        out = np.empty((len(texts), self.bank.layout.n_filters), np.float32)
        self.read(
            texts, lambda reading: np.copyto(out[reading.block], reading.activations), threads
        )
        return out

    def scores(self, texts: Texts, threads: int) -> np.ndarray:
        """documents × outputs."""
        return np.concatenate(self.read(texts, lambda r: self.head.scores(r.activations), threads))
