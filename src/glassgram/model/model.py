"""A trained model and its forward pass: the only way to scores and attributions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from glassgram.data.texts import Texts
from glassgram.model.features.backward import ByDimension, input_gradient
from glassgram.model.features.count_features import Uses
from glassgram.model.features.counts import CountingTerm, Placed
from glassgram.model.features.filters import FilterBank, Pooled
from glassgram.model.features.leave_one_out import activations_without
from glassgram.model.features.placement import (
    Rule,
    gather_phrases,
    join_cells,
    scatter,
    scatter_by_dimension,
    slot_positions,
)
from glassgram.model.heads import Linear, NetworkHead
from glassgram.model.merged import Head, MergedHead
from glassgram.model.metadata import Metadata
from glassgram.model.tasks.base import Task
from glassgram.runtime.matmul import dense
from glassgram.runtime.memory import reuse_freed_memory
from glassgram.runtime.threads import in_parallel
from glassgram.text.characters import PUNCTUATION
from glassgram.text.copies import fingerprints
from glassgram.text.encoder import Corpus, Encoder, sums_by_document
from glassgram.text.ignored import Ignored
from glassgram.text.spans import Spans, Words
from glassgram.text.tokeniser import Tokens

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Model:
    encoder: Encoder
    bank: FilterBank
    head: Head
    task: Task
    mean_activations: np.ndarray  # Over the training documents.
    metadata: Metadata = field(default_factory=Metadata)
    fingerprints: np.ndarray | None = None  # Of the training documents, sorted. None if unknown.
    counts: CountingTerm | None = None
    # Of the file that it was loaded from. A changed copy has none.
    file_sha256: str | None = field(default=None, init=False)

    @property
    def record(self) -> dict[str, Any]:
        """The metadata in JSON's types."""
        return self.metadata.to_record()

    @property
    def fields(self) -> tuple[str, ...]:
        """The text columns that it was trained on, if there were several."""
        names = self.metadata.columns.get("text")
        return tuple(names) if isinstance(names, list) else ()

    @property
    def filter_widths(self) -> np.ndarray:
        return self.bank.layout.places[:, 0]

    @property
    def n_counted(self) -> int:
        """How many activations come after the filters'."""
        return 0 if self.counts is None else self.counts.weights.shape[1]

    @property
    def word_vectors(self) -> np.ndarray:
        return self.bank.vectors

    @property
    def network(self) -> NetworkHead:
        """The head or, if it is merged, the network that routes."""
        return self.head.router.network if isinstance(self.head, MergedHead) else self.head

    @property
    def n_clusters(self) -> int | None:
        """None unless the head is merged."""
        return len(self.head.weights) if isinstance(self.head, MergedHead) else None

    def map(
        self, texts: Texts, use: Callable[["ForwardPass"], Result], threads: int
    ) -> list[Result]:
        """Pass each block's forward pass to `use` while it is still in the CPU's cache."""

        def run(block: slice) -> Result:
            tokens, corpus = self.encoder.encode(texts.part(block))
            return use(ForwardPass(self, block, tokens, corpus, *self.featurise(corpus)))

        reuse_freed_memory()
        return in_parallel(run, texts.blocks(), threads)

    def featurise(
        self, corpus: Corpus
    ) -> tuple[Pooled, tuple[Uses, np.ndarray] | None, np.ndarray]:
        """The filters' results, the counting term's, and all activations."""
        pooled = self.bank.pool(corpus)
        if self.counts is None:
            return pooled, None, pooled.theta(corpus)
        uses = self.counts.uses(corpus)
        parts = pooled.theta(corpus), self.counts.sums(*uses, corpus.cells_each)
        return pooled, uses, np.concatenate(parts, axis=1)

    def activations(self, texts: Texts, threads: int) -> np.ndarray:
        """For each document, the filters' θ and then the counting term's sums."""
        out = np.empty((len(texts), self.bank.layout.n_filters + self.n_counted), np.float32)
        self.map(texts, lambda forward: np.copyto(out[forward.block], forward.activations), threads)
        return out

    def scores(self, texts: Texts, threads: int) -> np.ndarray:
        """documents × outputs."""
        return np.concatenate(self.map(texts, ForwardPass.scores, threads))

    def decide(self, texts: Texts, threads: int) -> np.ndarray:
        return self.task.decide(self.scores(texts, threads))

    def score_corpus(self, corpus: Corpus) -> np.ndarray:
        return self.score_activations(self.featurise(corpus)[-1])

    def score_activations(self, activations: np.ndarray) -> np.ndarray:
        return self.head.scores(activations)

    def linearise(self, activations: np.ndarray, direction: np.ndarray) -> Linear:
        """The linear model of `scores · direction` in each document's region."""
        return self.head.local(activations, direction)

    def with_head(self, head: Head) -> "Model":
        """Its logits are centred, so that a class's score means its lead over the average class.
        The held-out metrics were the old head's, and are dropped."""
        return replace(self, head=head.centre(self.task)).with_metadata(held_out=None)

    def with_background(self, texts: Texts, threads: int) -> "Model":
        """With the mean activations of these documents."""
        sums = self.map(texts, lambda f: f.activations.sum(axis=0, dtype=float), threads)
        return replace(self, mean_activations=np.sum(sums, axis=0) / len(texts))

    def with_training_texts(self, texts: Texts, threads: int) -> "Model":
        """The model that also recognises these documents, if it knows its earlier ones."""
        if self.fingerprints is None:
            return self
        known = np.union1d(self.fingerprints, fingerprints(texts, threads))
        return replace(self, fingerprints=known[known > 0])

    def trained_on(self, texts: Texts, threads: int) -> np.ndarray | None:
        """Whether each document has the words of a training document; None if it cannot tell."""
        known = self.fingerprints
        return None if known is None else np.isin(fingerprints(texts, threads), known)

    def without_counts(self) -> "Model":
        """Its head must then be replaced by one for the filters alone."""
        return replace(self, encoder=replace(self.encoder, subwords=None), counts=None)

    def with_metadata(self, **changes: Any) -> "Model":
        return replace(self, metadata=msgspec.structs.replace(self.metadata, **changes))

    def without(self, words: Any) -> "Model":
        """The model that also ignores these words and patterns. Its held-out metrics no longer
        hold, and are dropped."""
        added = Ignored.of(words, "words").entries
        ignored = Ignored.of([*self.encoder.ignored.entries, *added])
        return replace(self, encoder=replace(self.encoder, ignored=ignored)).with_metadata(
            held_out=None,
            without=sorted({*self.metadata.without, *added}),
            parameters=self.metadata.parameters | {"ignore": list(ignored.entries)},
        )


class ForwardPass(NamedTuple):
    """A block of documents' activations, and every way from those back to the tokens."""

    model: Model
    block: slice  # The documents' positions in the whole input.
    tokens: Tokens
    corpus: Corpus
    pooled: Pooled
    uses: tuple[Uses, np.ndarray] | None
    activations: np.ndarray

    @property
    def theta(self) -> np.ndarray:
        """The filters' activations alone."""
        return self.pooled.theta(self.corpus)

    @property
    def biases(self) -> np.ndarray:
        """The part of each activation that is no token's own."""
        return np.append(self.model.bank.biases, np.zeros(self.model.n_counted, np.float32))

    def active(self) -> np.ndarray:
        """documents × activations: whether each has tokens that its relevance can go to."""
        filled = np.diff(self.corpus.offsets)[:, None] > 0
        return np.hstack([self.theta > 0, filled.repeat(self.model.n_counted, 1)])

    def scores(self) -> np.ndarray:
        return self.model.score_activations(self.activations)

    def unknown_share(self, punctuation: bool = True) -> np.ndarray:
        """Each document's share of tokens that the vocabulary lacks; 0 if it has no tokens."""
        rows, offsets, *_ = self.corpus
        counted = punctuation | (self.tokens.kinds < PUNCTUATION)
        unknown = sums_by_document(counted & (rows == self.model.encoder.unknown_row), offsets)
        return unknown / np.maximum(sums_by_document(counted, offsets), 1)

    def mask(self, kept: np.ndarray) -> "ForwardPass":
        """The pass in which all other tokens have zero vectors and are not counted."""
        corpus = self.corpus.mask(kept)
        return ForwardPass(
            self.model, self.block, self.tokens, corpus, *self.model.featurise(corpus)
        )

    def words(self, values: np.ndarray) -> Words:
        """The columns are copied, so that the tokeniser's spare room around them is freed."""
        tokens, encoder = self.tokens, self.model.encoder
        known, read_as = (
            self.corpus.rows != encoder.unknown_row,
            encoder.read_as(tokens, self.corpus),
        )
        return Words(
            tokens.offsets, tokens.starts.copy(), tokens.ends.copy(), known, read_as, values
        )

    def place(self, rule: Rule) -> tuple[Words, Spans]:
        """Each token's and each phrase's relevance."""
        bank, (corpus, pooled, rule, counted) = self.model.bank, self._by_cell(rule)
        values, totals = scatter(bank, corpus, pooled, rule, counted)
        phrases = gather_phrases(bank.layout, corpus, pooled, totals, counted)
        return self.words(values), join_cells(phrases, self.corpus)

    def place_on_words(self, rule: Rule) -> Words:
        return self.words(scatter(self.model.bank, *self._by_cell(rule))[0])

    def place_by_dimension(self, rule: Rule) -> ByDimension:
        return scatter_by_dimension(self.model.bank, *self._by_cell(rule))

    def place_counts(self, scale: np.ndarray, constant: np.ndarray | None = None) -> Placed | None:
        """The counting term's part of a `Rule`, if there is such a term."""
        if self.model.counts is None or self.uses is None:
            return None
        own, corpus = slice(-self.model.n_counted, None), self.corpus
        scale, lengths = corpus.for_cells(scale), np.diff(corpus.offsets)
        placed = self.model.counts.place(*self.uses, scale, len(corpus.rows))
        if constant is not None and constant[:, own].any():
            placed.own[:] += np.repeat(
                constant[:, own].sum(axis=1) / np.maximum(lengths, 1), lengths
            )
        return placed

    def _by_cell(self, rule: Rule) -> tuple[Corpus, Pooled, Rule, Placed | None]:
        counted = self.place_counts(rule.scale, rule.constant)
        return self.corpus.by_cell(), self.pooled, rule.for_cells(self.corpus), counted

    def input_gradient(self, direction: np.ndarray) -> ByDimension:
        """Of `scores · direction`, at each token's vector."""
        weights = self.model.linearise(self.activations, direction).weights
        bank, corpus = self.model.bank, self.corpus
        gradient = corpus.for_cells(weights[:, : len(bank.biases)])
        return input_gradient(bank, corpus.by_cell(), self.pooled, gradient)

    def filled_shares(self) -> np.ndarray:
        """documents × activations: the share of each winning window's slots that hold a token."""
        starts, lengths = self.pooled.windows, np.diff(self.corpus.by_cell().offsets)[:, None]
        widths = self.model.filter_widths
        shares = (np.minimum(starts + widths, lengths) - np.maximum(starts, 0)) / widths
        shares = self.pooled.in_documents(self.corpus, shares)
        return np.pad(shares, ((0, 0), (0, self.model.n_counted)), constant_values=1)

    def slot_positions(self) -> Iterator[np.ndarray]:
        slots = slot_positions(self.model.bank.layout, self.corpus.by_cell(), self.pooled)
        return (self.pooled.in_documents(self.corpus, positions) for positions in slots)

    def slot_scores(self, index: int, positions: np.ndarray) -> np.ndarray:
        """A filter's products with the tokens at `positions`, one a slot; 0 where that is -1."""
        slots = self.model.bank.layout.slots(index)
        rows = np.where(positions >= 0, self.corpus.rows[positions], 0)[: len(slots)]
        return self.model.bank.table(rows)[rows, slots]

    def deletion_effects(
        self, direction: np.ndarray, in_place: bool, longer: Corpus | None = None
    ) -> np.ndarray:
        """For each token, `scores · direction` less the same without it. `longer` is these
        documents cut later, if a removal can let in a token that `max_tokens` cut off."""
        scores, values = self.scores(), np.empty(len(self.corpus.rows))
        starts, corpus = self.corpus.offsets, longer or self.corpus
        for i, first, without in activations_without(
            self.model.bank, self.model.counts, corpus, in_place
        ):
            out = values[starts[i] : starts[i + 1]][first : first + len(without)]
            change = scores[i] - self.model.score_activations(without)
            out[:] = dense(change, direction[i, None])[: len(out), 0]
        return values
