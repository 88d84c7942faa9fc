"""One label a document, of two classes or of more."""

import numpy as np

from glassgram.data.examples import Examples
from glassgram.model.tasks.base import Task


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers


class BinaryTask(Task):
    """One output: the log-odds of the second class."""

    @property
    def n_outputs(self) -> int:
        return 1

    def class_scores(self, scores: np.ndarray) -> np.ndarray:
        return np.concatenate([-scores, scores], axis=1)

    def _class_targets(self, examples: Examples) -> np.ndarray:
        second = self.targets(examples)
        return np.hstack([1 - second, second])

    def log_odds(self, shares: np.ndarray) -> np.ndarray:
        return np.diff(np.log(shares))

    def direction(self, target: np.ndarray, against: np.ndarray | None = None) -> np.ndarray:
        """A class's score and its lead over the other are both its log-odds."""
        return np.sign(np.diff(super().direction(target, against), axis=1))

    def describe_score(self, target: str, against: str | None) -> str:
        return f"log-odds of {target}"


class MulticlassTask(Task):
    """One logit a class, under a softmax."""

    def activate(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores)

    def log_odds(self, shares: np.ndarray) -> np.ndarray:
        return self.centre(np.log(shares), axis=0)

    def _losses(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return -targets * self.log_probabilities(scores)

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        shifted = scores - scores.max(axis=1, keepdims=True)
        return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))

    def centre(self, values: np.ndarray, axis: int) -> np.ndarray:
        return values - values.mean(axis=axis, keepdims=True)

    def describe_score(self, target: str, against: str | None) -> str:
        return f"log-odds of {target} over {'the average class' if against is None else against}"

    def ranking_scores(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores)

    def expected_accuracy(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return targets[np.arange(len(scores)), self.decide(scores)]
