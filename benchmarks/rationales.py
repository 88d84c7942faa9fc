"""How well word relevances agree with the words that people marked (Sen et al. 2020)."""

import re
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.datasets import Split, load

# The annotators marked whatever stands between spaces.
_WORD = re.compile(r"\S+")


def load_rationales(folder: Path) -> tuple[Split, dict[str, np.ndarray]]:
    """The reviews that have both marked and unmarked words and, by text, whether more than half of
    the annotators marked each word."""
    reviews = load(folder, "yelp_hat", "test")
    shares = pq.read_table(folder / "yelp_hat" / "test.parquet")["rationale"].to_pylist()
    marked = [np.array(share) > 0.5 for share in shares]
    mixed = np.flatnonzero([0 < words.sum() < len(words) for words in marked])
    return reviews.take(mixed), dict(zip(reviews.texts, marked, strict=True))


def agreement(
    text: str, starts: np.ndarray, relevance: np.ndarray, marked: np.ndarray
) -> tuple[float, float]:
    """AUC and average precision. A word gets the sum of the tokens that start in it."""
    words = [match.start() for match in _WORD.finditer(text)]
    by_word = np.bincount(np.searchsorted(words, starts, "right") - 1, relevance, len(words))
    return roc_auc_score(marked, by_word), average_precision_score(marked, by_word)
