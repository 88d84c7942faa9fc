"""Parameters, fitting, predicting and saving."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, TransformerMixin
from sklearn.utils import Tags

from glassgram.classifier.explaining import Explaining
from glassgram.classifier.simplifying import Simplifying
from glassgram.classifier.validating import Validating
from glassgram.errors import GlassgramError
from glassgram.model.model import Model
from glassgram.model.storage import load_model, save_model
from glassgram.runtime.atomic import PathLike
from glassgram.text.hub import DEFAULT_VECTORS
from glassgram.text.texts import as_texts
from glassgram.training.fit import fit
from glassgram.training.parameters import from_record, to_record
from glassgram.training.teaching import taught
from glassgram.training.thresholds import with_thresholds


class TextClassifier(ClassifierMixin, TransformerMixin, Explaining, Simplifying, Validating):
    """A convolutional text classifier whose scores split exactly into phrases.

    Parameters
    ----------
    n_filters : int
        Filters of each width.
    widths : sequence of int
        The filters' widths, in tokens.
    hidden : sequence of int
        Units in each ReLU layer of the head. Empty for a linear head.
    vectors : str, path or None
        Where word vectors start from: a hub model ("owner/name" or "owner/name@revision"), a folder
        that holds one, a word2vec, GloVe or fastText text file, or None for random vectors.
    dimension : int
        The word vectors' size. Longer pretrained vectors are reduced to it by PCA.
    freeze_vectors : bool
        Keep the word vectors as they start.
    head_l1, head_l2 : float
        Penalties on the head's weights, added to the mean loss. Units they switch off are removed.
    l1_on : "input", "output" or "both"
        The side of the hidden units whose weights both penalties act on.
    max_regions : int or None
        Choose the L1 penalty, on held-out rows, so that the head has at most this many regions.
    activation_l1 : float
        A penalty on contributions, which gives shorter explanations at some cost in accuracy.
    epochs : int or None
        Passes over the data. None chooses by the data's size.
    max_tokens : int or None
        Read only this many tokens of each document. None reads them all.
    ignore : list or None
        Words, phrases and patterns (compiled, or as "re:...") to read past, as if they were absent.
    class_weight : dict, "balanced" or None
        A weight for each label, or weights that make the classes count equally.
    validation_fraction : float
        The share of rows held out to calibrate probabilities. 0 turns that off.
    random_state : int, generator or None
        The seed. One seed gives one model, at any `n_jobs`.
    n_jobs : int or None
        Threads; -1 for one a core.
    verbose : bool
        Show a progress bar on standard error.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    model_ : Model
        The trained model. `model_.record` says how it was made.
    """

    def __init__(
        self,
        *,
        n_filters: int = 128,
        widths: Sequence[int] = (1, 2, 3),
        hidden: Sequence[int] = (),
        vectors: str | os.PathLike[str] | None = DEFAULT_VECTORS,
        dimension: int = 256,
        freeze_vectors: bool = False,
        head_l1: float = 0.0,
        head_l2: float = 0.0,
        l1_on: str = "both",
        max_regions: int | None = None,
        activation_l1: float = 0.0,
        epochs: int | None = None,
        max_tokens: int | None = None,
        ignore: Sequence[Any] | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        validation_fraction: float = 0.1,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.n_filters = n_filters
        self.widths = widths
        self.hidden = hidden
        self.vectors = vectors
        self.dimension = dimension
        self.freeze_vectors = freeze_vectors
        self.head_l1 = head_l1
        self.head_l2 = head_l2
        self.l1_on = l1_on
        self.max_regions = max_regions
        self.activation_l1 = activation_l1
        self.epochs = epochs
        self.max_tokens = max_tokens
        self.ignore = ignore
        self.class_weight = class_weight
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        unlabelled: Any = None,
        teacher: Any = None,
    ) -> "TextClassifier":
        """Train afresh on texts `X` and labels `y`: lists, or NumPy, pandas, Polars or Arrow.

        For a multi-label task `y` has a list of labels a document, or is an indicator matrix. It
        may also be a table of each class's probability. `unlabelled` are further texts, learned as
        `teacher.predict_proba` scores them.
        """
        job = self._job(X, y, sample_weight)
        if unlabelled is not None or teacher is not None:
            job = taught(job, unlabelled, teacher)
        if job.settings.max_regions and job.settings.hidden:
            from glassgram.regions.path import fit_within

            model = fit_within(job, job.settings.max_regions)
        else:
            model = fit(job)
        record = model.record | {"parameters": to_record(self.get_params(), job.settings.seed)}
        self.model_ = replace(model, record=record)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self._model.task.classes

    def decision_function(self, X: Any) -> np.ndarray:
        """With two classes, the log-odds of `classes_[1]`. With more, documents × classes."""
        scores = self._scores(X)
        return scores[:, 0] if self._model.task.binary else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """documents × classes."""
        return self._model.task.probabilities(self._scores(X))

    def predict(self, X: Any) -> np.ndarray:
        """Each document's label. For a multi-label task, documents × `classes_` of 0s and 1s."""
        decisions = self._model.task.decide(self._scores(X))
        return decisions.astype(int) if self._model.task.multilabel else self.classes_[decisions]

    def predict_labels(self, X: Any) -> list[Any]:
        """Each document's label, or for a multi-label task its list of labels."""
        return self._model.task.named(self._model.task.decide(self._scores(X)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. For a multi-label task, the share of documents with every label right."""
        if self._model.task.multilabel or self.classes_.dtype.kind == "f":
            # scikit-learn refuses lists of labels, and classes such as 1.5.
            X = as_texts(X)
            correct = self._examples(y, len(X)).correct(self._scores(X))
            return float(np.average(correct, weights=sample_weight))
        return float(super().score(X, y, sample_weight))

    @property
    def thresholds_(self) -> np.ndarray:
        """For a multi-label task, the probability from which each label is predicted."""
        if self._model.task.thresholds is None:
            raise AttributeError("thresholds_ exists only for a multi-label task.")
        return self._model.task.thresholds

    def with_thresholds(self, thresholds: Mapping[Any, float]) -> "TextClassifier":
        """A new multi-label classifier with these labels' thresholds changed."""
        return self._around(
            replace(self._model, task=with_thresholds(self._model.task, thresholds))
        )

    def transform(self, X: Any) -> np.ndarray:
        """The activations θ: documents × filters."""
        return self._model.activations(as_texts(X), self._threads)

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """`fit`, then `transform`, reading `X` only once: it may be a generator."""
        texts = as_texts(X)
        return self.fit(texts, y, sample_weight)._model.activations(texts, self._threads)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        widths = self._model.bank.layout.places[:, 0]
        return np.array([f"filter{j}_width{width}" for j, width in enumerate(widths)], object)

    def save(self, path: PathLike) -> None:
        """Write one file, which appears whole or not at all. `glassgram.load` reads it."""
        save_model(self._model, path)

    @classmethod
    def from_model(cls, model: Model) -> "TextClassifier":
        """A fitted estimator around a model, with the parameters that the model records."""
        try:
            classifier = cls(**from_record(model.record.get("parameters", {})))
        except (TypeError, KeyError, ValueError, AttributeError) as error:
            raise GlassgramError(
                f"The model's parameters are damaged or from a newer glassgram ({error}). "
                "Upgrade glassgram, or train it again."
            ) from None
        classifier.model_ = model
        return classifier

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.classifier_tags.multi_label = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def load(path: PathLike) -> TextClassifier:
    """Read a file written by `TextClassifier.save` or `glassgram train`."""
    return TextClassifier.from_model(load_model(path))
