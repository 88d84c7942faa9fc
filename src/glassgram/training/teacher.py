"""The built-in teacher: self-trained logistic regression on sentence embeddings."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from glassgram.data.examples import Examples
from glassgram.data.texts import Texts
from glassgram.model.tasks.base import Task
from glassgram.text.encoder import read_tokens
from glassgram.training.schedule import progress_bar
from glassgram.training.settings import Settings

_TEXTS_AT_ONCE = 256
_TOPICS, _TOPIC_WEIGHT = 128, 0.5
_NEIGHBOURS, _NEIGHBOUR_SAMPLE = 10, 10_000
_ROUNDS, _SHARPNESS = 3, 3.0
_UNLABELLED_WEIGHT = 2.0  # Of all such texts together, relative to all the labelled ones.
_ITERATIONS = 20


@dataclass(frozen=True, eq=False)
class EmbeddingTeacher:
    task: Task
    examples: Examples
    features: np.ndarray  # The labelled texts', then the unlabelled ones'.

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """Unlabelled texts × classes, learned from these labelled rows alone.

        Each round also learns the last one's sharpened answers, which moves the boundaries into
        the gaps between texts. With several labels that would silence the rare ones.
        """
        task, own = self.task, self.examples.take(rows)
        others = self.features[len(self.examples) :]
        inputs = np.concatenate([self.features[rows], others])
        share = _UNLABELLED_WEIGHT * own.weights.sum() / len(others)
        weights = np.append(own.weights, np.full(len(others), share))
        with threadpool_limits(1, "blas"):  # The result's last bits vary with the thread count.
            start = np.zeros((inputs.shape[1], task.n_outputs))
            fitted = self._regress(inputs[: len(own)], task.targets(own), own.weights, start)
            if task.multilabel:
                return task.probabilities(others @ fitted)
            for _ in range(_ROUNDS):
                guessed = task.activate(_SHARPNESS * (others @ fitted))
                targets = np.concatenate([task.targets(own), guessed])
                fitted = self._regress(inputs, targets, weights, fitted)
            return task.probabilities(_SHARPNESS * (others @ fitted))

    def _regress(
        self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, start: np.ndarray
    ) -> np.ndarray:
        """The first input is the constant, and has no penalty. More classes need larger weights."""
        task, n = self.task, len(inputs)
        variance = 100.0 if task.multilabel else 1.2 * len(task.classes) ** 0.5
        precision = (np.arange(len(start)) > 0)[:, None] / variance

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            fitted = flat.reshape(start.shape)
            problem = (inputs @ fitted.astype(np.float32)).astype(float), targets, weights
            slope = inputs.T @ (n * task.gradient(*problem)).astype(np.float32)
            loss = n * task.loss(*problem) + np.sum(precision * fitted**2) / 2
            return loss, (slope + precision * fitted).ravel()

        options = {"maxiter": _ITERATIONS}
        found = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
        return np.asarray(found.x).reshape(start.shape)


def teacher_features(texts: Texts, encoder: Any, settings: Settings) -> np.ndarray:
    """A constant, each text's embedding, and its topics by latent semantic analysis, which hold
    what the encoder does not know. Each text is averaged with its nearest neighbours. The encoder
    sees only what the student will."""
    strings, keys = [], []
    for part in map(texts.part, texts.blocks()):
        tokens = read_tokens(part, settings.ignored, settings.max_tokens)
        edges, every = list(pairwise(tokens.offsets)), np.arange(len(tokens.keys))
        keys += [tokens.keys[low:high] for low, high in edges]
        if (
            settings.ignored.entries or settings.max_tokens
        ):  # It may read only what its student may.
            words = tokens.quote(part, every, every)
            strings += [" ".join(words[low:high]) for low, high in edges]
        else:
            strings += part
    embeddings = _embed(strings, encoder, settings.verbose)
    with threadpool_limits(1):
        topics = _topics(keys, settings.seed)
        own = normalize(np.hstack([_directions(embeddings), _TOPIC_WEIGHT * _directions(topics)]))
        sample = own[np.random.default_rng(settings.seed).permutation(len(own))[:_NEIGHBOUR_SAMPLE]]
        search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS + 1, len(sample))).fit(sample)
        smooth = normalize(own + normalize(search.kneighbors_graph(own), "l1") @ sample)
    return np.pad(smooth, ((0, 0), (1, 0)), constant_values=1).astype(np.float32)


def _embed(strings: list[str], encoder: Any, verbose: bool) -> np.ndarray:
    """Texts of about one length go together, which saves padding. Tokenizers refuse surrogates."""
    order, parts = np.argsort(list(map(len, strings)), kind="stable"), []
    groups = np.array_split(order, -(-len(order) // _TEXTS_AT_ONCE))
    with progress_bar(len(groups), verbose, "The teacher is reading") as advance:
        for group in groups:
            batch = [strings[i].encode(errors="replace").decode() for i in group]
            parts.append(np.asarray(encoder.encode(batch, show_progress_bar=False)))
            advance()
    return np.concatenate(parts)[np.argsort(order)]


def _topics(keys: list[np.ndarray], seed: int) -> np.ndarray:
    # The added 0 stands in every text, so that there is always a word to count.
    counter = TfidfVectorizer(analyzer=lambda own: [0, *own.tolist()], sublinear_tf=True, min_df=2)
    places, strengths, _ = randomized_svd(counter.fit_transform(keys), _TOPICS, random_state=seed)
    return np.asarray(places * strengths)


def _directions(vectors: np.ndarray) -> np.ndarray:
    units = normalize(vectors)
    return np.asarray(normalize(units - units.mean(axis=0)), np.float32)
