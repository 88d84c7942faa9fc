"""Two models side by side, as before and after a fix or a retraining."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glassgram.data.sampling import sample_documents
from glassgram.data.texts import Texts
from glassgram.diagnostics.metrics import overall_metrics
from glassgram.diagnostics.perturbations import PROBE_DOCUMENTS, append_phrase
from glassgram.errors import GlassgramError
from glassgram.model.model import Model
from glassgram.model.tasks import make_task
from glassgram.model.tasks.base import Task
from glassgram.model.tasks.multilabel import MultilabelTask
from glassgram.model.unseen import encode_known, unseen_rows
from glassgram.text.patterns import PATTERN_PREFIX


def joint_task(old: Task, new: Task) -> Task:
    """With the classes of both. The classes 1 and "1" are one, and take `new`'s type."""
    if old.matches(new):
        return new
    names = {str(label): label for task in (old, new) for label in task.classes.tolist()}
    same_type = old.classes.dtype.kind == new.classes.dtype.kind
    classes = np.array(sorted(names.values(), key=None if same_type else str), object)
    several = old.multilabel or new.multilabel
    return make_task(classes, np.full(len(classes), 0.5) if several else None)


@dataclass(frozen=True, eq=False)
class Comparison:
    """On the documents that neither model was trained on. Arrays are documents × joint classes."""

    models: tuple[Model, Model]
    task: Task
    texts: Texts
    rows: np.ndarray  # The documents' positions among those given.
    left_out: int
    truth: np.ndarray | None
    strange: set[int]  # The documents with a label that neither model has.
    threads: int

    @classmethod
    def of(cls, old: Model, new: Model, texts: Texts, labels: Any, threads: int) -> "Comparison":
        if not len(texts):
            raise GlassgramError("There are no texts to compare the models on. Give at least one.")
        if len(old.fields) != len(new.fields):
            raise GlassgramError("The two models read different numbers of text columns.")
        task, rows = joint_task(old.task, new.task), unseen_rows(texts, threads, old, new)
        truth, strange = None, set()
        if labels is not None:
            codes, by_row = encode_known(task, labels, len(texts))
            if len(by_row) == len(texts):
                task.encode(labels, len(texts))  # It refuses them, and names the classes.
            strange = {i for i, row in enumerate(rows.tolist()) if row in by_row}
            truth = task.indicators(codes[rows])
            truth[list(strange)] = False
        kept = texts if len(rows) == len(texts) else texts.take(rows)
        return cls((old, new), task, kept, rows, len(texts) - len(rows), truth, strange, threads)

    def columns(self, model: Model) -> np.ndarray:
        """Where each of a model's classes stands among the joint ones."""
        names = {str(label): i for i, label in enumerate(self.task.classes.tolist())}
        return np.array([names[str(label)] for label in model.task.classes.tolist()])

    @functools.cached_property
    def predicted(self) -> np.ndarray:
        """For the old model, and for the new."""
        out = np.zeros((2, len(self.texts), len(self.task.classes)), bool)
        for own, model in zip(out, self.models, strict=True):
            own[:, self.columns(model)] = model.task.indicators(
                model.decide(self.texts, self.threads)
            )
        return out

    @functools.cached_property
    def changed(self) -> np.ndarray:
        return np.asarray((self.predicted[0] != self.predicted[1]).any(axis=1))

    @functools.cached_property
    def correct(self) -> np.ndarray:
        """2 × documents."""
        right = np.asarray((self.predicted == self.truth).all(axis=2))
        right[:, list(self.strange)] = False
        return right

    @property
    def by_label(self) -> Task:
        """A task whose decisions are these arrays."""
        return MultilabelTask(self.task.classes, np.full(len(self.task.classes), 0.5))

    def summary(self) -> pd.DataFrame:
        """Columns measure, before and after, all shares: accuracy and macro-F1 if there are labels,
        predictions changed, and the flips from appending each phrase that only the new ignores."""
        rows: list[tuple[object, ...]] = []
        if self.truth is not None:
            rows.append(("accuracy", *self.correct.mean(axis=1)))
            figures = (overall_metrics(self.by_label, self.truth, own) for own in self.predicted)
            rows.append(("macro-F1", *(table["value"][1] for table in figures)))
        rows.append(("predictions changed", 0.0, self.changed.mean()))
        old, new = (model.encoder.ignored.entries for model in self.models)
        sample = self.texts.take(sample_documents(self.texts, 2 * PROBE_DOCUMENTS, seed=0))
        for entry in [e for e in new if e not in old and not e.startswith(PATTERN_PREFIX)]:
            both = sample, append_phrase(sample, entry)
            same = (m.task.agree(*(m.decide(t, self.threads) for t in both)) for m in self.models)
            rows.append((f"flips when “{entry}” is appended", *(np.mean(~own) for own in same)))
        table = pd.DataFrame(rows, columns=["measure", "before", "after"])
        table.attrs["left_out"] = self.left_out
        return table
