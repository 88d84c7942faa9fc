"""The scikit-learn estimator. Each method checks its input and delegates."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from glassgram.data.documents import as_documents, in_pieces, training_documents
from glassgram.data.examples import Examples
from glassgram.data.texts import Texts
from glassgram.diagnostics.code_drafts import draft_codes, explain_sample
from glassgram.diagnostics.comparison import Comparison
from glassgram.diagnostics.document_vectors import document_vectors
from glassgram.diagnostics.faithfulness import deletion_curves, faithfulness
from glassgram.diagnostics.filters import FilterProfiles, filter_profiles
from glassgram.diagnostics.routing import CONFIDENCE, Routing, route
from glassgram.display.explanations import Explanations
from glassgram.errors import GlassgramError, check_count, check_optional_count
from glassgram.explain.attributions import explain
from glassgram.explain.code_book import CodeBook
from glassgram.explain.flips import flipping_words
from glassgram.explain.what_if import what_if, word_effects, word_order
from glassgram.model.metadata import decode_parameters, encode_parameters
from glassgram.model.model import Model
from glassgram.model.storage import load_model, save_model
from glassgram.model.tasks.multilabel import MultilabelTask
from glassgram.regions.flattening import flatten
from glassgram.regions.merging import merge
from glassgram.regions.path import fit_within, l1_path
from glassgram.regions.selection import select_filters
from glassgram.regions.unwrapping import Regions, unwrap
from glassgram.runtime.atomic import PathLike
from glassgram.runtime.threads import check_jobs
from glassgram.scoring.columns import score_table
from glassgram.scoring.decisions import review_flags
from glassgram.scoring.policy import with_policy
from glassgram.text.hub import DEFAULT_VECTORS
from glassgram.training.active_learning import suggest
from glassgram.training.distillation import add_pseudo_labels
from glassgram.training.fit import fit
from glassgram.training.job import Job
from glassgram.training.settings import Settings

if TYPE_CHECKING:  # PyTorch is optional, and Matplotlib slow to import.
    from glassgram.model.torch_export import TextCNN
    from glassgram.report.report import Report


class TextClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A convolutional text classifier whose scores split exactly into phrases.

    Parameters
    ----------
    n_filters : int or None
        Filters of each width. None gives 128; but with the counting term, 32 for two classes, 64
        for three and 96 for four.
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
    counts : bool or None
        Add a linear term over counted words, word pairs and character 4-grams. With None, a linear
        head gets it unless the held-out rows show no gain.
    correct_typos : bool
        Read an unknown word as the commonest training word that is one edit away.
    head_l1, head_l2 : float
        Penalties on the head's weights, added to the mean loss. Units they switch off are removed.
    l1_on : "input", "output" or "both"
        The side of the hidden units whose weights both penalties act on.
    max_regions : int or None
        Choose the L1 penalty, on held-out rows, so that the head has at most this many regions.
    activation_l1 : float or None
        A penalty on the filters' contributions, which quiets those that add only noise. None gives
        a linear head 0.005 for short texts, rising to 0.02 for long ones; and other heads 0.
    epochs : int or None
        Passes over the data. None chooses by the data's size.
    max_tokens : int or None
        Read only this many tokens of each document. None reads them all.
    ignore : list or None
        Words, phrases and patterns (compiled, or as "re:...") to drop from every text.
    class_weight : dict, "balanced" or None
        A weight for each label, or weights that make the classes count equally.
    validation_fraction : float
        The least share of rows held out to calibrate and measure. 0 turns both off.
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

    model_: Model

    def __init__(
        self,
        *,
        n_filters: int | None = None,
        widths: Sequence[int] = (1, 2, 3),
        hidden: Sequence[int] = (),
        vectors: str | os.PathLike[str] | None = DEFAULT_VECTORS,
        dimension: int = 256,
        freeze_vectors: bool = False,
        counts: bool | None = None,
        correct_typos: bool = True,
        head_l1: float = 0.0,
        head_l2: float = 0.0,
        l1_on: str = "both",
        max_regions: int | None = None,
        activation_l1: float | None = None,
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
        self.counts = counts
        self.correct_typos = correct_typos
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

        `X` may be a table of several text columns; every method then takes such a table.
        For a multi-label task `y` has a list of labels a document, or is an indicator matrix. It
        may also be a table of each class's probability. `unlabelled` are further texts, learned
        as a `teacher` labels them. That is a sentence-transformers model, its hub name or its
        folder (by default all-MiniLM-L6-v2), which first learns from `X` and `y`; or any fitted
        model with `predict_proba`.
        """
        job = self._job(X, y, sample_weight)
        if unlabelled is not None or teacher is not None:
            job = add_pseudo_labels(job, unlabelled, teacher)
        most = job.settings.max_regions
        model = fit_within(job, most) if most and job.settings.hidden else fit(job)
        parameters = encode_parameters(self.get_params(), job.settings.seed)
        self.model_ = model.with_metadata(parameters=parameters)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self._model.task.classes

    def decision_function(self, X: Any) -> np.ndarray:
        """With two classes, the log-odds of `classes_[1]`. With more, documents × classes."""
        scores = self._scores(X)
        return scores[:, 0] if self._model.task.n_outputs == 1 else scores

    def predict_proba(self, X: Any) -> np.ndarray:
        """documents × classes."""
        return self._model.task.probabilities(self._scores(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """documents × classes: finite, even where `predict_proba` rounds to 0."""
        return self._model.task.log_probabilities(self._scores(X))

    def predict(self, X: Any) -> np.ndarray:
        """Each document's label. For a multi-label task, documents × `classes_` of 0s and 1s."""
        return self._model.task.predict(self._scores(X))

    def predict_labels(self, X: Any) -> list[Any]:
        """Each document's label, or for a multi-label task its list of labels."""
        return self._model.task.decode(self._model.task.decide(self._scores(X)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. For a multi-label task, the share of documents with every label right.
        A soft label counts as its likeliest class."""
        if self._model.task.multilabel or self.classes_.dtype.kind == "f" or np.ndim(y) == 2:
            # scikit-learn refuses lists of labels, soft labels, and classes such as 1.5.
            texts, codes = self._labelled(X, y)
            correct = self._model.task.correct(self._scores(texts), codes)
            return float(np.average(correct, weights=sample_weight))
        return float(super().score(X, y, sample_weight))

    @property
    def thresholds_(self) -> np.ndarray:
        """For a multi-label task, the probability from which each label is predicted."""
        task = self._model.task
        if not isinstance(task, MultilabelTask):
            raise AttributeError("thresholds_ exists only for a multi-label task.")
        return task.thresholds

    def with_thresholds(self, thresholds: Mapping[Any, float]) -> "TextClassifier":
        """A new multi-label classifier with these labels' thresholds changed."""
        task = self._model.task.with_thresholds(thresholds)
        return self._with_model(replace(self._model, task=task))

    def transform(self, X: Any) -> np.ndarray:
        """For each document, the filters' activations θ and then the counting term's sums."""
        return self._model.activations(self._texts(X), self._threads)

    def fit_transform(
        self, X: Any, y: Any = None, sample_weight: Any = None, **fit_params: Any
    ) -> np.ndarray:
        """`fit`, then `transform`, reading `X` only once: it may be a generator."""
        texts = training_documents(X, y)
        return self.fit(texts, y, sample_weight, **fit_params)._model.activations(
            texts, self._threads
        )

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = [f"filter{j}_width{width}" for j, width in enumerate(self._model.filter_widths)]
        return np.array(names + [f"counts{k}" for k in range(self._model.n_counted)], object)

    def save(self, path: PathLike) -> None:
        """Write one file, which appears whole or not at all. `glassgram.load` reads it."""
        save_model(self._model, path)

    @classmethod
    def from_model(cls, model: Model) -> "TextClassifier":
        """A fitted estimator around a model, with the parameters that the model records."""
        try:
            classifier = cls(**decode_parameters(model.metadata.parameters))
        except (TypeError, KeyError, ValueError, AttributeError) as error:
            raise GlassgramError(
                f"The model's parameters are damaged or from a newer glassgram ({error}). "
                "Upgrade glassgram, or train it again."
            ) from None
        classifier.model_ = model
        return classifier

    def explain(
        self, texts: Any, *, method: str = "phrases", target: Any = None, against: Any = None
    ) -> Explanations:
        """Split each document's score into the words and phrases that caused it.

        `method` is "phrases", "lrp", "shap" or "sensitivity".
        `target` is the class to explain, by default the top-scoring one. With `against`, the score
        is the target's lead over that class. Each is one label, or one for each document.
        """
        return Explanations.of(
            explain(self._model, self._texts(texts), method, target, against, self._threads)
        )

    def suggest(self, unlabelled: Any, n: int = 50) -> np.ndarray:
        """The positions of up to `n` texts that are most worth labelling next: uncertain, and
        unlike each other. The least certain comes first."""
        texts = self._texts(unlabelled, "unlabelled")
        return suggest(self._model, texts, check_count("n", n), self._seed, self._threads)

    def draft_codes(self, texts: Any, *, n: int | None = None, codes: Any = None) -> pd.DataFrame:
        """A first list of reason codes for a person to edit: phrase, code, class, documents.

        It has up to `n` rows; by default 40, or one a class if that is more. Given a list of
        `codes`, it holds the largest groups of reasons which that list misses.
        """
        most, book = check_optional_count("n", n), None if codes is None else CodeBook.of(codes)
        texts = self._texts(texts, allow_empty=False)
        return draft_codes(explain_sample(self._model, texts, self._threads), most, book)

    def what_if(
        self, text: Any, edits: Any, *, target: Any = None, together: bool = False
    ) -> pd.DataFrame:
        """Rescore one text after each edit, or after all `together`. Row 0 is the text as it is.

        An edit is a phrase or (start, end) to remove, or (phrase, replacement) or (start, end,
        replacement). `edits` may also be a dict of replacements, or a table such as `reasons()`.
        With several text columns, `text` is a row or a dict, and a span starts with its column.
        """
        return what_if(self._model, text, edits, target, together, self._threads)

    def deletion_effects(
        self, texts: Any, *, target: Any = None, how: str = "remove"
    ) -> pd.DataFrame:
        """One row a token, whose `effect` is exactly how far the target's score falls without it.

        `how` is "remove", which lets its neighbours meet, or "zero", which leaves a gap.
        """
        return word_effects(self._model, self._texts(texts), target, how, self._threads)

    def deletion_order(self, texts: Any, *, target: Any = None) -> pd.DataFrame:
        """One row a token, with its `rank` in the order that lowers the score fastest."""
        return word_order(self._model, self._texts(texts), target, self._threads)

    def flipping_words(self, texts: Any, *, max_words: int = 20) -> pd.DataFrame:
        """For each document, a few words whose removal is verified to change the prediction."""
        most = check_count("max_words", max_words)
        return flipping_words(self._model, self._texts(texts), most, self._threads)

    def document_vectors(
        self, texts: Any, *, weighting: str = "lrp", elementwise: bool = False
    ) -> np.ndarray:
        """documents × dimension: word vectors weighted by a method, "uniform" or "tfidf"."""
        return document_vectors(
            self._model, self._texts(texts), weighting, elementwise, self._threads
        )

    def to_torch(self) -> "TextCNN":
        """A plain `torch.nn.Module` that gives the same scores. Needs `glassgram[torch]`."""
        from glassgram.model.torch_export import to_torch

        return to_torch(self._model)

    def report(
        self,
        texts: Any,
        labels: Any,
        *,
        training: Any = None,
        newer: Any = None,
        slices: Any = None,
        target_accuracy: float = 0.95,
        include_text: bool = True,
    ) -> "Report":
        """A validation report on these documents, less any that the model was trained on.

        `training` is the pair of training texts and labels, for the challenger and near-duplicates.
        `newer` is later text, for drift. `slices` is a dict or table of columns to compare by.
        Without `include_text`, the report holds no document's text.
        """
        from glassgram.report.assembly import build_report

        return build_report(
            self._model, texts, labels, training=training, newer=newer, slices=slices,
            target_accuracy=target_accuracy, include_text=include_text, threads=self._threads,
        )  # fmt: skip

    def without(self, words: Any) -> Self:
        """A new classifier that ignores these words, phrases and patterns, with no retraining."""
        fixed = self._with_model(self._model.without(words))
        fixed.ignore = fixed.model_.encoder.ignored.entries
        return fixed

    def compare(self, other: "TextClassifier", texts: Any, labels: Any = None) -> pd.DataFrame:
        """This classifier and another, such as one from `without`, as before and after, on the
        documents that neither was trained on."""
        return self._comparison(other, texts, labels).summary()

    def compare_report(
        self, other: "TextClassifier", texts: Any, labels: Any = None, *, include_text: bool = True
    ) -> "Report":
        """What changed from this classifier to another: accuracy with a paired test, classes,
        predictions and reasons, with examples."""
        from glassgram.report.versions import compare_versions

        return compare_versions(self._comparison(other, texts, labels), include_text)

    def monitor(self, newer: Any, *, reference: Any, include_text: bool = True) -> "Report":
        """Shifts and new topics in `newer` texts, against earlier ones. It needs no labels."""
        from glassgram.report.monitoring import monitor

        sets = self._texts(newer, "newer"), self._texts(reference, "reference")
        return monitor(self._model, *sets, include_text, self._threads)

    def routing(
        self,
        texts: Any,
        labels: Any,
        *,
        accuracy: float = 0.95,
        confidence: float | None = CONFIDENCE,
        by_class: bool = False,
    ) -> Routing:
        """The threshold from which new predictions reach `accuracy`, with this `confidence`; or one
        for each class. Documents that the model was trained on are left out."""
        texts, codes = self._labelled(texts, labels)
        return route(self._model, texts, codes, accuracy, confidence, by_class, self._threads)

    def with_policy(self, *, review_below: Any = None, codes: Any = None) -> Self:
        """A new classifier that saves these, and applies them wherever it decides.

        `review_below` is a confidence, or a dict with one for each class. `codes` is a dict or
        table of phrases and their codes. None keeps what there is; 0 and {} remove it.
        """
        return self._with_model(with_policy(self._model, review_below, codes))

    def decide(self, texts: Any, *, reasons: int = 0) -> pd.DataFrame:
        """The columns that `glassgram predict` adds: prediction, probability, review, that many
        `reasons`, and the policy's codes. `texts` may have gaps, and other columns."""
        return score_table(self._model, texts, reasons, self._threads)

    def review(self, texts: Any, *, below: Any = None) -> list[str | None]:
        """Why a person should look at each document, or None: "no text", "mostly unknown words",
        or "low confidence" if that is below the policy's threshold, or `below`."""
        model = with_policy(self._model, below)
        return list(review_flags(model, self._texts(texts), self._threads))

    def deletion_curves(self, texts: Any, labels: Any, **options: Any) -> pd.DataFrame:
        """Accuracy as words are deleted; options: methods, max_words, min_tokens, seed."""
        texts, codes = self._labelled(texts, labels)
        return deletion_curves(self._model, texts, codes, threads=self._threads, **options)

    def faithfulness(self, texts: Any, **options: Any) -> pd.DataFrame:
        """Comprehensiveness and sufficiency; options: methods, seed."""
        return faithfulness(self._model, self._texts(texts), threads=self._threads, **options)

    def regions(self, texts: Any, labels: Any = None) -> Regions:
        """Unwrap the head: the regions that these documents fall in, and their linear models."""
        return unwrap(self._model, *self._maybe_labelled(texts, labels), self._threads)

    def merge_regions(self, texts: Any, labels: Any, *, n_regions: int | None = None) -> Self:
        """A new classifier whose similar regions are merged, by default into as few as will do."""
        texts, examples = self._weighted(texts, labels)
        return self._with_model(
            merge(self._model, texts, examples, n_regions, self._seed, self._threads)
        )

    def flatten(self, texts: Any, labels: Any) -> Self:
        """A new classifier with one hidden layer, grown from a merged model's linear models."""
        texts, examples = self._weighted(texts, labels)
        return self._with_model(flatten(self._model, texts, examples, self._seed, self._threads))

    def l1_path(
        self, texts: Any, labels: Any, penalties: Sequence[float] | None = None, test: Any = None
    ) -> pd.DataFrame:
        """Accuracy, AUC and regions for each L1 penalty, on held-out rows or on `test`, a pair of
        texts and labels. It trains with these parameters, and leaves this estimator as it is."""
        job = self._job(texts, labels)
        return l1_path(
            job,
            penalties,
            None if test is None else job.task.encode_pair(test, job.texts.fields, "test"),
        )

    @property
    def l1_path_(self) -> pd.DataFrame:
        """The path that a fit with `max_regions` chose from."""
        if not self._model.metadata.l1_path:
            raise AttributeError("l1_path_ exists only after a fit with hidden= and max_regions=.")
        return pd.DataFrame(self._model.record["l1_path"])

    def filter_profiles(self, texts: Any) -> FilterProfiles:
        """What each filter looks for in these documents, and which class it pushes."""
        return filter_profiles(self._model, self._texts(texts), self._threads)

    def select_filters(self, k: int, texts: Any, labels: Any) -> Self:
        """A new classifier with the `k` most important filters and a head refitted on these labels,
        which may be another task's."""
        job = self._job(self._texts(texts), labels, random_state=self._seed)
        return self._with_model(select_filters(self._model, k, job))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.classifier_tags.multi_label = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            check_is_fitted(self, "model_")
        return self.model_

    @property
    def _threads(self) -> int:
        return check_jobs(self.n_jobs)

    @property
    def _seed(self) -> int:
        return self._model.metadata.seed or 0

    def _texts(self, given: Any, name: str = "texts", allow_empty: bool = True) -> Texts:
        return as_documents(given, self._model.fields, name, allow_empty)

    def _job(self, texts: Any, labels: Any, sample_weight: Any = None, **changes: Any) -> Job:
        settings = Settings.of(self.get_params() | changes)
        return Job.of(training_documents(texts, labels), labels, sample_weight, settings)

    def _comparison(self, other: Any, texts: Any, labels: Any) -> Comparison:
        if not isinstance(other, TextClassifier):
            raise GlassgramError("compare takes another classifier. For a file, use load(path).")
        return Comparison.of(self._model, other._model, self._texts(texts), labels, self._threads)

    def _labelled(self, texts: Any, labels: Any) -> tuple[Texts, np.ndarray]:
        texts = self._texts(texts)
        return texts, self._model.task.encode(labels, len(texts))

    def _maybe_labelled(self, texts: Any, labels: Any) -> tuple[Texts, np.ndarray | None]:
        return (self._texts(texts), None) if labels is None else self._labelled(texts, labels)

    def _weighted(self, texts: Any, labels: Any) -> tuple[Texts, Examples]:
        texts, codes = self._labelled(texts, labels)
        return texts, self._model.task.weigh(codes, self.class_weight)

    def _with_model(self, model: Model) -> Self:
        classifier = clone(self)
        classifier.model_ = model
        return classifier

    def _scores(self, texts: Any) -> np.ndarray:
        return np.concatenate(
            in_pieces(self._model.scores, texts, self._model.fields, self._threads)
        )


def load(path: PathLike) -> TextClassifier:
    """Read a file written by `TextClassifier.save` or `glassgram train`."""
    return TextClassifier.from_model(load_model(path))
