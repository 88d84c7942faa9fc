"""The figure that a fit records, and its mean confidence, against the truth on unseen rows."""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from benchmarks.command import count, new_parser, run
from benchmarks.datasets import SETS, Split, load, validation_split
from benchmarks.tables import print_table
from glassgram import TextClassifier

SMALL_ROWS = (100, 300, 1_000)
VARIED_ROWS = 2_000
RARE_SHARE = 0.1


def twice(rows: Split) -> Split:
    """Every row, and a copy of it with a word added."""
    return Split([*rows.texts, *(f"{text} thanks" for text in rows.texts)], np.tile(rows.labels, 2))


def skewed(rows: Split, rare: np.ndarray) -> Split:
    kept = np.random.default_rng(0).random(len(rows)) < RARE_SHARE
    return rows.take(np.flatnonzero(kept | ~np.isin(rows.labels, rare)))


def cases(train: Split, unseen: Split, seed: int) -> Iterator[tuple[str, Split, Split, dict]]:
    for rows in SMALL_ROWS:
        yield f"{rows:,} rows", train.sample(rows, seed), unseen, {}
    yield "all rows", train, unseen, {}
    yield "each twice", twice(train.sample(VARIED_ROWS // 2, seed)), unseen, {}
    rare = np.unique(train.labels)[::2]
    pair = skewed(train, rare).sample(VARIED_ROWS, seed), skewed(unseen, rare)
    yield "skewed", *pair, {}
    yield "skewed, balanced", *pair, {"class_weight": "balanced"}


def measure(train: Split, unseen: Split, seed: int, parameters: dict) -> tuple[float, bool, float]:
    """Recorded accuracy's error, whether its interval holds the truth, and confidence's error."""
    classifier = TextClassifier(random_state=seed, **parameters).fit(train.texts, train.labels)
    truth, recorded = (
        classifier.score(unseen.texts, unseen.labels),
        classifier.model_.record["held_out"],
    )
    low, high = recorded["interval"]
    confidence = classifier.predict_proba(unseen.texts).max(axis=1).mean()
    return recorded["accuracy"] - truth, low <= truth <= high, confidence - truth


def main(options: Namespace) -> None:
    results: dict[str, dict[str, list]] = {}
    for name in options.sets:
        for seed in range(options.seeds):
            train = load(options.data, name, "train").sample(options.rows)
            pair = (
                validation_split(train, seed)
                if options.validation
                else (train, load(options.data, name, "test"))
            )
            for case, fitted, unseen, parameters in cases(*pair, seed):
                found = measure(fitted, unseen, seed, parameters)
                results.setdefault(name, {}).setdefault(case, []).append(found)

    def cells(column: int) -> list[list[str]]:
        def cell(runs: list) -> str:
            misses = sum(not inside for _, inside, _ in runs) if column == 0 else 0
            return f"{100 * np.mean(runs, axis=0)[column]:+.1f}" + "*" * misses

        return [[name, *map(cell, by_case.values())] for name, by_case in results.items()]

    header = ["set", *results[options.sets[0]]]
    print_table(
        "Recorded less true accuracy, in points; * for each interval that misses", header, cells(0)
    )
    print_table("Mean confidence less true accuracy, in points", header, cells(2))


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--seeds", type=count, default=1, metavar="N", help="average N seeds")
    parser.add_argument(
        "--validation", action="store_true", help="take the truth from a split of train"
    )
    run(main, parser)
