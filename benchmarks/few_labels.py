"""Accuracy with ten labels a class and unlabelled texts; and `suggest` beside random rows."""

import sys
from argparse import Namespace

import numpy as np

from benchmarks.accuracy import FIGURES, OURS, measure, print_error_ratios, print_figures
from benchmarks.command import count, new_parser, run
from benchmarks.datasets import Split, load
from benchmarks.metrics import quality
from benchmarks.pretrained_peers import CachedEncoder
from benchmarks.tables import print_table
from benchmarks.timing import timed
from glassgram import TextClassifier

ENGLISH = ("yelp", "20news", "cfpb", "banking77", "sst2")
PEERS = ["TF-IDF + SVM", "character TF-IDF", "MiniLM + LR"]
ALONE = "glassgram, labels alone"
POOL, UNLABELLED, SCORED = 5_800, 5_000, 2_000
A_CLASS, LEAST = 10, 100
ROUNDS = 2


def draw(pool: Split, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows to label, as many of each class; and rows to leave unlabelled."""
    classes, order = np.unique(pool.labels), np.random.default_rng(seed).permutation(len(pool))
    each = max(A_CLASS, -(-LEAST // len(classes)))
    labelled = np.concatenate([order[pool.labels[order] == label][:each] for label in classes])
    return labelled, np.setdiff1d(np.arange(len(pool)), labelled)[:UNLABELLED]


def compare(pool: Split, scored: Split, seed: int) -> dict[str, tuple[float, ...]]:
    labelled, others = map(pool.take, draw(pool, seed))
    student = TextClassifier(random_state=seed)
    taught = {"unlabelled": others.texts, "teacher": CachedEncoder()}
    _, seconds = timed(lambda: student.fit(labelled.texts, labelled.labels, **taught))
    figures = quality(student.predict_proba(scored.texts), student.classes_, scored.labels)
    peers = {peer: measure(peer, labelled, scored, seed) for peer in PEERS}
    return {OURS: (*figures, seconds), ALONE: measure(OURS, labelled, scored, seed), **peers}


def label_more(pool: Split, scored: Split, seed: int) -> list[float]:
    """Accuracy after the labels are doubled in `ROUNDS` rounds: by `suggest`, and at random."""

    def fit(rows: np.ndarray) -> TextClassifier:
        classifier = TextClassifier(random_state=seed, validation_fraction=0)
        return classifier.fit(pool.take(rows).texts, pool.labels[rows])

    labelled, others = draw(pool, seed)
    chosen, step = labelled, len(labelled) // ROUNDS
    for _ in range(ROUNDS):
        left = np.setdiff1d(others, chosen)
        chosen = np.append(chosen, left[fit(chosen).suggest(pool.take(left).texts, step)])
    random = np.append(labelled, np.random.default_rng(seed).permutation(others)[: ROUNDS * step])
    return [fit(rows).score(scored.texts, scored.labels) for rows in (chosen, random)]


def main(options: Namespace) -> None:
    results, rows = {}, []
    for name in options.sets:
        train = load(options.data, name, "train")
        pool, scored = train.sample(options.rows or POOL), load(options.data, name, "test")
        if options.validation:
            pool, scored = (pool.take(part) for part in np.split(np.arange(len(pool)), [-800]))
        problem = [(pool, scored.sample(options.rows or SCORED), s) for s in range(options.seeds)]
        if options.only != "suggest":
            runs = [compare(*each) for each in problem]
            results[name] = {method: np.array([r[method] for r in runs]) for method in runs[0]}
            print(
                name,
                {m: f"{r[:, 0].mean():.1%}" for m, r in results[name].items()},
                file=sys.stderr,
            )
        if options.only != "teacher":
            means = np.mean([label_more(*each) for each in problem], axis=0)
            rows.append([name, *(f"{100 * accuracy:.1f}" for accuracy in means)])
    if results:
        print_figures(results, [OURS, ALONE, *PEERS])
        print_error_ratios(results, PEERS)
    if rows:
        print_table(f"{FIGURES[0][0]}, with twice the labels", ["set", "suggest", "random"], rows)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=ENGLISH, default=ENGLISH)
    parser.add_argument("--seeds", type=count, default=3, metavar="N", help="average N seeds")
    parser.add_argument("--only", choices=["teacher", "suggest"])
    parser.add_argument("--validation", action="store_true", help="score rows of train, for tuning")
    run(main, parser)
