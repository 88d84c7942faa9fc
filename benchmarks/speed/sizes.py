"""Speed at other numbers of documents, lengths and numbers of classes."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from benchmarks.datasets import Split
from benchmarks.peers import FastText
from benchmarks.speed.workload import Workload, bigram_pipeline, on_threads, reasons, repeated
from benchmarks.tables import print_table
from benchmarks.timing import THREADS
from benchmarks.tokens import spaced
from glassgram import TextClassifier

_FACTOR, _BASE_ROWS, _SCALING_EPOCHS = 10, 2_000, 2
_COUNTS, _PEER_COUNT = (1, 100, 20_000, 1_000_000), 20_000
_SAMPLE = 1_000
_ENOUGH_SECONDS = 0.5
_LONGEST_SECONDS = 4.0  # A cell that would take longer is left out.
_AT_ONCE = 100_000


def show_scaling(work: Workload) -> None:
    more = work.train.sample(_FACTOR * _BASE_ROWS)
    base = more.sample(len(more) // _FACTOR)
    # Joining documents of one label keeps the task learnable and the words as varied.
    order = np.argsort(more.labels, kind="stable")[: _FACTOR * len(base)].reshape(-1, _FACTOR)
    longer = Split([" ".join(more.take(rows).texts) for rows in order], more.labels[order[:, 0]])
    trainee = TextClassifier(epochs=_SCALING_EPOCHS, random_state=0)
    jobs: dict[str, Callable[[Split], object]] = {
        "predict": lambda split: work.classifier.predict(split.texts),
        "explain with `.reasons(5)`": lambda split: reasons(work.classifier, split.texts),
        f"fit, {_SCALING_EPOCHS} epochs": lambda split: trainee.fit(split.texts, split.labels),
    }
    rows = []
    for name, job in jobs.items():
        job(base)
        first, *others = (work.seconds(partial(job, split)) for split in (base, more, longer))
        rows.append([name, f"{first:.4f}", *(f"{s / first:.1f}×" for s in others)])
    print_table(
        f"How time grows from {len(base):,} documents, {THREADS} threads",
        ["job", "seconds", f"at {_FACTOR}× the documents", f"at {_FACTOR}× their length"],
        rows,
    )


def show_matrix(work: Workload) -> None:
    counts = sorted({work.at_most(count) for count in _COUNTS})
    peer_count = work.at_most(_PEER_COUNT)
    for name, n_classes in product(("banking77", "20news"), (2, 77)):
        train, test = work.split(name, "train"), work.split(name, "test")
        texts = test.take(np.random.default_rng(0).permutation(len(test))).texts
        print_table(
            f"Documents/s on {name}, rows repeated, in {n_classes} classes. The labels are "
            f"arbitrary, since only speed counts; glassgram trains for one epoch, and the peers on "
            f"{_SAMPLE:,} rows, which makes their tables small. At most {_AT_ONCE:,} documents a "
            f"call; – would take over {_LONGEST_SECONDS:.0f} s. Ratios are at {peer_count:,}",
            ["method", *(f"{n:,}" for n in counts), "× fastText's speed", "× TF-IDF's speed"],
            _matrix_rows(work, train, texts, n_classes, counts),
        )


def _matrix_rows(
    work: Workload, train: Split, texts: list[str], n_classes: int, counts: list[int]
) -> Iterator[list[str]]:
    train, count = (
        Split(train.texts, np.arange(len(train)) % n_classes),
        work.at_most(_PEER_COUNT),
    )
    sample = train.sample(_SAMPLE)
    fasttext = FastText(seed=0).fit(sample.texts, sample.labels).model
    peers = {
        "fastText, already tokenised": _rate(work, fasttext.predict, spaced(texts), count),
        "TF-IDF bigrams + SVM": _rate(work, bigram_pipeline(sample).predict, texts, count),
    }
    trained = TextClassifier(epochs=1, random_state=0).fit(train.texts, train.labels)
    rates = {}
    for threads in sorted({1, THREADS}):
        classifier = on_threads(trained, threads)
        jobs: dict[str, Callable[[list[str]], object]] = {
            "predict": classifier.predict,
            "`.reasons(5)`": partial(reasons, classifier),
        }
        for name, job in jobs.items():
            rates[f"{name}, n_jobs={threads}"] = _rates(work, job, texts, counts)
    for name, row in (rates | {peer: {count: rate} for peer, rate in peers.items()}).items():
        cells = [f"{row[n]:,.0f}" if n in row else "" if name in peers else "–" for n in counts]
        yield [name, *cells, *(f"{row[count] / rate:.2f}" for rate in peers.values())]


def _rates(
    work: Workload, job: Callable[[list[str]], object], texts: list[str], counts: list[int]
) -> dict[int, float]:
    job(texts)
    rates: dict[int, float] = {}
    for count in counts:
        if count <= _PEER_COUNT or count / max(rates.values()) <= _LONGEST_SECONDS:
            rates[count] = _rate(work, job, texts, count)
    return rates


def _rate(work: Workload, job: Callable[[list[str]], object], texts: list[str], n: int) -> float:
    """Small calls are made on many different documents, so that no one length decides."""
    documents, step = repeated(texts, max(n, min(100 * n, _SAMPLE))), min(n, _AT_ONCE)
    calls = [documents[start : start + step] for start in range(0, len(documents), step)]

    def call_all() -> None:
        for call in calls:
            job(call)

    return len(documents) / work.seconds(call_all, _ENOUGH_SECONDS)
