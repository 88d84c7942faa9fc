"""Typos, appended text and negation: how far each misleads glassgram and TF-IDF."""

import random
import re
import string
from argparse import Namespace
from collections.abc import Callable
from itertools import product

import numpy as np

from benchmarks.accuracy import METHODS, OURS, splits
from benchmarks.cache import cached
from benchmarks.command import count, new_parser, run
from benchmarks.datasets import Split
from benchmarks.peers import Classifier
from benchmarks.tables import print_table
from glassgram import TextClassifier

UNCORRECTED = "glassgram, `correct_typos=False`"
PEER = "TF-IDF + SVM"
TYPO_SHARE = 0.3
OFF_TOPIC = (
    "The weather has been lovely here this week.",
    "My sister is visiting from Canada next month.",
    "We watched a football match last night.",
    "I am writing this on the train to work.",
    "Our dog has just had four puppies.",
)
SIGNATURES = (
    "Kind regards, Sam Taylor",
    "Sent from my iPhone",
    "Thanks in advance, Alex",
    "Best wishes, Dr. R. Patel, Head of Sales",
)
SUBJECTS = ("The food", "The service", "This place", "Our waiter", "The pizza", "The movie")
GOOD = ("good", "great", "wonderful", "excellent", "impressive")
BAD = ("bad", "terrible", "awful", "disappointing", "boring")
# Each frame's sentiment is its last word's, or the opposite.
FRAMES = {
    "plain": (["{s} was {w}."], False),
    "negated": (["{s} was not {w}.", "{s} wasn't {w} at all.", "{s} was never {w}."], True),
    "negated at a distance": (["I don't think {s} was {w}.", "I can't say {s} was {w}."], True),
    "contrasting": (["It began {o}, but {s} was {w}.", "I expected {o}, but {s} was {w}."], False),
}  # fmt: skip


def with_typos(text: str, rng: random.Random) -> str:
    """One edit, anywhere, in a share of the words of five letters or more."""

    def edit(match: re.Match[str]) -> str:
        word, letter = match[0], rng.choice(string.ascii_lowercase)
        at = rng.randrange(len(word) - 1)
        head, first, second, tail = word[:at], word[at], word[at + 1], word[at + 2 :]
        middles = second, letter + second, first + letter + second, second + first
        return head + rng.choice(middles) + tail if rng.random() < TYPO_SHARE else word

    return re.sub("[A-Za-z]{5,}", edit, text)


def predict(model: Classifier, texts: list[str]) -> np.ndarray:
    return model.classes_[model.predict_proba(texts).argmax(axis=1)]


def edits(model: Classifier, scored: Split, seed: int) -> dict[str, float]:
    rng, clean = random.Random(seed), predict(model, scored.texts)
    mistyped = predict(model, [with_typos(text, rng) for text in scored.texts])
    figures = {"accuracy": clean == scored.labels, "accuracy with typos": mistyped == scored.labels}
    for name, endings in ("an off-topic sentence", OFF_TOPIC), ("a signature", SIGNATURES):
        longer = [f"{text} {rng.choice(endings)}" for text in scored.texts]
        figures[f"flipped by {name}"] = predict(model, longer) != clean
    return {name: float(flags.mean()) for name, flags in figures.items()}


def negation(model: Classifier, scored: Split, seed: int) -> dict[str, float]:
    """Accuracy on made-up sentences. The second class is the positive one."""
    figures = {}
    for (name, (frames, flips)), (kind, words, others) in product(
        FRAMES.items(), [("good", GOOD, BAD), ("bad", BAD, GOOD)]
    ):
        texts = [
            frame.format(s=subject if frame[0] == "{" else subject.lower(), w=word, o=other)
            for frame, subject, (word, other) in product(
                frames, SUBJECTS, zip(words, others, strict=True)
            )
        ]
        truth = model.classes_[int((kind == "good") != flips)]
        figures[f'{name}, "{kind}"'] = float(np.mean(predict(model, texts) == truth))
    return figures


def show(
    name: str, test: Callable[..., dict[str, float]], methods: list[str], options: Namespace
) -> None:
    def measure(method: str, seed: int) -> dict[str, float]:
        train, scored = splits(name, seed, options)

        def compute(_: object = None) -> list[dict[str, float]]:
            uncorrected = TextClassifier(correct_typos=False, random_state=seed)
            model = uncorrected if method == UNCORRECTED else METHODS[method](train, seed)
            return [test(model.fit(train.texts, train.labels), scored, seed)]

        key = test.__name__, method, seed, train.texts, scored.texts
        return (cached([key], compute) if method == PEER else compute())[0]

    runs = [[measure(method, seed) for seed in range(options.seeds)] for method in methods]
    rows = [
        [figure, *(f"{100 * np.mean([run[figure] for run in own]):.1f}" for own in runs)]
        for figure in runs[0][0]
    ]
    print_table(f"{name}, %", ["figure", *methods], rows)


CASES = {
    "banking77": (edits, [OURS, UNCORRECTED, PEER]),
    "cfpb": (edits, [OURS, PEER]),
    "yelp": (negation, [OURS, PEER]),
    "sst2": (negation, [OURS, PEER]),
}


def main(options: Namespace) -> None:
    for name in options.sets:
        show(name, *CASES[name], options)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.set_defaults(train_rows=None)
    parser.add_argument("--sets", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seeds", type=count, default=3, metavar="N", help="average N seeds")
    parser.add_argument(
        "--validation", action="store_true", help="score a split of train, for tuning"
    )
    run(main, parser)
