"""Rare classes and labels, beside TF-IDF."""

import random
from argparse import Namespace
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks.command import count, new_parser, run
from benchmarks.datasets import Split, load
from benchmarks.peers import tfidf
from benchmarks.tables import print_table
from benchmarks.tokens import WORDS_AND_MARKS
from glassgram import TextClassifier

COMMON_ROWS, RARE_ROWS = 6_000, 30
LABELS, MARKED_ROWS = 1_000, 4_000


def rare_class(train: Split, test: Split, seed: int) -> list[float]:
    order = np.random.default_rng(seed).permutation(len(train))
    rare = train.labels[order] == min(train.labels)
    rows = train.take(np.concatenate([order[~rare][:COMMON_ROWS], order[rare][:RARE_ROWS]]))
    peer = make_pipeline(tfidf(2, WORDS_AND_MARKS), LogisticRegression(class_weight="balanced"))
    models = (
        model.fit(rows.texts, rows.labels) for model in (TextClassifier(random_state=seed), peer)
    )
    return [roc_auc_score(test.labels, model.decision_function(test.texts)) for model in models]


def many_labels(sentences: list[str], words_kept: int | None, seed: int) -> list[float]:
    """Each sentence gets two labels, and a made-up word for each at a random place."""
    rng = random.Random(seed)
    marks = ["".join(rng.choices("bcdfghjklmnprstvz", k=7)) for _ in range(LABELS)]
    labels = [rng.sample(marks, 2) for _ in sentences]
    texts = []
    for sentence, row in zip(sentences, labels, strict=True):
        words = sentence.split()[:words_kept]
        for mark in row:
            words.insert(rng.randint(0, len(words)), mark)
        texts.append(" ".join(words))
    truth = MultiLabelBinarizer().fit_transform(labels)
    peer = make_pipeline(tfidf(1, WORDS_AND_MARKS), OneVsRestClassifier(LinearSVC(C=10)))
    models = (
        m.fit(texts[:MARKED_ROWS], truth[:MARKED_ROWS])
        for m in (TextClassifier(random_state=seed), peer)
    )
    return [
        f1_score(truth[MARKED_ROWS:], m.predict(texts[MARKED_ROWS:]), average="micro")
        for m in models
    ]


def main(options: Namespace) -> None:
    yelp = [load(options.data, "yelp", part) for part in ("train", "test")]
    sentences = load(options.data, "sst2", "train").sample(MARKED_ROWS + 1_000).texts
    cases = {
        f"{RARE_ROWS} negative reviews and {COMMON_ROWS:,} positive: AUC": partial(
            rare_class, *yelp
        ),
        f"{LABELS:,} labels, among five other words: micro-F1": partial(many_labels, sentences, 5),
        f"{LABELS:,} labels, in whole sentences: micro-F1": partial(many_labels, sentences, None),
    }
    means = {
        name: np.mean([case(seed) for seed in range(options.seeds)], axis=0)
        for name, case in cases.items()
    }
    rows = [[name, *(f"{value:.3f}" for value in values)] for name, values in means.items()]
    print_table("Rare classes and labels", ["case", "glassgram", "TF-IDF"], rows)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--seeds", type=count, default=1, metavar="N", help="average N seeds")
    run(main, parser)
