"""The L1 path: fewer regions for a stronger penalty, and what they cost (Zhao et al., Figure 4).

The filters are trained once. Each penalty then retrains only the head, from where the last ended.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, check_amount
from glassgram.model.heads import NetworkHead
from glassgram.model.metadata import PathPoint
from glassgram.model.model import Model
from glassgram.model.unseen import unseen_rows
from glassgram.regions.unwrapping import count_regions
from glassgram.training.calibration import HeldOut, calibrate
from glassgram.training.fit import build_model, train_once
from glassgram.training.head_learner import random_head, refit_head
from glassgram.training.job import Job
from glassgram.training.penalty import prune
from glassgram.training.recipe import HEAD_RECIPE
from glassgram.training.trainer import PRUNING_SAMPLE
from glassgram.training.validation import cross_fit, cross_fit_decisions, measure

PENALTIES = (0, 1e-4, 3e-4, 1e-3, 2e-3, 3e-3, 5e-3, 7e-3, 1e-2, 1.5e-2, 2e-2, 3e-2, 5e-2)
_RECIPE = replace(HEAD_RECIPE, min_steps=400)
# With many classes, a head that L1 has thinned enough can be far worse than a plain small one.
# A fallback wins if it is more accurate by this much.
_FALLBACK_MARGIN = 0.01


class _Candidate(NamedTuple):
    head: NetworkHead
    point: PathPoint
    decisions: np.ndarray  # For the validation rows.


class _Search:
    def __init__(self, job: Job, test: tuple[Texts, np.ndarray] | None = None) -> None:
        self.job, threads = job, job.settings.threads
        self.model, self.balance = train_once(job)
        self.start = self.model.network
        self.activations = self.model.activations(job.texts, threads)
        rows = job.rng.permutation(job.training(job.held_out))[: 2 * PRUNING_SAMPLE]
        boosted = job.task.boost(job.examples.take(rows), self.balance.factors)
        self.training = self.activations[rows], boosted
        self.held_out = job.held_out
        self.cross_fitted = test is None and len(self.held_out) > 0
        if test is None:
            rows = self.held_out if len(self.held_out) else rows
            self.validation = self.activations[rows], job.examples.labels[rows]
        else:
            known = self.model.with_training_texts(job.texts, threads)
            rows = unseen_rows(test[0], threads, known)
            self.validation = self.model.activations(test[0], threads)[rows], test[1][rows]

    def path(self, penalties: Sequence[float]) -> list[_Candidate]:
        head, candidates, base = self.start, [], self.job.settings.penalty
        for l1 in penalties:
            if l1 > base.l1:
                head = prune(self._refit(head, l1), self.training[0][:PRUNING_SAMPLE])
            candidates.append(self._evaluate(head, l1))
        return candidates

    def cap(self, units: int) -> _Candidate:
        """The strongest units alone, which give at most 2 ** units regions; or a linear head."""
        if a_layer := units // (len(self.start.hidden)):
            head = prune(self.start, self.training[0][:PRUNING_SAMPLE], a_layer)
        else:
            head = random_head([self.activations.shape[1], self.start.n_outputs], self.job.rng)
            head = head.rescale(1, self.balance.prior)
        return self._evaluate(self._refit(head, 0), None)

    def score_held_out(self, head: NetworkHead) -> HeldOut:
        scores = head.scores(self.activations[self.held_out])
        return HeldOut.of(self.job.examples.take(self.held_out), scores, self.balance.correction)

    def _refit(self, head: NetworkHead, l1: float) -> NetworkHead:
        penalty = replace(self.job.settings.penalty, l1=l1)
        return refit_head(self.job.task, head, *self.training, self.job.rng, _RECIPE, penalty)

    def _evaluate(self, head: NetworkHead, l1: float | None) -> _Candidate:
        activations, labels = self.validation
        scores = head.scores(activations)
        # A penalty shifts the scores, which calibration undoes.
        task, held_out = self.job.task, self.score_held_out(head)
        calibration = calibrate(task, held_out)
        scores = calibration.apply(scores, self.balance.correction)
        decisions = (
            cross_fit_decisions(task, held_out)
            if self.cross_fitted
            else calibration.task.decide(scores)
        )
        auc = task.auc(scores, labels)
        point = PathPoint(
            l1=l1,
            l1_on=self.job.settings.penalty.side,
            accuracy=float(task.agree(decisions, labels).mean()),
            auc=None if np.isnan(auc) else auc,
            regions=count_regions(head, self.activations),
            units=sum(head.hidden),
        )
        return _Candidate(head, point, decisions)


def l1_path(
    job: Job, penalties: Sequence[float] | None, test: tuple[Texts, np.ndarray] | None
) -> pd.DataFrame:
    if not job.settings.hidden:
        raise GlassgramError("A linear head has only one region. Set hidden=, as in (30,).")
    given = PENALTIES if penalties is None else penalties
    if np.ndim(given) != 1 or not len(given):
        raise GlassgramError(f"penalties must be a list, as in [0, 0.001], not {penalties!r}.")
    ordered = sorted(check_amount("Each of penalties", l1) for l1 in given)
    job = replace(job, settings=replace(job.settings, penalty=replace(job.settings.penalty, l1=0)))
    points = [candidate.point for candidate in _Search(job, test).path(ordered)]
    return pd.DataFrame(msgspec.to_builtins(points)).drop(columns="chosen").astype({"auc": float})


def fit_within(job: Job, max_regions: int) -> Model:
    """The most accurate head on the path with at most `max_regions` on the fit's documents.

    The model's record gets the path. Its last two rows are fallbacks that always qualify: the head
    cut to ⌊log₂ max_regions⌋ units, and a linear head.
    """
    search, least = _Search(job), job.settings.penalty.l1
    candidates = search.path([least, *(l1 for l1 in PENALTIES if l1 > least)])
    candidates += [search.cap(max_regions.bit_length() - 1), search.cap(0)]

    task, labels = job.task, search.validation[1]
    qualifying = [c for c in candidates if c.point.regions <= max_regions]

    def choose(rows: np.ndarray) -> _Candidate:
        def merit(candidate: _Candidate) -> tuple[float, int]:
            accuracy = task.agree(candidate.decisions[rows], labels[rows]).mean()
            margin = _FALLBACK_MARGIN if candidate.point.l1 is None else 0
            return accuracy - margin, -candidate.point.regions

        return max(qualifying, key=merit)

    best = choose(np.arange(len(labels)))
    held_out = search.score_held_out(best.head)
    model = build_model(replace(search.model, head=best.head), job, search.balance, held_out)
    if search.cross_fitted:  # The best of many heads is partly the luckiest on these rows.
        decisions = cross_fit(
            task.strata(labels), lambda some, others: choose(some).decisions[others]
        )
        model = model.with_metadata(held_out=measure(task, labels, decisions))
    path = [msgspec.structs.replace(c.point, chosen=c is best) for c in candidates]
    return model.with_metadata(l1_path=path)
