"""Predicting and explaining yelp's test documents, all at once and one at a time."""

from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks import torch_cnn
from benchmarks.peers import FastText
from benchmarks.speed.training import PAPER_NETWORK
from benchmarks.speed.workload import Workload, on_threads, reasons
from benchmarks.tables import print_table
from benchmarks.timing import THREADS, best_in_turns, best_seconds, timed
from benchmarks.tokens import spaced
from glassgram import TextClassifier

_SINGLES, _CAPTUM_BATCH = 1_000, 64


def compare_predict(work: Workload) -> None:
    texts, one_thread = work.test.texts, on_threads(work.classifier, 1)
    fasttext = "fastText, already tokenised, one thread"
    pipeline = "TF-IDF bigrams + SVM, raw strings, one thread"
    jobs = {
        f"glassgram, raw strings, {THREADS} threads": partial(work.classifier.predict, texts),
        "glassgram, raw strings, one thread": partial(one_thread.predict, texts),
        fasttext: partial(work.fasttext.model.predict, spaced(texts)),
        pipeline: partial(work.pipeline.predict, texts),
    }
    seconds = best_in_turns(jobs, work.repeats)
    peers = {"fastText": seconds[fasttext], "TF-IDF": seconds[pipeline]}
    _print_rates("Predicting", len(texts), seconds, peers)


def compare_decide(work: Workload) -> None:
    train, peer = work.split("banking77", "train"), "fastText predicts, already tokenised"
    models = {
        "yelp": (work.classifier, work.fasttext),
        "banking77": (
            TextClassifier(random_state=0).fit(train.texts, train.labels),
            FastText(seed=0).fit(train.texts, train.labels),
        ),
    }
    for name, (ours, theirs) in models.items():
        texts = work.split(name, "test").texts
        jobs: dict[str, Callable[[], object]] = {
            f"`decide` with three reasons, n_jobs={n}": partial(
                on_threads(ours, n).decide, texts, reasons=3
            )
            for n in sorted({1, THREADS})
        }
        jobs["`predict`, n_jobs=1"] = partial(on_threads(ours, 1).predict, texts)
        seconds = best_in_turns(
            jobs | {peer: partial(theirs.model.predict, spaced(texts))}, work.repeats
        )
        _print_rates(f"On {name}, deciding", len(texts), seconds, {"fastText": seconds[peer]})


def compare_explain(work: Workload) -> None:
    classifier, texts = work.classifier, work.test.texts
    # Captum's time depends on the network's size and not on its weights, so it needs no training.
    size = {name: classifier.get_params()[name] for name in PAPER_NETWORK}
    size["n_filters"] = len(classifier.model_.filter_widths) // len(classifier.widths)
    network = torch_cnn.Network(len(work.vocabulary), **size).requires_grad_(False)
    batches = torch_cnn.batches_by_length(work.test, work.vocabulary, _CAPTUM_BATCH)
    captum = partial(torch_cnn.gradient_times_input, network, batches)

    def words(method: str) -> object:
        return classifier.explain(texts, method=method).words

    jobs: dict[str, Callable[[], object]] = {
        "glassgram `.phrases`, raw strings": lambda: classifier.explain(texts).phrases,
        "glassgram `.reasons(5)`, raw strings": partial(reasons, classifier, texts),
        'glassgram "lrp" `.words`, raw strings': partial(words, "lrp"),
        'glassgram "sensitivity" `.words`, raw strings': partial(words, "sensitivity"),
    }
    seconds = {name: best_seconds(job, work.repeats) for name, job in jobs.items()}
    theirs = best_seconds(captum, repeats=1)
    seconds["Captum gradient × input, already tokenised and batched by length"] = theirs
    _print_rates(f"On {THREADS} threads, explaining", len(texts), seconds, {"Captum": theirs})


def compare_single(work: Workload) -> None:
    texts, peer = work.test.sample(_SINGLES).texts, "TF-IDF bigrams + SVM, predicted"
    jobs: dict[str, Callable[[list[str]], object]] = {
        "glassgram, predicted": work.classifier.predict,
        "glassgram, explained with `.reasons(5)`": partial(reasons, work.classifier),
        peer: work.pipeline.predict,
    }
    seconds = {}
    for name, job in jobs.items():
        job(texts)
        seconds[name] = median(timed(partial(job, [text]))[1] for text in texts)
    print_table(
        f"One document a call: the median of {len(texts):,}",
        ["method", "µs", "× TF-IDF's speed"],
        [[name, f"{s * 1e6:,.0f}", f"{seconds[peer] / s:.2f}"] for name, s in seconds.items()],
    )


def _print_rates(
    job: str, n_documents: int, seconds: dict[str, float], peers: dict[str, float]
) -> None:
    print_table(
        f"{job} {n_documents:,} documents",
        ["method", "documents/s", *(f"× {peer}'s speed" for peer in peers)],
        [
            [name, f"{n_documents / s:,.0f}", *(f"{theirs / s:.2f}" for theirs in peers.values())]
            for name, s in seconds.items()
        ],
    )
