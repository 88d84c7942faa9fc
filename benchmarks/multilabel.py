"""Micro- and macro-F1 on GoEmotions, beside one-vs-rest TF-IDF with thresholds tuned alike."""

from argparse import Namespace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.command import new_parser, run
from benchmarks.peers import tfidf
from benchmarks.tables import print_table
from benchmarks.tokens import WORDS_AND_MARKS
from glassgram import TextClassifier
from glassgram.model.tasks import make_task

HELD_OUT = 0.1


def figures(truth: np.ndarray, predicted: np.ndarray) -> list[float]:
    return [f1_score(truth, predicted, average=how, zero_division=0) for how in ("micro", "macro")]


def tfidf_predictions(texts: pd.Series, truth: np.ndarray, test: pd.Series) -> np.ndarray:
    """Thresholds and settings come from held-out rows. The final fit has all the rows."""
    held = np.random.default_rng(0).random(len(texts)) < HELD_OUT

    def probabilities(rows: np.ndarray, scored: pd.Series, longest: int, c: float) -> np.ndarray:
        vectoriser = tfidf(longest, WORDS_AND_MARKS).set_params(min_df=2)
        model = OneVsRestClassifier(LogisticRegression(C=c, solver="liblinear"))
        model.fit(vectoriser.fit_transform(texts[rows]), truth[rows])
        return model.predict_proba(vectoriser.transform(scored))

    task, trials = make_task(np.arange(truth.shape[1]), np.zeros(truth.shape[1])), []
    for choice in product((1, 2), (1, 3, 10)):
        estimates = probabilities(~held, texts[held], *choice)
        thresholds = task.tune(logit(estimates), task.weigh(truth[held], None)).thresholds
        trials.append((sum(figures(truth[held], estimates >= thresholds)), choice, thresholds))
    _, choice, thresholds = max(trials, key=lambda trial: trial[0])
    return probabilities(np.ones(len(texts), bool), test, *choice) >= thresholds


def main(options: Namespace) -> None:
    train, test = (
        pd.read_parquet(options.data / "goemotions" / f"{part}.parquet")[: options.rows]
        for part in ("train", "test")
    )
    binariser = MultiLabelBinarizer()
    truth = binariser.fit_transform(train["labels"])
    predictions = {
        "glassgram": TextClassifier(random_state=0).fit(train["text"], truth).predict(test["text"]),
        "TF-IDF + logistic regression": tfidf_predictions(train["text"], truth, test["text"]),
    }
    expected = binariser.transform(test["labels"])
    rows = [[name, *(f"{f:.1%}" for f in figures(expected, p))] for name, p in predictions.items()]
    print_table("GoEmotions, test rows", ["method", "micro-F1", "macro-F1"], rows)


if __name__ == "__main__":
    run(main, new_parser(__doc__))
