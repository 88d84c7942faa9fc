"""What the estimator's groups of methods share."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from glassgram.model.model import Model
from glassgram.runtime.threads import thread_count
from glassgram.text.texts import as_texts, in_pieces
from glassgram.training.examples import Examples, as_examples, examples_for
from glassgram.training.job import Job
from glassgram.training.settings import Settings


class Fitted(BaseEstimator):
    model_: Model
    class_weight: Mapping[Any, float] | str | None
    ignore: Sequence[Any] | None
    n_jobs: int | None

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            check_is_fitted(self, "model_")
        return self.model_

    @property
    def _threads(self) -> int:
        return thread_count(self.n_jobs)

    @property
    def _seed(self) -> int:
        return int(self._model.record.get("seed", 0))

    def _job(self, texts: Any, labels: Any, sample_weight: Any = None, **changes: Any) -> Job:
        settings, texts = Settings.of(self.get_params() | changes), as_texts(texts)
        examples = as_examples(labels, len(texts), sample_weight, self.class_weight)
        return Job.of(texts, examples, settings)

    def _examples(self, labels: Any, n_documents: int) -> Examples:
        return examples_for(self._model.task, labels, n_documents, self.class_weight)

    def _around(self, model: Model) -> Self:
        classifier = clone(self)
        classifier.model_ = model
        return classifier

    def _scores(self, texts: Any) -> np.ndarray:
        return np.concatenate(in_pieces(self._model.scores, texts, self._threads))
