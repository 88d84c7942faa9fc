"""The L1 path: fewer regions for a stronger penalty, and what they cost (Zhao et al., Figure 4).

The filters are trained once. Each penalty then retrains only the head, from where the last ended.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from glassgram.errors import GlassgramError
from glassgram.model.heads import NetworkHead
from glassgram.model.model import Model
from glassgram.text.texts import Texts
from glassgram.training.calibration import calibration
from glassgram.training.examples import Examples
from glassgram.training.fit import finished, judged, trained
from glassgram.training.head_learner import random_head
from glassgram.training.job import Job
from glassgram.training.penalty import pruned
from glassgram.training.recipe import HEAD_RECIPE
from glassgram.training.refit import refit_head
from glassgram.training.settings import check_amount
from glassgram.training.trainer import PRUNING_SAMPLE

PENALTIES = (0, 1e-4, 3e-4, 1e-3, 2e-3, 3e-3, 5e-3, 7e-3, 1e-2, 1.5e-2, 2e-2, 3e-2, 5e-2)
_RECIPE = replace(HEAD_RECIPE, min_steps=400)
# With many classes, a head that L1 has thinned enough can be far worse than a plain small one.
# A fallback wins if it is more accurate by this much.
_FALLBACK_MARGIN = 0.01


class _Candidate(NamedTuple):
    head: NetworkHead
    row: dict[str, Any]


class _Search:
    def __init__(self, job: Job, test: tuple[Texts, Examples] | None = None) -> None:
        self.job, threads = job, job.settings.threads
        self.model, self.start = trained(job)
        self.activations = self.model.activations(job.texts, threads)
        rows = job.rng.permutation(job.training)[: 2 * PRUNING_SAMPLE]
        self.training = self.activations[rows], job.examples.take(rows)
        if test is None:
            rows = job.held_out if len(job.held_out) else job.training
            self.judged = self.activations[rows], job.examples.take(rows)
        else:
            self.judged = self.model.activations(test[0], threads), test[1]

    def path(self, penalties: Sequence[float]) -> list[_Candidate]:
        head, candidates, base = self.start, [], self.job.settings.penalty
        for l1 in penalties:
            if l1 > base.l1:
                head = pruned(self._refit(head, l1), self.training[0][:PRUNING_SAMPLE])
            candidates.append(self._judged(head, l1))
        return candidates

    def capped(self, units: int) -> _Candidate:
        """The strongest units alone, which give at most 2 ** units regions; or a linear head."""
        if a_layer := units // (len(self.start.layers) - 1):
            head = pruned(self.start, self.training[0][:PRUNING_SAMPLE], a_layer)
        else:
            head = random_head([self.activations.shape[1], self.start.n_outputs], self.job.rng)
        return self._judged(self._refit(head, 0), np.nan)

    def _refit(self, head: NetworkHead, l1: float) -> NetworkHead:
        penalty = replace(self.job.settings.penalty, l1=l1)
        return refit_head(head, *self.training, self.job.rng, _RECIPE, penalty)

    def _judged(self, head: NetworkHead, l1: float) -> _Candidate:
        activations, examples = self.judged
        scores = head.scores(activations)
        if len(rows := self.job.held_out):  # A penalty shifts the scores, which calibration undoes.
            held_out = head.scores(self.activations[rows]), self.job.examples.take(rows)
            scale, shift = calibration(*held_out)
            scores = scale * scores + shift
        row = {
            "l1": l1,
            "l1_on": self.job.settings.penalty.side,
            "accuracy": examples.accuracy(scores),
            "auc": _auc(scores, examples),
            "regions": _count_regions(head, self.activations),
            "units": sum(len(layer.biases) for layer in head.layers[:-1]),
        }
        return _Candidate(head, row)


def l1_path(
    job: Job, penalties: Sequence[float] | None, test: tuple[Texts, Examples] | None
) -> pd.DataFrame:
    if not job.settings.hidden:
        raise GlassgramError("A linear head has only one region. Set hidden=, as in (30,).")
    given = PENALTIES if penalties is None else penalties
    if np.ndim(given) != 1 or not len(given):
        raise GlassgramError(f"penalties must be a list, as in [0, 0.001], not {penalties!r}.")
    if test is not None and not len(test[0]):
        raise GlassgramError("test has no texts. Give at least one, or leave it out.")
    ordered = sorted(check_amount("Each of penalties", l1) for l1 in given)
    job = replace(job, settings=replace(job.settings, penalty=replace(job.settings.penalty, l1=0)))
    return pd.DataFrame([candidate.row for candidate in _Search(job, test).path(ordered)])


def fit_within(job: Job, max_regions: int) -> Model:
    """The most accurate head on the path with at most `max_regions` on the fit's documents.

    The model's record gets the path. Its last two rows are fallbacks that always qualify: the head
    cut to ⌊log₂ max_regions⌋ units, and a linear head.
    """
    search, least = _Search(job), job.settings.penalty.l1
    candidates = search.path([least, *(l1 for l1 in PENALTIES if l1 > least)])
    candidates += [search.capped(max_regions.bit_length() - 1), search.capped(0)]

    def merit(candidate: _Candidate) -> tuple[float, int]:
        row = candidate.row
        return row["accuracy"] - _FALLBACK_MARGIN * np.isnan(row["l1"]), -row["regions"]

    best = max((c for c in candidates if c.row["regions"] <= max_regions), key=merit)
    rows = [c.row | {"chosen": c is best} for c in candidates]
    path = [{name: None if value != value else value for name, value in r.items()} for r in rows]
    model = finished(search.model, best.head, job, judged(search.model, best.head, job))
    return replace(model, record=model.record | {"l1_path": path})


def _count_regions(head: NetworkHead, activations: np.ndarray) -> int:
    blocks = np.array_split(activations, len(activations) // 2_000 + 1)
    patterns = np.concatenate([head.patterns(block) for block in blocks])
    return len(np.unique(patterns.view(f"V{patterns.shape[1]}")))


def _auc(scores: np.ndarray, examples: Examples) -> float:
    """The mean over outputs of one class against the rest. A soft label counts as its likeliest."""
    truth = replace(examples, probabilities=None).targets()
    mixed = truth.min(axis=0) < truth.max(axis=0)
    ranked = examples.task.probabilities(scores) if examples.task.exclusive else scores
    return float(roc_auc_score(truth[:, mixed], ranked[:, mixed])) if mixed.any() else np.nan
