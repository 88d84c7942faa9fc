"""Topics that are commoner in newer text: words, pairs and clusters, by Fisher's exact test.

The clusters are made from both samples together, blind to which is which, so the test holds for
them too. They find a topic that no single word marks.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import hypergeom
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from glassgram.data.texts import Texts
from glassgram.diagnostics.document_vectors import document_vectors
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS, Evaluation
from glassgram.text import word_classes as w
from glassgram.text.characters import UNSPACED
from glassgram.text.identifiers import identifier_mask
from glassgram.text.printable import one_line
from glassgram.text.tokeniser import MIX, by_cell

_SIGNIFICANCE = 0.008  # For all terms together, and again for all clusters.
_LEAST_RISE, _LEAST_RATIO = 0.01, 2.0
_CLUSTERS, _DIMENSIONS, _LEAST_CLUSTERED = (10, 20, 40), 40, 100
_SAME_TOPIC = 0.3  # The share of a group's documents that a topic must hold to take in the rest.
_MOST_TOPICS, _NAMES = 5, 5
_NAMING_SHARE = 0.15  # Of the documents that have the most telling term.


class Topic(NamedTuple):
    names: list[str]  # Its most telling words and pairs.
    before: int  # Documents.
    newer: np.ndarray  # Positions among the newer texts, the most typical first.


class _Terms(NamedTuple):
    present: Any  # documents × terms, sparse, of 0s and 1s.
    spellings: list[str]


def find_topics(evaluation: Evaluation, before: Texts, newer: Texts) -> list[Topic]:
    """The most surprising first."""
    both = Texts.concatenate([before, newer])
    terms, is_newer = _terms(evaluation, both), np.arange(len(both)) >= len(before)
    kinds = terms.present, _clusters(evaluation, both, terms.present)
    risen = sorted(
        (pair for groups in kinds for pair in _risen(groups, is_newer)), key=lambda p: p[0]
    )
    found: list[np.ndarray] = []
    for _, members in risen:
        own = members[is_newer[members]]
        shared = [np.isin(own, topic).mean() for topic in found]
        if max(shared, default=0) < _SAME_TOPIC:
            found.append(members)
            continue
        at = int(np.argmax(shared))
        found[at] = min(
            found[at], np.union1d(found[at], members), key=lambda m: _chance(m, is_newer)
        )
    return [_describe(evaluation, both, terms, m, len(before)) for m in found[:_MOST_TOPICS]]


def _chance(members: np.ndarray, is_newer: np.ndarray) -> float:
    """The log p value of so many newer documents among these."""
    hits = is_newer[members].sum()
    return float(hypergeom.logsf(hits - 1, len(is_newer), is_newer.sum(), len(members)))


def _terms(evaluation: Evaluation, texts: Texts) -> _Terms:
    """Content words, and pairs of one with another or with a particle, as in "top up"."""
    tokens = evaluation.model.encoder.encode(texts)[0]
    word = (tokens.kinds <= UNSPACED) & ~identifier_mask(texts, tokens)
    bits = w.word_classes(tokens).bits
    singles = np.flatnonzero(word & (bits & w.FUNCTION_WORD == 0))
    closes = np.zeros(len(word) + 1, bool)
    closes[by_cell(texts, tokens)[1].offsets] = True
    pairs = singles[~closes[singles + 1]]
    seconds = pairs + 1 + ((bits[pairs + 1] & w.HYPHEN > 0) & ~closes[pairs + 2])
    kept = word[seconds] & ((bits[seconds] & w.FUNCTION_WORD == 0) | (bits[seconds] & w.SUFFIX > 0))
    pairs, seconds = pairs[kept], seconds[kept]
    firsts, lasts = np.append(singles, pairs), np.append(singles, seconds)
    keys = np.append(tokens.keys[singles], tokens.keys[pairs] * MIX + tokens.keys[seconds])
    term, distinct = pd.factorize(keys)
    cells = np.ones(len(term), bool), (tokens.documents(firsts), term)
    present = sparse.csc_array(cells, (len(texts), len(distinct)))
    common, example = (
        np.flatnonzero(np.diff(present.indptr) >= QUOTABLE_DOCUMENTS),
        np.zeros(len(distinct), int),
    )
    example[term] = np.arange(len(term))
    quoted = tokens.quote(texts, firsts[example[common]], lasts[example[common]])
    return _Terms(present[:, common].astype(np.float32), [one_line(q).lower() for q in quoted])


def _clusters(evaluation: Evaluation, texts: Texts, present: Any) -> Any:
    """documents × clusters: k-means at several sizes, on two views of the texts. One is their
    weighted terms, and the other their mean word vectors."""
    seed, columns = evaluation.seed, []
    if min(present.shape) < _LEAST_CLUSTERED:
        return sparse.csc_array((len(texts), 0))
    rarity = np.log(len(texts) / present.sum(axis=0))
    means = document_vectors(evaluation.model, texts, "uniform", False, evaluation.threads)
    with threadpool_limits(1):
        for view in present.multiply(rarity).tocsr(), means - means.mean(axis=0):
            axes, strengths, _ = randomized_svd(normalize(view), _DIMENSIONS, random_state=seed)
            points = normalize(axes * strengths)
            distinct = len(np.unique(points.round(5), axis=0))
            for size in [size for size in _CLUSTERS if 2 * size <= distinct]:
                found = KMeans(size, n_init=1, random_state=seed).fit_predict(points)
                columns += [found == cluster for cluster in np.unique(found)]
    return sparse.csc_array(np.array(columns, np.float32).reshape(-1, len(texts)).T)


def _risen(groups: Any, is_newer: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """Each group that is much commoner in the newer text: its log p value and its documents.

    The correction for many tests leaves out groups too small ever to pass (Tarone 1990).
    """
    sizes, hits = np.diff(groups.indptr), (groups.T @ is_newer.astype(np.float32)).astype(int)
    total, newer = len(is_newer), is_newer.sum()
    distinct, counts = np.unique(sizes, return_counts=True)
    best = hypergeom.pmf(np.minimum(distinct, newer), total, newer, distinct)
    tests = next(k for k in 1.1 ** np.arange(200) if counts[best < _SIGNIFICANCE / k].sum() <= k)
    old, new = (sizes - hits) / (total - newer), hits / newer
    tried = np.flatnonzero((new >= old + _LEAST_RISE) & (new >= _LEAST_RATIO * old))
    chances = hypergeom.logsf(hits[tried] - 1, total, newer, sizes[tried])
    return [
        (chance, groups.indices[groups.indptr[i] : groups.indptr[i + 1]])
        for i, chance in zip(tried, chances, strict=True)
        if chance < np.log(_SIGNIFICANCE / tests)
    ]


def _describe(
    evaluation: Evaluation, both: Texts, terms: _Terms, members: np.ndarray, n_before: int
) -> Topic:
    own = members[members >= n_before]
    inside = terms.present[own].sum(axis=0)
    outside = (terms.present.sum(axis=0) - inside + 1) / (len(both) - len(own) + 1)
    telling = inside / len(own) * np.log((inside + 0.1) / len(own) / outside)
    best = np.argsort(-telling, kind="stable")[: 6 * _NAMES]
    best = best[inside[best] >= _NAMING_SHARE * inside[best[0]]]
    best = best[evaluation.quotable([terms.spellings[i] for i in best], both) & (telling[best] > 0)]
    candidates = [terms.spellings[i] for i in best]
    # A word gives way to a pair that holds it and is nearly as telling.
    names = [
        name
        for i, name in enumerate(candidates)
        if not any(
            name in other and name != other and telling[best[j]] > telling[best[i]] / 2
            for j, other in enumerate(candidates)
        )
    ]
    typical = (
        terms.present[own][:, best] @ telling[best] / np.sqrt(terms.present[own].sum(axis=1) + 1)
    )
    order = np.argsort(-typical, kind="stable")
    return Topic(names[:_NAMES], len(members) - len(own), own[order] - n_before)
