"""The fast classifiers that a user would otherwise choose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol, Self

import fasttext
import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.datasets import Split, validation_split
from benchmarks.metrics import quality
from benchmarks.pretrained_peers import tuned_minilm
from benchmarks.timing import THREADS, timed
from benchmarks.tokens import WORDS, WORDS_AND_MARKS, spaced


class Classifier(Protocol):
    @property
    def classes_(self) -> np.ndarray: ...
    def fit(self, texts: list[str], labels: np.ndarray, /) -> Self: ...
    def predict_proba(self, texts: list[str], /) -> np.ndarray: ...


@dataclass
class ScaledSvm:
    """An SVM gives no probabilities, so these are a softmax of its scaled margins."""

    pipeline: Pipeline
    scale: float

    @property
    def classes_(self) -> np.ndarray:
        return self.pipeline.classes_

    def fit(self, texts: list[str], labels: np.ndarray) -> Self:
        self.pipeline.fit(texts, labels)
        return self

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        return softmax(self.scale * _margins(self.pipeline, texts), axis=1)


class NbSvm(BaseEstimator):
    """An SVM on features weighted by naive Bayes (Wang and Manning 2012), each class against the
    rest. `trust` is their β: below 1, the weights are drawn towards naive Bayes."""

    def __init__(self, c: float, trust: float, seed: int) -> None:
        self.c, self.trust, self.seed = c, trust, seed

    def fit(self, features: Any, labels: np.ndarray) -> Self:
        self.classes_ = np.unique(labels)
        scored = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        weights, biases = zip(*(self._one(features, labels == c) for c in scored), strict=True)
        self.weights_, self.biases_ = np.column_stack(weights), np.array(biases)
        return self

    def decision_function(self, features: Any) -> np.ndarray:
        return features @ self.weights_ + self.biases_

    def _one(self, features: Any, member: np.ndarray) -> tuple[np.ndarray, float]:
        inside, outside = 1 + features.T @ member, 1 + features.T @ ~member
        ratios = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
        svm = LinearSVC(C=self.c, random_state=self.seed)
        weights = svm.fit(features.multiply(ratios).tocsr(), member).coef_[0]
        weights = self.trust * weights + (1 - self.trust) * np.abs(weights).mean()
        return (weights * ratios).astype(np.float32), svm.intercept_[0]


class FastText:
    """Bigrams, dimension 50. Its threads race, so a seed does not fix the model."""

    def __init__(self, seed: int, rate: float = 0.5, epochs: int = 25) -> None:
        self.seed, self.rate, self.epochs = seed, rate, epochs

    def fit(self, texts: list[str], labels: np.ndarray) -> Self:
        self.classes_, codes = np.unique(labels, return_inverse=True)
        lines = [f"__label__{c} {line}\n" for c, line in zip(codes, spaced(texts), strict=True)]
        # fastText reads its file in order, and learns badly from one sorted by label.
        np.random.default_rng(self.seed).shuffle(lines)
        with TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            path.write_text("".join(lines), encoding="utf-8")
            train = partial(
                fasttext.train_supervised, str(path), wordNgrams=2, epoch=self.epochs, dim=50,
                lr=self.rate, thread=THREADS, seed=self.seed, verbose=0,
            )  # fmt: skip
            self.model, self.seconds = timed(train)  # Without those of preparing its file.
        return self

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        probabilities = np.zeros((len(texts), len(self.classes_)))
        for row, names, values in zip(
            probabilities, *self.model.predict(spaced(texts), k=-1), strict=True
        ):
            row[[int(name.removeprefix("__label__")) for name in names]] = values
        return probabilities


def tfidf(longest: int, pattern: str = WORDS) -> TfidfVectorizer:
    return TfidfVectorizer(token_pattern=pattern, ngram_range=(1, longest), sublinear_tf=True)


def tuned_tfidf_svm(train: Split, seed: int) -> ScaledSvm:
    vectorisers = [tfidf(*choice) for choice in product((1, 2), (WORDS, WORDS_AND_MARKS))]
    svms = [LinearSVC(C=c, random_state=seed) for c in (0.1, 0.3, 1, 3, 10)]
    return _tuned(vectorisers, svms, train, seed)


def tuned_character_svm(train: Split, seed: int) -> ScaledSvm:
    """Character n-grams within words: two to five, or one to three in Chinese."""
    unspaced = sum(" " not in text for text in train.texts) > len(train) / 2
    characters = TfidfVectorizer(
        analyzer="char_wb",
        ngram_range=(1, 3) if unspaced else (2, 5),
        sublinear_tf=True,
        min_df=2,
        dtype=np.float32,
    )
    return _tuned(
        [characters], [LinearSVC(C=c, random_state=seed) for c in (0.2, 0.5, 1.5)], train, seed
    )


def tuned_nbsvm(train: Split, seed: int) -> ScaledSvm:
    trigrams = CountVectorizer(
        token_pattern=WORDS_AND_MARKS, ngram_range=(1, 3), binary=True, dtype=np.float32
    )
    svms = [NbSvm(c, trust, seed) for c, trust in ((0.003, 1), (0.03, 1), (0.3, 1), (1, 0.25))]
    return _tuned([trigrams], svms, train, seed)


def tuned_fasttext(train: Split, seed: int, epochs: Sequence[int] = (25,)) -> FastText:
    fitting, held = validation_split(train, seed)

    def accuracy(choice: tuple[int, float]) -> float:
        model = FastText(seed, choice[1], choice[0]).fit(fitting.texts, fitting.labels)
        return quality(model.predict_proba(held.texts), model.classes_, held.labels).accuracy

    best_epochs, rate = max(product(epochs, (0.2, 0.5, 1.0)), key=accuracy)
    return FastText(seed, rate, best_epochs)


# Each takes the training rows and a seed, and gives a classifier that is ready to be fitted.
PEERS: dict[str, Callable[[Split, int], Classifier]] = {
    "TF-IDF + SVM": tuned_tfidf_svm,
    "character TF-IDF": tuned_character_svm,
    "MiniLM + LR": tuned_minilm,
    "NBSVM": tuned_nbsvm,
    "fastText": tuned_fasttext,
}


def _tuned(vectorisers: Sequence[Any], svms: Sequence[Any], train: Split, seed: int) -> ScaledSvm:
    """The pair that is most accurate on a validation split, with the scale that suits it there."""
    fitting, held = validation_split(train, seed)
    truth = np.searchsorted(np.unique(fitting.labels), held.labels)
    trials = []
    for vectoriser in vectorisers:
        fitted = clone(vectoriser)
        features, held_features = fitted.fit_transform(fitting.texts), fitted.transform(held.texts)
        for svm in svms:
            margins = _margins(clone(svm).fit(features, fitting.labels), held_features)
            trials.append((np.mean(margins.argmax(axis=1) == truth), margins, vectoriser, svm))
    _, margins, vectoriser, svm = max(trials, key=lambda trial: trial[0])
    return ScaledSvm(make_pipeline(vectoriser, svm), _likeliest_scale(margins, truth))


def _margins(model: Any, inputs: Any) -> np.ndarray:
    """documents × classes, even with two classes."""
    margins = np.column_stack([model.decision_function(inputs)])
    return np.hstack([np.zeros_like(margins), margins]) if margins.shape[1] == 1 else margins


def _likeliest_scale(margins: np.ndarray, truth: np.ndarray) -> float:
    def loss(scale: float) -> float:
        return -log_softmax(scale * margins, axis=1)[np.arange(len(truth)), truth].mean()

    return float(minimize_scalar(loss, bounds=(0.01, 100), method="bounded").x)
