"""An epoch beside PyTorch, and a whole fit beside fastText."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks import torch_cnn
from benchmarks.datasets import Split
from benchmarks.metrics import quality
from benchmarks.speed.workload import Workload
from benchmarks.tables import print_table
from benchmarks.timing import THREADS, best_seconds, timed
from glassgram import TextClassifier
from glassgram.errors import GlassgramError
from glassgram.text import pretrained
from glassgram.training.recipe import RECIPE

PAPER_NETWORK: dict[str, Any] = {
    "dimension": 300,
    "n_filters": 50,
    "widths": (1, 2, 3),
    "hidden": (30,),
}
EXTRA_EPOCHS, _FEW_ROWS = 8, 60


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
    train, test, peer, ours = work.train, work.test, work.fasttext, TextClassifier(random_state=0)
    few = work.seconds(partial(_fit_afresh, ours, train.sample(_FEW_ROWS)))
    turns = [
        (timed(partial(_fit_afresh, ours, train))[1], peer.fit(train.texts, train.labels).seconds)
        for _ in range(work.repeats)
    ]
    seconds = np.min(turns, axis=0)
    names = "glassgram", f"fastText, bigrams, {peer.epochs} epochs at a rate of {peer.rate}"
    right = (quality(m.predict_proba(test.texts), m.classes_, test.labels) for m in (ours, peer))
    print_table(
        f"Training on {len(train):,} documents, {THREADS} threads. glassgram starts from raw "
        "strings and reads its pretrained vectors; fastText's text is tokenised and on disk",
        ["trainer", "seconds", "× fastText's speed", "test accuracy"],
        [
            [name, f"{own:.2f}", f"{seconds[1] / own:.2f}", f"{found.accuracy:.2%}"]
            for name, own, found in zip(names, seconds, right, strict=True)
        ],
    )
    print(f"glassgram on {_FEW_ROWS} documents: {few:.2f} seconds.\n")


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
    batches = torch_cnn.batches_by_length(work.train, work.vocabulary, RECIPE.batch_size)
    train = torch_cnn.Trainer(torch_cnn.Network(len(work.vocabulary), **PAPER_NETWORK)).train
    # The warm-up is a whole epoch, because PyTorch prepares its convolutions for each new length.
    return best_seconds(partial(train, batches), repeats=1)
