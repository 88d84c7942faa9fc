"""One fit, from start to finish."""

from dataclasses import replace

import numpy as np

from glassgram.data.intervals import f1_interval, wilson_interval
from glassgram.data.splitting import one_of_each
from glassgram.model.metadata import HeldOutMetrics
from glassgram.model.model import Model
from glassgram.model.tasks import Task
from glassgram.runtime.threads import ThreadPool, in_parallel, thread_count
from glassgram.text.encoder import Corpus
from glassgram.training.balancing import Balance
from glassgram.training.calibration import HeldOut, calibrate, cross_fit_decisions
from glassgram.training.initialisation import initialise
from glassgram.training.job import Job
from glassgram.training.schedule import progress_bar
from glassgram.training.trainer import Run, Trainer

# A short further run on the held-out rows is cheap. If they are a larger share than this, or a
# class is rarer, it moves scores away from their calibration, so the final network starts afresh.
_MOST_HELD_OUT, _LEAST_OF_A_CLASS = 0.12, 100


def fit(job: Job) -> Model:
    """Train a network for each fold, calibrate on what they held out, and learn from all rows."""
    start, folds = initialise(job), job.folds
    rarest = job.task.indicators(job.examples.labels).sum(axis=0).min()
    continues = len(folds) == 1 and len(folds[0]) <= _MOST_HELD_OUT * len(job.texts)
    afresh = not continues or rarest < _LEAST_OF_A_CLASS
    held_out = [np.arange(0), *folds] if afresh else folds
    runs = [Run.without(rows, job, start) for rows in held_out]
    steps = sum(run.steps for run in runs) + (0 if afresh else runs[0].further_steps(folds[0]))
    threads = max(1, thread_count(job.settings.threads) // len(runs))

    def train(i: int) -> tuple[np.ndarray, Model | None]:
        with ThreadPool(threads) as pool:
            trainer = Trainer(job, start, runs[i], pool).train(advance)
            scores = trainer.model().scores(job.texts.take(held_out[i]), threads)
            if i == 0 and not afresh:
                trainer.train_further(held_out[0], advance)
        return scores, None if i else trainer.model()

    with progress_bar(steps, job.settings.verbose) as advance:
        results = in_parallel(train, range(len(runs)), job.settings.threads)
    rows, scores = np.concatenate(held_out), np.concatenate([scores for scores, _ in results])
    corrections = np.repeat(
        [run.balance.correction for run in runs], list(map(len, held_out)), axis=0
    )
    scored = HeldOut(job.examples.take(rows), scores, corrections).take(
        one_of_each(job.groups, rows)
    )
    model = results[0][1]
    assert model
    return build_model(model, job, runs[0].balance, scored)


def train_once(job: Job) -> tuple[Model, Balance]:
    """A model that is not calibrated and has not seen `job.held_out`."""
    start, settings = initialise(job), job.settings
    run = Run.without(job.held_out, job, start)
    with ThreadPool(settings.threads) as pool, progress_bar(run.steps, settings.verbose) as advance:
        return Trainer(job, start, run, pool).train(advance).model(), run.balance


def build_model(model: Model, job: Job, balance: Balance, held_out: HeldOut) -> Model:
    """Calibrate and measure a model that was trained with `balance`."""
    threads, found = job.settings.threads, calibrate(job.task, held_out)
    head = model.head.rescale(found.scale, found.undo * balance.correction + found.shift)
    model = replace(model, task=found.task).with_head(head)
    # An empty text, and one of an unknown word.
    blank = model.score_corpus(Corpus(np.zeros(1, np.int32), np.array([0, 0, 1])))
    model = replace(model, task=model.task.require_evidence(blank, job.examples))
    model = model.with_background(job.texts, threads).with_training_texts(job.texts, threads)
    if not len(held_out.examples):
        return model
    decisions = cross_fit_decisions(job.task, held_out)
    return model.with_metadata(held_out=measure(job.task, held_out.examples.labels, decisions))


def measure(task: Task, labels: np.ndarray, decisions: np.ndarray) -> HeldOutMetrics:
    truth, predicted, right = (
        task.indicators(labels),
        task.indicators(decisions),
        task.agree(labels, decisions),
    )
    both, either = (truth & predicted).sum(axis=0), (truth | predicted).sum(axis=0)
    accuracy, *interval = wilson_interval(right.sum(), len(right)).tolist()
    micro_f1 = macro_f1 = None
    if task.multilabel and either.any():
        micro_f1, *interval = f1_interval(both.sum(), either.sum()).tolist()
        macro_f1 = float(np.nanmean(f1_interval(both, either)[0]))
    return HeldOutMetrics(
        len(right),
        accuracy,
        micro_f1,
        macro_f1,
        interval,
        truth.sum(axis=0).tolist(),
        both.tolist(),
    )
