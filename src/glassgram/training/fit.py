"""One fit, from start to finish."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from glassgram.data.splitting import one_of_each
from glassgram.data.texts import Texts
from glassgram.model.features.counts import CountingTerm
from glassgram.model.model import Model
from glassgram.runtime.threads import ThreadPool, in_parallel, thread_count
from glassgram.text.encoder import Encoder
from glassgram.training.balancing import Balance
from glassgram.training.calibration import HeldOut, calibrate
from glassgram.training.counting import CountingProblem
from glassgram.training.initialisation import Initialisation, initialise
from glassgram.training.job import Job
from glassgram.training.schedule import progress_bar
from glassgram.training.trainer import Run, Trainer
from glassgram.training.validation import cross_fit_decisions, measure

# A short further run on the held-out rows is cheap. If they are a larger share than this, or a
# class is rarer, it moves scores away from their calibration, so the final network starts afresh.
_MOST_HELD_OUT, _LEAST_OF_A_CLASS = 0.12, 100
_UNKNOWN = "qzxqzx1qzxqzx"  # It looks like an identifier, so no vocabulary has it.


def fit(job: Job) -> Model:
    """Train a network for each fold, calibrate on what they held out, and learn from all rows."""
    start, folds = initialise(job), job.folds
    rarest = job.task.totals(job.examples.labels, np.ones(len(job.examples))).min()
    continues = len(folds) == 1 and len(folds[0]) <= _MOST_HELD_OUT * len(job.texts)
    held_out = folds if continues and rarest >= _LEAST_OF_A_CLASS else [np.arange(0), *folds]
    runs = [Run.without(rows, job, start) for rows in held_out]
    model, scores, counted = _train_all(job, start, runs)
    rows, sizes = np.concatenate(held_out), list(map(len, held_out))
    corrections = np.repeat([run.balance.correction for run in runs], sizes, axis=0)
    scored = HeldOut(job.examples.take(rows), scores, corrections, counted)
    distinct = scored.take(one_of_each(job.groups, rows))
    stand_in_rows = len(np.unique(job.groups[job.training(held_out[-1])]))
    return build_model(model, job, runs[0].balance, distinct, stand_in_rows)


def _train_all(
    job: Job, start: Initialisation, runs: list[Run]
) -> tuple[Model, np.ndarray, np.ndarray | None]:
    """The first run's model, once it has learned every row, with a counting term that its head
    does not use yet; and for all runs' held-out rows, their scores and that term's sums.

    The term is fitted meanwhile, since neither keeps all threads busy on its own.
    """
    threads, cancelled = thread_count(job.settings.threads), threading.Event()

    def check() -> None:
        if cancelled.is_set():  # Only the main thread sees Ctrl-C.
            raise CancelledError

    def advance() -> None:
        check()
        count_step()

    def train(run: Run) -> tuple[Model | None, np.ndarray]:
        with ThreadPool(max(1, threads // len(runs))) as pool:
            trainer = Trainer(job, start, run, pool).train(advance)
            scores = trainer.model().scores(job.texts.take(run.held_out), pool.size)
            return trainer.train_further(advance).model() if run is runs[0] else None, scores

    tasks: list[Callable[[], Any]] = [partial(train, run) for run in runs]
    if job.counts:
        tasks.insert(
            0, partial(_fit_counts, job, start, runs, -(-threads // (len(runs) + 1)), check)
        )
    steps = sum(run.steps for run in runs) + runs[0].further_steps
    # Each run limits BLAS for a while. Without this, one would lift the limit for another.
    with threadpool_limits(1, "blas"), progress_bar(steps, job.settings.verbose) as count_step:
        results = in_parallel(call, tasks, threads, cancelled)
    (model, *_), scores = zip(*results[-len(runs) :], strict=True)
    encoder, term, counted = results[0] if job.counts else (model.encoder, None, None)
    return replace(model, encoder=encoder, counts=term), np.concatenate(scores), counted


def _fit_counts(
    job: Job, start: Initialisation, runs: list[Run], threads: int, check: Callable[[], None]
) -> tuple[Encoder, CountingTerm, np.ndarray]:
    problem = CountingProblem.of(job, start, threads, check)
    folds = [run for run in runs if len(run.held_out)]

    def solve(run: Run) -> CountingTerm:
        examples = job.task.boost(run.examples, run.balance.factors)
        return problem.solve(job.task, run.rows, examples, check)

    whole = runs[0]._replace(rows=np.arange(len(job.texts)))
    term, *others = in_parallel(solve, [whole, *folds], threads)
    sums = [problem.sums(t, job.texts.take(r.held_out)) for t, r in zip(others, folds, strict=True)]
    return problem.encoder, term, np.concatenate([np.empty((0, job.task.n_outputs)), *sums])


def train_once(job: Job) -> tuple[Model, Balance]:
    """A model that is not calibrated and has not seen `job.held_out`."""
    start, settings = initialise(job), job.settings
    run = Run.without(job.held_out, job, start)
    with ThreadPool(settings.threads) as pool, progress_bar(run.steps, settings.verbose) as advance:
        return Trainer(job, start, run, pool).train(advance).model(), run.balance


def build_model(
    model: Model, job: Job, balance: Balance, held_out: HeldOut, stand_in_rows: float = np.inf
) -> Model:
    """Calibrate and measure a model that was trained with `balance`."""
    threads, optional = job.settings.threads, job.settings.counts is None
    found = calibrate(job.task, held_out, optional)
    head = model.network.rescale(found.scale, found.undo * balance.correction + found.shift)
    if found.count_weight:
        head = head.with_added_inputs(found.count_weight)
    else:
        model = model.without_counts()
    model = replace(model, task=found.task).with_head(head)
    blank = model.scores(Texts.of(["", _UNKNOWN]), threads)
    model = replace(model, task=model.task.require_evidence(blank, job.examples))
    model = model.with_background(job.texts, threads).with_training_texts(job.texts, threads)
    if not len(held_out.examples):
        return model
    decisions = cross_fit_decisions(job.task, held_out, optional)
    metrics = measure(job.task, held_out.examples.labels, decisions, stand_in_rows)
    return model.with_metadata(held_out=metrics)
