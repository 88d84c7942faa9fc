"""Fitting the counting term: ridge regression on its features, each weighted by its IDF.

A common word's weight is its own parameter plus those of its 4-grams, so that they learn from every
word. The sum is stored, and when scoring only rare words are taken apart.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from glassgram import limits
from glassgram.data.examples import Examples
from glassgram.data.sampling import within_budget
from glassgram.data.texts import Texts
from glassgram.model.features.count_features import (
    ENDS_SCOPE,
    NEGATES,
    FeatureSet,
    combination_keys,
    mark_negated,
)
from glassgram.model.features.counts import CountingTerm
from glassgram.model.tasks.base import Task
from glassgram.runtime.threads import in_parallel
from glassgram.text import word_classes as w
from glassgram.text.copies import sources
from glassgram.text.encoder import Encoder
from glassgram.text.identifiers import identifier_mask
from glassgram.text.key_index import KeyIndex
from glassgram.text.letters import letters_between, rare_words
from glassgram.text.subwords import Subwords, subword_keys
from glassgram.text.tokeniser import Tokens, tokenise
from glassgram.text.vocabulary import MIN_DOCUMENTS, frequent_keys
from glassgram.training.initialisation import Initialisation
from glassgram.training.job import Job

_SAMPLE_TOKENS = 20_000_000
_SAMPLE_TARGETS = 10_000_000  # Documents × outputs.
_BLOCK_BYTES = 2_000_000
_SUBWORD_SCALE = 0.12
_PADDING = 0.5  # Of the median length.
_RIDGE = 1.2
_PRIOR_DOCUMENTS = 4
_ITERATIONS = 15


class CountingProblem(NamedTuple):
    """What all of a fit's runs share."""

    encoder: Encoder  # With the 4-grams.
    term: CountingTerm  # With weights of zero.
    documents: np.ndarray  # Ascending: all of the job's, unless they are very many.
    values: sparse.csr_array  # documents × features
    basis: sparse.csr_array  # features × parameters

    @classmethod
    def of(
        cls, job: Job, start: Initialisation, threads: int, check: Callable[[], None]
    ) -> "CountingProblem":
        """`check` is called now and then, and may raise to stop the work."""
        encoder, offsets, outputs = start.encoder, start.corpus.offsets, job.task.n_outputs
        order = job.rng.permutation(len(job.texts))[: _SAMPLE_TARGETS // outputs]
        documents = np.sort(within_budget(order, offsets, _SAMPLE_TOKENS))
        texts = job.texts if len(documents) == len(job.texts) else job.texts.take(documents)
        room = limits.COUNT_WEIGHTS // outputs - 1
        words = min(start.n_frequent, room // 2)
        edges = encoder.vocabulary.words.offsets[: words + 1]
        own = subword_keys(letters_between(encoder.vocabulary.words.data, edges[:-1], edges[1:]))
        writers = sources(job.texts, job.groups)[documents]
        roles = _roles(encoder.vocabulary.words.part(slice(0, words)))

        def candidates(part: Texts) -> Tokens:
            check()
            return _candidates(part, start.encoder, roles)

        found = frequent_keys(texts, writers, candidates, threads)[0]
        # Where room is short, the 4-grams of rare words come first: only those are read.
        keys = np.concatenate([found[found % 2 == 1], own[own > 0]])
        keys = keys[np.sort(np.unique(keys, return_index=True)[1])]
        subwords = Subwords(keys[: (room - words) // 3], words)
        combinations = KeyIndex(found[found % 2 == 0][: room - words - len(subwords)])
        padding = 1 + int(_PADDING * np.median(np.diff(offsets)))
        weights = np.zeros((1 + words + len(combinations) + len(subwords), outputs), np.float32)
        encoder, term = (
            replace(encoder, subwords=subwords),
            CountingTerm(FeatureSet(roles, combinations), padding, weights),
        )
        values = _feature_values(texts, encoder, term, threads)
        basis = _basis(values, term, subwords.rows(own.ravel()).reshape(own.shape))
        return cls(encoder, term, documents, values, basis)

    def solve(
        self, task: Task, rows: np.ndarray, examples: Examples, check: Callable[[], None]
    ) -> CountingTerm:
        """From the documents `rows`, given the examples of all. By conjugate gradients on the dual,
        which has a coefficient for each document and output."""
        used = np.flatnonzero(np.isin(self.documents, rows))
        values, examples = self.values[used], examples.take(self.documents[used])
        targets, weights = task.targets(examples), examples.weights.reshape(len(used), -1)
        mean = (targets * weights).sum(axis=0) / weights.sum(axis=0)
        ridge = (_RIDGE / np.maximum(weights, 1e-6)).astype(np.float32)
        variances = prior_variances(values, self.term, targets, weights)

        def to_weights(dual: np.ndarray) -> np.ndarray:
            return np.asarray(self.basis @ (variances * (self.basis.T @ (values.T @ dual))))

        residual = (targets - mean).astype(np.float32)
        dual, step, product = np.zeros_like(residual), np.zeros_like(residual), np.float32(1)
        for _ in range(_ITERATIONS):
            check()
            scaled = residual / (1 + ridge)  # The diagonal, roughly.
            previous, product = product, (residual * scaled).sum(axis=0)
            step = scaled + step * product / (previous + np.float32(1e-30))
            change = values @ to_weights(step) + ridge * step
            length = product / ((step * change).sum(axis=0) + np.float32(1e-30))
            dual, residual = dual + length * step, residual - length * change
        return replace(self.term, weights=to_weights(dual))

    def sums(self, term: CountingTerm, texts: Texts) -> np.ndarray:
        parts = (self.encoder.encode(texts.part(block))[1] for block in texts.blocks())
        return np.concatenate([term.sums(*term.uses(c), c.cells_each) for c in parts])


def prior_variances(
    values: sparse.csr_array, term: CountingTerm, targets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """parameters × 1. A word or pair may weigh more the further its documents' mix of labels is
    from the whole's, by the χ² distance. That quiets the many that say nothing."""
    present = sparse.csr_array(
        (np.ones_like(values.data), values.indices, values.indptr), values.shape
    )
    mix = ((targets * weights).sum(axis=0) + 0.5) / (weights.sum(axis=0) + 1)
    excess, totals = (
        present.T @ a.astype(np.float32) for a in ((targets - mix) * weights, weights)
    )
    distances = np.sqrt(((excess / (totals + _PRIOR_DOCUMENTS)) ** 2 / mix).sum(axis=1))
    own = slice(1 + term.features.words + len(term.features.combinations))
    uses, out = totals[own].mean(axis=1), np.ones((len(distances), 1), np.float32)
    typical = np.sqrt(np.sum(uses * distances[own] ** 2) / max(uses.sum(), 1))
    out[own, 0] = distances[own] / (typical or 1)
    return out


def _roles(words: Texts) -> np.ndarray:
    """They are stored, so that a later change to the word lists changes no model's scores."""
    tokens = tokenise(words)
    bits, roles = w.word_classes(tokens).bits, np.zeros(len(words) + 1, np.uint8)
    rows = 1 + tokens.documents(np.arange(len(bits)))
    roles[rows[bits & (w.SEPARATOR & ~(w.QUOTE | w.HYPHEN) | w.CONTRAST | w.OPENER) > 0]] = (
        ENDS_SCOPE
    )
    roles[rows[bits & w.NEGATION > 0]] = NEGATES
    return roles


def _candidates(texts: Texts, encoder: Encoder, roles: np.ndarray) -> Tokens:
    """The keys of common words' combinations and of rare words' 4-grams, outside identifiers."""
    tokens, corpus = encoder.encode(texts)
    rows, offsets, *_ = corpus.by_cell()
    public, negated = ~identifier_mask(texts, tokens), np.empty(len(rows), bool)
    mark_negated(rows, offsets, roles, negated)
    common = public & (rows > 0) & (rows < len(roles))
    paired = common & np.roll(common, 1)
    paired[offsets[offsets < len(rows)]] = False
    pairs, singles = np.flatnonzero(paired), np.flatnonzero(common & negated)
    rare, _, letters = rare_words(texts, tokens, rows, len(roles) - 1)
    subwords = subword_keys(letters) * public[rare, None]
    positions = np.concatenate([pairs, singles, rare[subwords.nonzero()[0]]])
    keys = (
        combination_keys(rows[pairs - 1], rows[pairs]),
        combination_keys(rows[singles] * 0, rows[singles]),
    )
    order = positions.argsort(kind="stable")
    return tokens.take(positions[order])._replace(
        keys=np.concatenate([*keys, subwords[subwords > 0]])[order]
    )


def _feature_values(
    texts: Texts, encoder: Encoder, term: CountingTerm, threads: int
) -> sparse.csr_array:
    def tabulate(block: slice) -> sparse.csr_array:
        corpus = encoder.encode(texts.part(block))[1]
        uses, shares = term.uses(corpus)
        offsets = uses.offsets[:: corpus.cells_each].astype("i4")
        shape = len(offsets) - 1, len(term.weights)
        # By columns, a document's uses of a feature lie together without being sorted.
        values = sparse.csr_array((shares, uses.features, offsets), shape).tocsc()
        values.sum_duplicates()
        return values.tocsr()

    parts = in_parallel(tabulate, texts.blocks(_BLOCK_BYTES), threads)
    return sparse.csr_array(sparse.vstack(parts, "csr"))


def _basis(values: sparse.csr_array, term: CountingTerm, subwords: np.ndarray) -> sparse.csr_array:
    """`subwords` are the rows of each common word's 4-grams. The scale gives a document's words and
    pairs a mean squared length of 1."""
    n_documents, n_features = values.shape
    first = 1 + term.features.words + len(term.features.combinations)
    words, grams = 1 + subwords.nonzero()[0], first - 1 + subwords[subwords > 0]
    counts = np.bincount(values.indices, minlength=n_features)
    counts = counts + np.bincount(grams, counts[words], n_features)
    idf = 1 + np.log((1 + n_documents) / (1 + np.clip(counts, MIN_DOCUMENTS, n_documents)))
    squares = np.bincount(values.indices, values.data**2, n_features)
    length = np.sqrt((squares * idf**2)[:first].sum() / n_documents) or 1
    idf[0], rarest = 0, idf[0]
    own = np.concatenate([idf[:first], _SUBWORD_SCALE * rarest * idf[first:]])
    every = np.arange(n_features)
    cells = np.concatenate([own, _SUBWORD_SCALE * idf[words] * idf[grams]]) / length
    places = np.concatenate([every, words]), np.concatenate([every, grams])
    return sparse.csr_array((cells.astype(np.float32), places), (n_features, n_features))
