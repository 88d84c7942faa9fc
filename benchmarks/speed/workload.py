"""The data and fitted models that the parts share, and how often a job is timed."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from benchmarks import torch_cnn
from benchmarks.cache import cached
from benchmarks.datasets import Split, load
from benchmarks.peers import FastText, tfidf, tuned_fasttext
from benchmarks.timing import timed
from glassgram import TextClassifier
from glassgram.errors import GlassgramError

GLASSGRAM = (sys.executable, "-m", "glassgram")
_ENOUGH_SECONDS = 3.0
_EPOCHS = 5, 10, 15, 25


@dataclass
class Workload:
    data: Path
    rows: int | None
    repeats: int
    folder: Path  # For scratch files.

    def split(self, name: str, part: str) -> Split:
        return load(self.data, name, part).sample(self.rows)

    def at_most(self, n_documents: int) -> int:
        return min(n_documents, self.rows or n_documents)

    def seconds(self, job: Callable[[], object], enough: float = _ENOUGH_SECONDS) -> float:
        """The shortest run. The first may pay for compiling and cold caches, so it is an extra
        one; a slow job is not repeated once it has taken `enough` seconds."""
        times = [timed(job)[1]]
        while len(times) <= self.repeats and sum(times) < enough:
            times.append(timed(job)[1])
        return min(times)

    def execute(self, *command: object, **variables: str) -> None:
        """Run Python with its bytecode kept, as after `pip install`, whatever the settings here."""
        kept = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(self.folder / "bytecode")}
        environment = os.environ | kept | variables
        done = subprocess.run(list(map(str, command)), env=environment, capture_output=True)
        if done.returncode:
            raise GlassgramError(f"A timed command failed. Mend it first:\n{done.stderr.decode()}")

    @cached_property
    def train(self) -> Split:
        return self.split("yelp", "train")

    @cached_property
    def test(self) -> Split:
        return self.split("yelp", "test")

    @cached_property
    def classifier(self) -> TextClassifier:
        return TextClassifier(random_state=0).fit(self.train.texts, self.train.labels)

    @cached_property
    def model_file(self) -> Path:
        self.classifier.save(path := self.folder / "yelp.glassgram")
        return path

    @cached_property
    def fasttext(self) -> FastText:
        """Fitted, with its epochs and rate tuned."""
        train, key = self.train, ("fastText's epochs", _EPOCHS, self.train.texts)
        (peer,) = cached([key], lambda _: [tuned_fasttext(train, 0, _EPOCHS)])
        return peer.fit(train.texts, train.labels)

    @cached_property
    def pipeline(self) -> Pipeline:
        return bigram_pipeline(self.train)

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        return torch_cnn.vocabulary_of(self.train.texts)


def bigram_pipeline(train: Split) -> Pipeline:
    return make_pipeline(tfidf(longest=2), LinearSVC()).fit(train.texts, train.labels)


def on_threads(classifier: TextClassifier, threads: int) -> TextClassifier:
    return TextClassifier.from_model(classifier.model_).set_params(n_jobs=threads)


def reasons(classifier: TextClassifier, texts: list[str], most: int = 5) -> object:
    return classifier.explain(texts).reasons(most)


def repeated(texts: list[str], n_documents: int) -> list[str]:
    return list(islice(cycle(texts), n_documents))
