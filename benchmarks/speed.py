"""Training, prediction and explanation speed on yelp, beside PyTorch, fastText and Captum."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks import torch_cnn
from benchmarks.command import count, new_parser, run
from benchmarks.datasets import Split, load
from benchmarks.peers import FastText, tfidf
from benchmarks.tables import print_table
from benchmarks.timing import THREADS, best_seconds
from benchmarks.tokens import spaced
from glassgram import TextClassifier
from glassgram.errors import GlassgramError

PAPER_NETWORK: dict[str, Any] = {
    "dimension": 300,
    "n_filters": 50,
    "widths": (1, 2, 3),
    "hidden": (30,),
}
EXTRA_EPOCHS = 8


@dataclass
class Workload:
    train: Split
    test: Split
    repeats: int

    @cached_property
    def classifier(self) -> TextClassifier:
        return TextClassifier(random_state=0).fit(self.train.texts, self.train.labels)

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        return torch_cnn.vocabulary_of(self.train.texts)


def compare_epoch(work: Workload) -> None:
    ours, theirs = _our_epoch(work), _torch_epoch(work)
    print_table(
        f"One epoch of the paper's network on {len(work.train):,} documents, {THREADS} threads, "
        "tokenising excluded",
        ["trainer", "seconds", "× PyTorch's speed"],
        [
            [name, f"{seconds:.3f}", f"{theirs / seconds:.1f}"]
            for name, seconds in [("glassgram", ours), ("PyTorch, batched by length", theirs)]
        ],
    )


def compare_predict(work: Workload) -> None:
    train, texts = work.train, work.test.texts
    one_thread = TextClassifier.from_model(work.classifier.model_).set_params(n_jobs=1)
    fasttext = FastText(seed=0).fit(train.texts, train.labels).model
    pipeline = make_pipeline(tfidf(longest=2), LinearSVC()).fit(train.texts, train.labels)
    peer = "fastText, already tokenised, one thread"
    jobs = {
        f"glassgram, raw strings, {THREADS} threads": partial(work.classifier.predict, texts),
        "glassgram, raw strings, one thread": partial(one_thread.predict, texts),
        peer: partial(fasttext.predict, spaced(texts)),
        "TF-IDF bigrams + SVM, raw strings, one thread": partial(pipeline.predict, texts),
    }
    seconds = {name: best_seconds(job, work.repeats) for name, job in jobs.items()}
    _print_rates("Predicting", len(texts), seconds, "fastText", seconds[peer])


def compare_explain(work: Workload) -> None:
    classifier, texts = work.classifier, work.test.texts
    # Captum's time depends on the network's size and not on its weights, so it needs no training.
    size = {name: classifier.get_params()[name] for name in PAPER_NETWORK}
    network = torch_cnn.Network(len(work.vocabulary), **size).requires_grad_(False)
    batches = torch_cnn.batches_by_length(work.test, work.vocabulary)
    captum = partial(torch_cnn.gradient_times_input, network, batches)
    peer = "Captum gradient × input, already tokenised and batched by length"

    def words(method: str) -> object:
        return classifier.explain(texts, method=method).words

    jobs: dict[str, Callable[[], object]] = {
        "glassgram `.phrases`, raw strings": lambda: classifier.explain(texts).phrases,
        "glassgram `.reasons(5)`, raw strings": lambda: classifier.explain(texts).reasons(5),
        'glassgram "lrp" `.words`, raw strings': partial(words, "lrp"),
        'glassgram "sensitivity" `.words`, raw strings': partial(words, "sensitivity"),
        peer: captum,
    }
    seconds = {name: best_seconds(job, work.repeats) for name, job in jobs.items()}
    _print_rates(f"On {THREADS} threads, explaining", len(texts), seconds, "Captum", seconds[peer])


def _our_epoch(work: Workload) -> float:
    """The difference between two fits, in which tokenising and setting up cancel."""

    def fit(epochs: int) -> None:
        paper = TextClassifier(
            **PAPER_NETWORK, epochs=epochs, validation_fraction=0, random_state=0
        )
        paper.fit(work.train.texts, work.train.labels)

    short, long = (
        best_seconds(partial(fit, epochs), work.repeats, warm_up=partial(fit, 1))
        for epochs in (1, 1 + EXTRA_EPOCHS)
    )
    if long <= short:
        raise GlassgramError("An epoch was lost in the noise. Use more rows or a quieter machine.")
    return (long - short) / EXTRA_EPOCHS


def _torch_epoch(work: Workload) -> float:
    batches = torch_cnn.batches_by_length(work.train, work.vocabulary)
    train = torch_cnn.Trainer(torch_cnn.Network(len(work.vocabulary), **PAPER_NETWORK)).train
    # The warm-up is a whole epoch, because PyTorch prepares its convolutions for each new length.
    return best_seconds(partial(train, batches), work.repeats)


def _print_rates(
    job: str, n_documents: int, seconds: dict[str, float], peer: str, peer_seconds: float
) -> None:
    print_table(
        f"{job} {n_documents:,} documents",
        ["method", "documents/s", f"× {peer}'s speed"],
        [
            [name, f"{n_documents / s:,.0f}", f"{peer_seconds / s:.2f}"]
            for name, s in seconds.items()
        ],
    )


COMPARISONS = {"epoch": compare_epoch, "predict": compare_predict, "explain": compare_explain}


def main(options: Namespace) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(THREADS)
    train, test = (load(options.data, "yelp", p).sample(options.rows) for p in ("train", "test"))
    work = Workload(train, test, options.repeats)
    for name in options.only:
        COMPARISONS[name](work)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=COMPARISONS, default=list(COMPARISONS))
    parser.add_argument(
        "--repeats", type=count, default=3, metavar="N", help="report the best of N runs"
    )
    run(main, parser)
