"""Binary, multiclass and multi-label tasks: each one's labels, loss, decisions and metrics."""

import numpy as np

from glassgram.model.tasks.base import Task
from glassgram.model.tasks.multilabel import MultilabelTask
from glassgram.model.tasks.single_label import BinaryTask, MulticlassTask


def make_task(classes: np.ndarray, thresholds: np.ndarray | None = None) -> Task:
    if thresholds is not None:
        return MultilabelTask(classes, thresholds)
    return BinaryTask(classes) if len(classes) == 2 else MulticlassTask(classes)
