"""Accuracy, macro-F1, calibration error and fit time of glassgram's defaults and of its peers."""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.cache import cached
from benchmarks.command import count, new_parser, run
from benchmarks.datasets import SETS, Split, load, validation_split
from benchmarks.metrics import quality
from benchmarks.peers import PEERS, Classifier
from benchmarks.pretrained_peers import FineTunedDistilBert
from benchmarks.tables import print_table
from benchmarks.timing import timed
from glassgram import TextClassifier

OURS = "glassgram"
HEAVY = "DistilBERT"  # No light peer: it is run only when named, and is in no ratio.
METHODS: dict[str, Callable[[Split, int], Classifier]] = {
    OURS: lambda train, seed: TextClassifier(random_state=seed),
    **PEERS,
    HEAVY: lambda train, seed: FineTunedDistilBert(seed),
}
# The title, factor and decimal places of each figure that `measure` returns.
FIGURES = (
    ("Accuracy, %", 100, 2),
    ("Macro-F1, %", 100, 2),
    ("Expected calibration error", 1, 3),
    ("Seconds to fit from raw strings, without the peers' search for settings", 1, 1),
)
WARM_UP_ROWS = 500

Results = dict[str, dict[str, np.ndarray]]  # By set, then by method: seeds × figures.


def splits(name: str, seed: int, options: Namespace) -> tuple[Split, Split]:
    """Rows to fit on, and rows to score."""
    train = load(options.data, name, "train")
    if options.validation:
        train, scored = validation_split(train, seed)
    else:
        scored = load(options.data, name, "test")
    return train.sample(options.train_rows or options.rows, seed), scored.sample(options.rows)


def measure(method: str, train: Split, scored: Split, seed: int) -> tuple[float, ...]:
    """A peer's figures are cached."""

    def compute(_: object = None) -> list[tuple[float, ...]]:
        model = METHODS[method](train, seed)
        _, seconds = timed(partial(model.fit, train.texts, train.labels))
        probabilities = model.predict_proba(scored.texts)
        return [(*quality(probabilities, model.classes_, scored.labels), seconds)]

    data = [(split.texts, split.labels.tolist()) for split in (train, scored)]
    return (compute() if method == OURS else cached([(method, seed, data)], compute))[0]


def measure_set(name: str, options: Namespace) -> dict[str, np.ndarray]:
    runs: dict[str, list[tuple[float, ...]]] = {method: [] for method in options.methods}
    for seed in range(options.seeds):
        train, scored = splits(name, seed, options)
        for method, figures in runs.items():
            figures.append(measure(method, train, scored, seed))
            print(f"{name}, seed {seed}, {method}: {figures[-1][0]:.2%}", file=sys.stderr)
    return {method: np.array(figures) for method, figures in runs.items()}


def print_figures(results: Results, methods: list[str]) -> None:
    for column, (title, factor, places) in enumerate(FIGURES):
        rows = [
            [name, *(_summary(factor * runs[method][:, column], places) for method in methods)]
            for name, runs in results.items()
        ]
        print_table(title, ["set", *methods], rows)


def print_error_ratios(results: Results, peers: list[str]) -> None:
    rows, ratios = [], []
    for name, runs in results.items():
        errors = {method: 1 - figures[:, 0].mean() for method, figures in runs.items()}
        best = min(peers, key=errors.__getitem__)
        ratios.append(errors[OURS] / errors[best])
        rows.append([name, best, f"{ratios[-1]:.3f}"])
    print_table(
        "glassgram's error as a ratio of the best peer's (below 1, glassgram is better)",
        ["set", "best peer", "ratio"],
        [*rows, ["mean", "", f"{np.mean(ratios):.3f}"]],
    )


def _summary(values: np.ndarray, places: int) -> str:
    spread = f" ± {values.std(ddof=1):.{places}f}" if len(values) > 1 else ""
    return f"{values.mean():.{places}f}{spread}"


def main(options: Namespace) -> None:
    # Compiling the kernels and fetching the vectors happen once, so they are no part of a fit.
    few = load(options.data, options.sets[0], "train").sample(WARM_UP_ROWS)
    TextClassifier(epochs=1).fit(few.texts, few.labels)
    results = {name: measure_set(name, options) for name in options.sets}
    scored = "a split of the training rows" if options.validation else "the test rows"
    seeds = (
        f"mean ± standard deviation of {options.seeds} seeds" if options.seeds > 1 else "one seed"
    )
    print(f"Scored on {scored}; {seeds}.\n")
    print_figures(results, options.methods)
    peers = [method for method in options.methods if method in PEERS]
    if peers and OURS in options.methods:
        print_error_ratios(results, peers)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[OURS, *PEERS])
    parser.add_argument("--seeds", type=count, default=1, metavar="N", help="average N seeds")
    parser.add_argument("--train-rows", type=count, metavar="N", help="fit on only N rows")
    parser.add_argument(
        "--validation", action="store_true", help="score a split of train and not test, for tuning"
    )
    run(main, parser)
