"""How readable, plausible and steady reasons are; what drafted codes and routing cover."""

from argparse import Namespace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import count, new_parser, run
from benchmarks.datasets import Split, load
from benchmarks.peer_reasons import TfidfExplainer
from benchmarks.peers import Classifier, tuned_tfidf_svm
from benchmarks.rationales import load_rationales, top_precision
from benchmarks.readability import drops_negation, is_ragged
from benchmarks.tables import print_table
from glassgram import TextClassifier
from glassgram.diagnostics.routing import find_threshold
from glassgram.model.tasks import make_task

TARGET_ACCURACY = 0.95
CODES = 40


def readability(reasons: pd.DataFrame, texts: list[str]) -> list[str]:
    spans = [(texts[r.document], r.start, r.end) for r in reasons.itertuples()]
    ragged, dropped = (np.mean([test(*s) for s in spans]) for test in (is_ragged, drops_negation))
    return [
        f"{ragged:.1%}",
        f"{dropped:.2%}",
        f"{reasons['text'].str.split().str.len().mean():.1f}",
    ]


def plausibility(words: pd.DataFrame, texts: list[str], marked: dict[str, np.ndarray]) -> list[str]:
    """The top five words' precision; and the net share: words' sum over the sum of their sizes."""
    precisions, nets = [], []
    for document, own in words.groupby("document"):
        text, values = texts[document], own["contribution"].to_numpy()
        precisions.append(top_precision(text, own["start"].to_numpy(), values, marked[text]))
        nets.append(values.sum() / np.abs(values).sum())
    return [f"{np.mean(precisions):.1%}", f"{np.mean(nets):.3f}"]


def overlap(first: TextClassifier, second: TextClassifier, texts: list[str]) -> float:
    """The share of documents whose strongest reasons have a character in common."""
    a, b = (c.explain(texts).reasons(1, "for").set_index("document") for c in (first, second))
    b = b.reindex(a.index)
    return float(((a["start"] < b["end"]) & (b["start"] < a["end"])).sum() / len(texts))


def coverage(classifier: Classifier, test: Split) -> float:
    task = make_task(classifier.classes_)
    scores, labels = (
        np.log(classifier.predict_proba(test.texts)),
        task.codes(test.labels, len(test)),
    )
    return find_threshold(task, scores, labels, TARGET_ACCURACY, None).coverage


def show_plausibility(
    folder: Path, train: Split, test: Split, ours: TextClassifier, peer: TfidfExplainer
) -> None:
    reviews, marked = load_rationales(folder)
    texts = [text for i, text in enumerate(reviews.texts) if i % 3]  # The rest served for tuning.
    dense = TextClassifier(counts=False, activation_l1=0, random_state=0)
    rows = []
    for name, model in (
        ("defaults", ours),
        ("`counts=False, activation_l1=0`", dense.fit(train.texts, train.labels)),
    ):
        accuracy, words = model.score(test.texts, test.labels), model.explain(texts).words
        active = model.filter_profiles(test.texts[:2_000]).table["active_share"].mean()
        rows.append([name, f"{accuracy:.1%}", *plausibility(words, texts, marked), f"{active:.0%}"])
    accuracy = peer.pipeline.score(test.texts, test.labels)
    rows.append(["TF-IDF", f"{accuracy:.1%}", *plausibility(peer.words(texts), texts, marked), ""])
    header = ["model", "accuracy", "top five words marked", "net share", "active filters"]
    print_table(f"yelp, and {len(texts):,} reviews of yelp_hat", header, rows)


def show_steadiness(train: Split, test: Split, first: TextClassifier, seeds: range) -> None:
    others = (TextClassifier(random_state=seed) for seed in seeds[1:])
    ours = [first, *(model.fit(train.texts, train.labels) for model in others)]
    peers = [tuned_tfidf_svm(train, seed).fit(train.texts, train.labels) for seed in seeds]
    coded = [
        model.explain(test.texts).reason_codes(model.draft_codes(train.texts, n=CODES))
        for model in ours
    ]
    figures = {
        "top reasons that overlap between two seeds": [
            overlap(*pair, test.texts) for pair in combinations(ours, 2)
        ],
        f"complaints that get one of {CODES} drafted codes": [
            each.table["document"].nunique() / len(test) for each in coded
        ],
        "their unmapped share": [each.unmapped_share.mean() for each in coded],
        "coverage at 95% accuracy": [coverage(model, test) for model in ours],
        "TF-IDF's coverage at 95% accuracy": [coverage(model, test) for model in peers],
    }
    rows = [[name, f"{np.mean(values):.1%}"] for name, values in figures.items()]
    print_table(f"cfpb, mean of {len(seeds)} seeds", ["figure", "value"], rows)


def main(options: Namespace) -> None:
    rows = []
    for name in "yelp", "cfpb", "banking77":
        train, test = (load(options.data, name, p).sample(options.rows) for p in ("train", "test"))
        ours = TextClassifier(random_state=0).fit(train.texts, train.labels)
        peer, texts = TfidfExplainer(train), test.sample(3_000).texts
        rows.append([name, "glassgram", *readability(ours.explain(texts).reasons(3, "for"), texts)])
        rows.append([name, "TF-IDF", *readability(peer.reasons(texts, 3), texts)])
        if options.models:
            ours.save(options.models / f"{name}.glassgram")
        if name == "yelp":
            show_plausibility(options.data, train, test, ours, peer)
        elif name == "cfpb":
            show_steadiness(train, test, ours, range(max(2, options.seeds)))
    print_table("Top three reasons", ["set", "method", "ragged", "drop a negation", "words"], rows)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--seeds", type=count, default=3, metavar="N", help="average N seeds")
    parser.add_argument("--models", type=Path, metavar="DIR", help="keep the models, to read them")
    run(main, parser)
