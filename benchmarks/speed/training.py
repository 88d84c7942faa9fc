"""An epoch beside PyTorch, and a whole fit beside fastText."""

from functools import partial
from typing import Any

from benchmarks import torch_cnn
from benchmarks.datasets import Split
from benchmarks.metrics import quality
from benchmarks.speed.workload import Workload
from benchmarks.tables import print_table
from benchmarks.timing import THREADS, best_seconds
from glassgram import TextClassifier
from glassgram.errors import GlassgramError
from glassgram.text import pretrained

PAPER_NETWORK: dict[str, Any] = {
    "dimension": 300,
    "n_filters": 50,
    "widths": (1, 2, 3),
    "hidden": (30,),
}
FAST: dict[str, Any] = {"dimension": 128, "n_filters": 32, "epochs": 3}
EXTRA_EPOCHS = 8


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


def compare_fit(work: Workload) -> None:
    test, (peer, theirs), results = work.test, work.timed_fasttext, {}
    fast = ", ".join(f"{name}={value!r}" for name, value in FAST.items())
    for name, settings in {"default": {}, f"`{fast}`": FAST}.items():
        classifier = TextClassifier(**settings, random_state=0)
        _fit_afresh(classifier, work.train.sample(1_000))
        seconds = work.seconds(partial(_fit_afresh, classifier, work.train))
        results[f"glassgram, {name}"] = seconds, classifier.score(test.texts, test.labels)
    accuracy = quality(peer.predict_proba(test.texts), peer.classes_, test.labels).accuracy
    results["fastText, bigrams, 25 epochs"] = theirs, accuracy
    print_table(
        f"Training on {len(work.train):,} documents, {THREADS} threads. glassgram starts from raw "
        "strings and reads its pretrained vectors; fastText's text is tokenised and on disk",
        ["trainer", "seconds", "× fastText's speed", "test accuracy"],
        [
            [name, f"{seconds:.2f}", f"{theirs / seconds:.2f}", f"{right:.2%}"]
            for name, (seconds, right) in results.items()
        ],
    )


def _fit_afresh(classifier: TextClassifier, train: Split) -> None:
    pretrained._read_hub_model.cache_clear()
    classifier.fit(train.texts, train.labels)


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
    return best_seconds(partial(train, batches), repeats=1)
