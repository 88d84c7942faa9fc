"""Reproduce Arras et al. 2016 on 20news: tables on standard output, figures and pages as files."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.command import new_parser, run
from benchmarks.datasets import Split, load
from benchmarks.tables import print_table
from glassgram import SideBySide, TextClassifier
from glassgram.diagnostics.document_vectors import document_map, explanatory_power
from glassgram.report.figures import deletion_figure, document_map_figure

POSTER: dict[str, Any] = {
    "n_filters": 800,
    "widths": (2,),
    "freeze_vectors": True,
    "max_tokens": 400,
    "counts": False,
    "correct_typos": False,
    "activation_l1": 0,
}
METHODS = ("lrp", "sensitivity")
WEIGHTINGS = {
    "LRP": ("lrp", False),
    "Sensitivity": ("sensitivity", False),
    "Uniform": ("uniform", False),
    "LRP, element-wise": ("lrp", True),
    "Sensitivity, element-wise": ("sensitivity", True),
    "tf-idf": ("tfidf", False),
}
# The set has no licence that lets a page show its posts, so these two are made up.
MADE_UP = Split(
    [
        "Why do astronauts feel sick in their first days in orbit? My doctor says the nausea comes "
        "from the inner ear. Does NASA give the shuttle crew any medication before launch?",
        "Selling my old motorcycle helmet and riding jacket, both in good condition. I gave up the "
        "bike last spring. Asking $60 or best offer, shipping included.",
    ],
    np.array(["sci.space", "misc.forsale"]),
)
_HIGHLIGHTED = 10
_DELETED = (5, 10, 20, 50)


def highlight(network: TextClassifier, posts: Split, path: Path) -> None:
    """Both methods, for the true class and for the best-scoring other one."""
    scores = network.decision_function(posts.texts)
    scores[posts.labels[:, None] == network.classes_] = -np.inf
    explanations = (
        network.explain(posts.texts, method=method, target=target)
        for target in (posts.labels, network.classes_[scores.argmax(axis=1)])
        for method in METHODS
    )
    page = SideBySide(*explanations).to_html("The true class, then its strongest rival")
    path.write_text(page, encoding="utf-8")


def delete_words(network: TextClassifier, test: Split, out: Path) -> None:
    curves = network.deletion_curves(test.texts, test.labels, methods=METHODS)
    deletion_figure(curves).savefig(out / "arras-deletion.png", dpi=80)
    shown = curves[curves["deleted"].isin(_DELETED)]
    lines = shown.groupby(["experiment", "documents", "method"], sort=False)["accuracy"]
    print_table(
        "Accuracy after deleting words",
        ["Experiment", "Documents", "Method", *(f"{n} words" for n in _DELETED)],
        ([*map(str, key), *(f"{value:.1%}" for value in line)] for key, line in lines),
    )


def map_documents(network: TextClassifier, test: Split, out: Path) -> None:
    maps, rows = {}, []
    for title, (weighting, elementwise) in WEIGHTINGS.items():
        vectors = network.document_vectors(test.texts, weighting=weighting, elementwise=elementwise)
        maps[title], power = document_map(vectors), explanatory_power(vectors, test.labels)
        rows.append([title, f"{power.accuracy:.1%}", f"{power.deviation:.1%}", str(power.k)])
    document_map_figure(maps, test.labels).savefig(out / "arras-maps.png", dpi=80)
    rows.append(["The model itself", f"{network.score(test.texts, test.labels):.1%}", "", ""])
    print_table("Explanatory power", ["Weighting", "Accuracy", "Deviation", "Best K"], rows)


def reproduce(options: Namespace) -> None:
    train, test = (
        load(options.data, "20news", part).sample(options.rows) for part in ("train", "test")
    )
    options.out.mkdir(parents=True, exist_ok=True)
    network = TextClassifier(**POSTER, random_state=0).fit(train.texts, train.labels)
    print(f"Test accuracy: {network.score(test.texts, test.labels):.1%}\n", flush=True)
    highlight(network, test.sample(_HIGHLIGHTED), options.out / "arras-highlights.html")
    highlight(network, MADE_UP, options.out / "arras-made-up.html")
    delete_words(network, test, options.out)
    map_documents(network, test, options.out)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("build/arras"), metavar="DIR", help="where files go"
    )
    run(reproduce, parser)
