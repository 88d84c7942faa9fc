"""The paper's network, the data it is tried on, and how results are shown."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

from benchmarks.datasets import Split
from benchmarks.tables import print_table
from glassgram import TextClassifier
from glassgram.text.printable import one_line

PAPER = {"dimension": 300, "n_filters": 50, "hidden": (30,), "max_tokens": 800, "random_state": 0}
PAPER |= {"counts": False, "correct_typos": False, "activation_l1": 0}


def paper_network(**changes: Any) -> TextClassifier:
    return TextClassifier(**PAPER | changes)


@dataclass(frozen=True)
class Study:
    train: Split
    test: Split
    out: Path

    def fit(self, **changes: Any) -> TextClassifier:
        return paper_network(**changes).fit(self.train.texts, self.train.labels)

    def accuracy(self, classifier: TextClassifier) -> float:
        return classifier.score(self.test.texts, self.test.labels)

    def quality(self, classifier: TextClassifier) -> dict[str, float]:
        auc = roc_auc_score(self.test.labels, classifier.decision_function(self.test.texts))
        return {"accuracy": self.accuracy(classifier), "auc": auc}

    def save(self, name: str, figure: Figure) -> None:
        figure.savefig(self.out / f"zhao-{name}.png", dpi=90)


def show(title: str, table: pd.DataFrame) -> None:
    rows = ([_cell(value) for value in row] for row in table.itertuples(index=False))
    print_table(title, list(table), rows)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.4g}" if isinstance(value, float) else one_line(value)
