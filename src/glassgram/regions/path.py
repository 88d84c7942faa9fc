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
from glassgram.regions.unwrapping import count_regions
from glassgram.training.calibration import fit_calibration
from glassgram.training.fit import build_model, calibrate, train
from glassgram.training.head_learner import random_head, refit_head
from glassgram.training.job import Job
from glassgram.training.penalty import prune
from glassgram.training.recipe import HEAD_RECIPE
from glassgram.training.trainer import PRUNING_SAMPLE

PENALTIES = (0, 1e-4, 3e-4, 1e-3, 2e-3, 3e-3, 5e-3, 7e-3, 1e-2, 1.5e-2, 2e-2, 3e-2, 5e-2)
_RECIPE = replace(HEAD_RECIPE, min_steps=400)
# With many classes, a head that L1 has thinned enough can be far worse than a plain small one.
# A fallback wins if it is more accurate by this much.
_FALLBACK_MARGIN = 0.01


class _Candidate(NamedTuple):
    head: NetworkHead
    point: PathPoint


class _Search:
    def __init__(self, job: Job, test: tuple[Texts, np.ndarray] | None = None) -> None:
        self.job, threads = job, job.settings.threads
        self.model = train(job)
        self.start = self.model.network
        self.activations = self.model.activations(job.texts, threads)
        rows = job.rng.permutation(job.training)[: 2 * PRUNING_SAMPLE]
        self.training = self.activations[rows], job.examples.take(rows)
        if test is None:
            rows = job.held_out if len(job.held_out) else job.training
            self.validation = self.activations[rows], job.examples.labels[rows]
        else:
            self.validation = self.model.activations(test[0], threads), test[1]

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
        return self._evaluate(self._refit(head, 0), None)

    def _refit(self, head: NetworkHead, l1: float) -> NetworkHead:
        penalty = replace(self.job.settings.penalty, l1=l1)
        return refit_head(self.job.task, head, *self.training, self.job.rng, _RECIPE, penalty)

    def _evaluate(self, head: NetworkHead, l1: float | None) -> _Candidate:
        activations, labels = self.validation
        scores = head.scores(activations)
        if len(rows := self.job.held_out):  # A penalty shifts the scores, which calibration undoes.
            held_out = head.scores(self.activations[rows]), self.job.examples.take(rows)
            scale, shift = fit_calibration(self.job.task, *held_out)
            scores = scale * scores + shift
        auc = self.job.task.auc(scores, labels)
        point = PathPoint(
            l1=l1,
            l1_on=self.job.settings.penalty.side,
            accuracy=self.job.task.accuracy(scores, labels),
            auc=None if np.isnan(auc) else auc,
            regions=count_regions(head, self.activations),
            units=sum(head.hidden),
        )
        return _Candidate(head, point)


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

    def merit(candidate: _Candidate) -> tuple[float, int]:
        point = candidate.point
        return point.accuracy - (_FALLBACK_MARGIN if point.l1 is None else 0), -point.regions

    best = max((c for c in candidates if c.point.regions <= max_regions), key=merit)
    path = [msgspec.structs.replace(c.point, chosen=c is best) for c in candidates]
    model = replace(search.model, head=best.head)
    return build_model(model, job, calibrate(model, job)).with_metadata(l1_path=path)
