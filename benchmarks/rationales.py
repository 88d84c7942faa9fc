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


def _by_word(text: str, starts: np.ndarray, relevance: np.ndarray) -> np.ndarray:
    """A word gets the sum of the tokens that start in it."""
    words = [match.start() for match in _WORD.finditer(text)]
    return np.bincount(np.searchsorted(words, starts, "right") - 1, relevance, len(words))


def top_precision(
    text: str, starts: np.ndarray, relevance: np.ndarray, marked: np.ndarray
) -> float:
    """The share of the five most relevant words that are marked."""
    return float(marked[np.argsort(-_by_word(text, starts, relevance))[:5]].mean())


def agreement(
    text: str, starts: np.ndarray, relevance: np.ndarray, marked: np.ndarray
) -> tuple[float, float]:
    """AUC and average precision."""
    by_word = _by_word(text, starts, relevance)
    return roc_auc_score(marked, by_word), average_precision_score(marked, by_word)
