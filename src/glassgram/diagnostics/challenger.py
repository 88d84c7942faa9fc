"""The challenger model: TF-IDF and a linear SVM, trained on the same rows."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

from glassgram.data.duplicates import pair_keys
from glassgram.data.sampling import within_budget
from glassgram.data.splitting import hold_out
from glassgram.data.texts import Texts
from glassgram.diagnostics.evaluation import Evaluation
from glassgram.model.tasks.base import Task
from glassgram.model.thresholds import best_thresholds
from glassgram.runtime.threads import in_parallel
from glassgram.text.copies import copy_groups
from glassgram.text.encoder import read_tokens

_MOST_DOCUMENTS = 100_000
_MOST_BYTES = 30_000_000
_COLUMN_BITS = 22
_COSTS = (1.0, 0.3, 3.0)  # The first wins a tie, and serves when too few rows can be held out.
_HELD_OUT = 0.2
_TOLERANCE = 0.05


class ChallengerResult(NamedTuple):
    decisions: np.ndarray  # As `Task.decide` gives them.
    trained_on: int  # Documents.
    cost: float  # The SVM's C.


def fit_challenger(evaluation: Evaluation, texts: Texts, labels: np.ndarray) -> ChallengerResult:
    """Train on `texts`, tuning on a fifth of them, and decide the evaluated documents.

    The terms are tokens and pairs of tokens, less what the model ignores. Chinese and Japanese
    characters are tokens.
    """
    rng = np.random.default_rng(evaluation.seed)
    order = within_budget(rng.permutation(len(texts))[:_MOST_DOCUMENTS], texts.offsets, _MOST_BYTES)
    if len(order) < len(texts):
        texts, labels = texts.take(order), labels[order]
    counts = _counts(evaluation, texts)
    used = np.flatnonzero(counts.getnnz(axis=0))
    columns = used if len(used) else [0]
    weighting = TfidfTransformer(sublinear_tf=True)
    features = weighting.fit_transform(counts[:, columns])
    asked = weighting.transform(_counts(evaluation, evaluation.texts)[:, columns])
    groups = copy_groups(texts, evaluation.threads)
    split = hold_out(evaluation.task.strata(labels), groups, _HELD_OUT, rng)
    cost, thresholds = _tune(evaluation.task, features, labels, split, evaluation.seed)
    margins = _margins(evaluation.task, features, labels, asked, cost, evaluation.seed)
    return ChallengerResult(_decide(margins, thresholds), len(texts), cost)


def _counts(evaluation: Evaluation, texts: Texts) -> Any:
    """documents × hashed terms."""

    def count(block: slice) -> Any:
        tokens = read_tokens(texts.part(block), evaluation.model.encoder.ignored, None)
        terms = np.column_stack([tokens.keys, pair_keys(tokens.keys, tokens.offsets)]).ravel()
        columns = (terms >> np.uint64(64 - _COLUMN_BITS)).astype(np.int32)
        shape = len(tokens.offsets) - 1, 2**_COLUMN_BITS
        counts = csr_matrix((np.ones(len(columns)), columns, 2 * tokens.offsets), shape)
        counts.sum_duplicates()
        return counts

    return vstack(in_parallel(count, texts.blocks(), evaluation.threads), format="csr")


def _tune(
    task: Task, features: Any, labels: np.ndarray, split: tuple[np.ndarray, np.ndarray], seed: int
) -> tuple[float, np.ndarray | None]:
    """The best cost on held-out rows and, with several labels, each label's best threshold."""
    kept, held = split
    if not len(held):
        return _COSTS[0], np.zeros(len(task.classes)) if task.multilabel else None
    fitting, asked = (task, features[kept], labels[kept]), features[held]
    truth, trials = task.indicators(labels[held]), []
    for cost in _COSTS:
        margins = _margins(*fitting, asked, cost, seed)
        thresholds = _thresholds(margins, truth) if task.multilabel else None
        predicted = task.indicators(_decide(margins, thresholds))
        overlap = (truth & predicted).sum() / max((truth | predicted).sum(), 1)
        trials.append((overlap, cost, thresholds))
        if overlap > trials[0][0]:
            break  # If the lower cost is better, the higher and slower one is unlikely to be.
    return max(trials, key=lambda trial: trial[0])[1:]


def _margins(
    task: Task, features: Any, labels: np.ndarray, asked: Any, cost: float, seed: int
) -> np.ndarray:
    """documents × classes, each against the rest. The fits run in turn because they share one
    random generator, so threads would change the result."""
    svm = LinearSVC(C=cost, dual=True, tol=_TOLERANCE, random_state=seed % 2**32)

    def margin(member: np.ndarray) -> np.ndarray:
        if member.all() or not member.any():
            return np.full(asked.shape[0], np.inf if member.any() else -np.inf)
        return np.asarray(svm.fit(features, member).decision_function(asked))

    outputs = task.hard_targets(labels).T
    return task.class_scores(np.column_stack([margin(member) for member in outputs]))


def _thresholds(margins: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The margin from which up each label has its highest F1; 0 for a label that is absent."""
    best = best_thresholds(margins, truth, np.ones(len(truth)))
    return np.where(truth.any(axis=0) & np.isfinite(best), best, 0)


def _decide(margins: np.ndarray, thresholds: np.ndarray | None) -> np.ndarray:
    return margins.argmax(axis=1) if thresholds is None else margins >= thresholds
