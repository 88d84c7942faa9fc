"""How short and how steady explanations are, and how much of cfpb can go without review."""

from argparse import Namespace
from itertools import combinations

import numpy as np

from benchmarks.command import count, new_parser, run
from benchmarks.datasets import Split, load
from benchmarks.peers import Classifier, tuned_tfidf_svm
from benchmarks.tables import print_table
from glassgram import TextClassifier
from glassgram.diagnostics.routing import find_threshold
from glassgram.model.tasks import make_task

PENALTIES = (0, 0.003, 0.01, 0.03, 0.1)
TOP_WORDS = 10
TARGET_ACCURACY = 0.95


def top_share(classifier: TextClassifier, texts: list[str]) -> float:
    """The mean over documents of the top words' share of all words' absolute contributions."""
    words = classifier.explain(texts).words
    sizes = words["contribution"].abs().sort_values(ascending=False)
    top = sizes.groupby(words["document"]).head(TOP_WORDS)
    return float(
        (top.groupby(words["document"]).sum() / sizes.groupby(words["document"]).sum()).mean()
    )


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
    return find_threshold(task, scores, labels, TARGET_ACCURACY).coverage


def show_shortness(train: Split, test: Split) -> None:
    rows = []
    for penalty in PENALTIES:
        fitted = TextClassifier(activation_l1=penalty, random_state=0).fit(
            train.texts, train.labels
        )
        accuracy, active = (
            fitted.score(test.texts, test.labels),
            (fitted.transform(test.texts) > 0).mean(),
        )
        rows.append(
            [
                f"{penalty:g}",
                f"{accuracy:.1%}",
                f"{top_share(fitted, test.texts):.0%}",
                f"{active:.0%}",
            ]
        )
    print_table(
        "yelp", ["activation_l1", "accuracy", "top ten words' share", "active filters"], rows
    )


def show_steadiness(train: Split, test: Split, seeds: range) -> None:
    ours = [TextClassifier(random_state=seed).fit(train.texts, train.labels) for seed in seeds]
    peers = [tuned_tfidf_svm(train, seed).fit(train.texts, train.labels) for seed in seeds]
    figures = {
        "glassgram: coverage at 95% accuracy": [coverage(model, test) for model in ours],
        "TF-IDF + SVM: coverage at 95% accuracy": [coverage(model, test) for model in peers],
        "glassgram: top reasons that overlap between two seeds": [
            overlap(*pair, test.texts) for pair in combinations(ours, 2)
        ],
    }
    rows = [[name, f"{np.mean(values):.1%}"] for name, values in figures.items()]
    print_table(f"cfpb, mean of {len(seeds)} seeds", ["figure", "value"], rows)


def main(options: Namespace) -> None:
    def splits(name: str) -> list[Split]:
        return [load(options.data, name, part).sample(options.rows) for part in ("train", "test")]

    show_steadiness(*splits("cfpb"), range(max(2, options.seeds)))
    show_shortness(*splits("yelp"))


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--seeds", type=count, default=3, metavar="N", help="average N seeds")
    run(main, parser)
