"""A rival that shows what a plain method achieves on the same rows: TF-IDF and a linear SVM."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

from glassgram.diagnostics.class_figures import memberships
from glassgram.diagnostics.evidence import Evidence
from glassgram.diagnostics.near_duplicates import pair_keys
from glassgram.runtime.threads import in_parallel
from glassgram.text.texts import Texts
from glassgram.training.examples import Examples

_MOST_DOCUMENTS = 100_000
_MOST_BYTES = 30_000_000
_COLUMN_BITS = 22
_COSTS = (1.0, 0.3, 3.0)  # The first wins a tie, and serves when too few rows can be held out.
_HELD_OUT = 0.2
_TOLERANCE = 0.05


class Challenge(NamedTuple):
    decisions: np.ndarray  # As `Task.decide` gives them.
    trained_on: int  # Documents.
    cost: float  # The SVM's C.


def challenge(evidence: Evidence, texts: Texts, examples: Examples) -> Challenge:
    """Train on `texts`, tuning on a fifth of them, and decide the evidence's documents.

    The terms are tokens and pairs of tokens, less what the model ignores. Chinese and Japanese
    characters are tokens.
    """
    rng = np.random.default_rng(evidence.seed)
    order = rng.permutation(len(texts))[:_MOST_DOCUMENTS]
    order = order[: np.searchsorted(np.diff(texts.offsets)[order].cumsum(), _MOST_BYTES) + 1]
    if len(order) < len(texts):
        texts, examples = texts.take(order), examples.take(order)
    counts = _counts(evidence, texts)
    used = np.flatnonzero(counts.getnnz(axis=0))
    columns = used if len(used) else [0]
    weighting = TfidfTransformer(sublinear_tf=True)
    features = weighting.fit_transform(counts[:, columns])
    asked = weighting.transform(_counts(evidence, evidence.texts)[:, columns])
    cost, thresholds = _tuned(features, examples, rng, evidence.seed)
    margins = _margins(features, examples, asked, cost, evidence.seed)
    return Challenge(_decided(margins, thresholds), len(texts), cost)


def _counts(evidence: Evidence, texts: Texts) -> Any:
    """documents × hashed terms."""

    def count(block: slice) -> Any:
        tokens = evidence.model.encoder.ignored.tokens(texts.part(block), None)
        terms = np.column_stack([tokens.keys, pair_keys(tokens)]).ravel()
        columns = (terms >> np.uint64(64 - _COLUMN_BITS)).astype(np.int32)
        shape = len(tokens.offsets) - 1, 2**_COLUMN_BITS
        counts = csr_matrix((np.ones(len(columns)), columns, 2 * tokens.offsets), shape)
        counts.sum_duplicates()
        return counts

    return vstack(in_parallel(count, texts.blocks(), evidence.threads), format="csr")


def _tuned(
    features: Any, examples: Examples, rng: np.random.Generator, seed: int
) -> tuple[float, np.ndarray | None]:
    """The best cost on held-out rows and, with several labels, each label's best threshold."""
    task = examples.task
    kept, held = examples.split(_HELD_OUT, rng)
    if not len(held):
        return _COSTS[0], np.zeros(len(task.classes)) if task.multilabel else None
    fitting, asked = (features[kept], examples.take(kept)), features[held]
    truth, trials = memberships(task, examples.labels[held]), []
    for cost in _COSTS:
        margins = _margins(*fitting, asked, cost, seed)
        thresholds = _thresholds(margins, truth) if task.multilabel else None
        predicted = memberships(task, _decided(margins, thresholds))
        overlap = (truth & predicted).sum() / max((truth | predicted).sum(), 1)
        trials.append((overlap, cost, thresholds))
        if overlap > trials[0][0]:
            break  # If the lower cost is better, the higher and slower one is unlikely to be.
    return max(trials, key=lambda trial: trial[0])[1:]


def _margins(features: Any, examples: Examples, asked: Any, cost: float, seed: int) -> np.ndarray:
    """documents × classes, each against the rest. The fits run in turn because they share one
    random generator, so threads would change the result."""
    truth = memberships(examples.task, examples.labels)
    svm = LinearSVC(C=cost, dual=True, tol=_TOLERANCE, random_state=seed % 2**32)

    def margin(member: np.ndarray) -> np.ndarray:
        if member.all() or not member.any():
            return np.full(asked.shape[0], np.inf if member.any() else -np.inf)
        return np.asarray(svm.fit(features, member).decision_function(asked))

    outputs = truth.T[-examples.task.n_outputs :]
    return examples.task.class_scores(np.column_stack([margin(member) for member in outputs]))


def _thresholds(margins: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The margin from which up each label has its highest F1; 0 for a label that is absent."""
    order = np.argsort(-margins, axis=0, kind="stable")
    hits = np.take_along_axis(truth, order, 0).cumsum(axis=0)
    best = (hits / (np.arange(1, len(hits) + 1)[:, None] + hits[-1])).argmax(axis=0)
    ranked, labels = np.take_along_axis(margins, order, 0), np.arange(truth.shape[1])
    between = (ranked[best, labels] + ranked[np.minimum(best + 1, len(hits) - 1), labels]) / 2
    return np.where((hits[-1] > 0) & np.isfinite(between), between, 0)


def _decided(margins: np.ndarray, thresholds: np.ndarray | None) -> np.ndarray:
    return margins.argmax(axis=1) if thresholds is None else margins >= thresholds
