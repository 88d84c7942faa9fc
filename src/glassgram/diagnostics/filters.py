"""Filter profiles: top n-grams, importance and thresholds (after Jacovi et al. 2018)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import cosine_similarity

from glassgram.data.texts import Texts
from glassgram.diagnostics.windows import winning_windows
from glassgram.errors import GlassgramError
from glassgram.model.model import ForwardPass, Model
from glassgram.text.printable import one_line
from glassgram.text.tokeniser import spelling

_BLOCK_DOCUMENTS = 2_048
_SAMPLE_DOCUMENTS = 20_000
_SAMPLE_WEIGHTS = 40_000  # Documents × classes whose local weights are averaged.
_DUPLICATE_CORRELATION = 0.95
_PHRASES_IN_TABLE = 3
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class FilterProfiles:
    """`table` has one row a filter, in the model's order:

    filter, width
    label          the class whose score it raises most
    importance     mean |w·θ|, for each document's top class
    weight         its mean local weight for `label`
    active_share   the share of documents in which θ > 0
    threshold      the lowest θ from which up `purity` of the documents are predicted as `label`;
                   missing if there is none
    dead           whether it added nothing to any document's score
    duplicate_of   the most important filter whose θ correlates with its own at 0.95 or more
    top_phrases    its three strongest phrases

    `phrases` has each filter's strongest winning windows: filter, phrase, count (documents),
    activation, and slot_scores (each token's product with its slot, and 0 beyond a document's edge;
    with the filter's bias they add up to the activation).

    Label, weight, threshold and duplicate_of come from a fixed random sample when there are more
    than 20,000 documents; with many classes, label and weight come from a smaller one.
    """

    table: pd.DataFrame
    phrases: pd.DataFrame


def filter_importance(model: Model, activations: np.ndarray) -> np.ndarray:
    """Each filter's mean |w·θ| over these documents, w being for each one's top class."""
    total = np.zeros(activations.shape[1])
    for first in range(0, len(activations), _BLOCK_DOCUMENTS):
        block = activations[first : first + _BLOCK_DOCUMENTS]
        direction = model.task.direction(model.task.top(model.score_activations(block)))
        total += np.abs(model.linearise(block, direction).weights * block).sum(axis=0)
    return total[: len(model.filter_widths)] / max(len(activations), 1)


def filter_profiles(
    model: Model, texts: Texts, threads: int = 1, n_phrases: int = 10, purity: float = 0.75
) -> FilterProfiles:
    if not len(texts):
        raise GlassgramError("There are no texts to profile the filters on. Give at least one.")
    sampled = np.random.default_rng(0).permutation(len(texts)) < _SAMPLE_DOCUMENTS

    def summarise(forward: ForwardPass) -> tuple[np.ndarray, np.ndarray, np.ndarray, pd.DataFrame]:
        theta = forward.activations
        total = filter_importance(model, theta) * len(theta)
        strongest = _strongest(forward, n_phrases)
        return (
            total,
            (forward.theta > 0).sum(axis=0),
            theta[sampled[forward.block]],
            strongest,
        )

    totals, active, samples, found = zip(*model.map(texts, summarise, threads), strict=True)
    importance, sample = np.sum(totals, axis=0) / len(texts), np.concatenate(samples)
    phrases = _phrases(model, texts, pd.concat(found), n_phrases)
    weights = _mean_weights(model, sample)[:, : len(importance)]
    codes, filters = weights.argmax(axis=0), np.arange(len(importance))
    columns = {
        "filter": filters,
        "width": model.filter_widths,
        "label": model.task.classes[codes],
        "importance": importance,
        "weight": weights.max(axis=0),
        "active_share": np.sum(active, axis=0) / len(texts),
        "threshold": _thresholds(model, sample, codes, purity),
        "dead": importance == 0,
        "duplicate_of": _duplicates(sample[:, filters], importance),
        "top_phrases": _join_top_phrases(phrases, len(filters)),
    }
    return FilterProfiles(pd.DataFrame(columns), phrases)


def correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's r between the columns of two documents × filters arrays; 0 for a constant one."""
    centred = ((v - v.mean(axis=0, dtype=np.float64)).T for v in (first, second))
    return np.asarray(cosine_similarity(*centred))


def _window_keys(forward: ForwardPass) -> np.ndarray:
    """documents × filters: a hash of the winning window's tokens, slot by slot."""
    token_keys = np.append(forward.tokens.keys, np.uint64(0))
    keys = np.zeros(forward.theta.shape, np.uint64)
    for positions in forward.slot_positions():
        keys = keys * _MIX + token_keys[positions]
    return keys


def _strongest(forward: ForwardPass, most: int) -> pd.DataFrame:
    """Each filter's strongest distinct windows in a block.

    A window always has the same activation, so one that is among the strongest overall is so in
    every block that holds it, and adding up the blocks gives its exact count.
    """
    keys, theta = _window_keys(forward).T, forward.theta.T
    documents = np.lexsort((keys, -theta))
    keys, theta = (np.take_along_axis(values, documents, 1) for values in (keys, theta))
    new = np.ones(keys.shape, bool)
    new[:, 1:] = keys[:, 1:] != keys[:, :-1]
    kept = (new.cumsum(axis=1) <= most) & (theta > 0)
    firsts = new & kept
    columns = {
        "filter": firsts.nonzero()[0],
        "key": keys[firsts],
        "activation": theta[firsts],
        "document": documents[firsts] + forward.block.start,
        "count": np.bincount(new[kept].cumsum())[1:],
    }
    return pd.DataFrame(columns)


def _phrases(model: Model, texts: Texts, found: pd.DataFrame, most: int) -> pd.DataFrame:
    best = (
        found.groupby(["filter", "key"], as_index=False)
        .agg({"count": "sum", "activation": "first", "document": "first"})
        .sort_values(["filter", "activation", "key"], ascending=[True, False, True])
        .groupby("filter")
        .head(most)
        .reset_index(drop=True)
    )
    pairs = best["document"].to_numpy(), best["filter"].to_numpy()
    windows = [window for window in winning_windows(model, texts, *pairs) if window]
    best["phrase"] = [one_line(spelling(window.text)) for window in windows]
    best["slot_scores"] = [window.slot_scores for window in windows]
    return best[["filter", "phrase", "count", "activation", "slot_scores"]]


def _join_top_phrases(phrases: pd.DataFrame, n_filters: int) -> list[str]:
    top = phrases.drop_duplicates(["filter", "phrase"]).groupby("filter").head(_PHRASES_IN_TABLE)
    joined = {j: " · ".join(group) for j, group in top.groupby("filter")["phrase"]}
    return [joined.get(j, "") for j in range(n_filters)]


def _mean_weights(model: Model, sample: np.ndarray) -> np.ndarray:
    """classes × activations."""
    n_classes = len(model.task.classes)
    theta = np.random.default_rng(0).permutation(sample)[: _SAMPLE_WEIGHTS // n_classes]
    directions = (model.task.direction(np.full(len(theta), code)) for code in range(n_classes))
    return np.array([model.linearise(theta, d).weights.mean(axis=0) for d in directions])


def _thresholds(model: Model, sample: np.ndarray, codes: np.ndarray, purity: float) -> np.ndarray:
    predicted = model.task.top(model.score_activations(sample))
    thresholds = np.full(len(codes), np.nan)
    for j, theta in enumerate(sample.T[: len(codes)]):
        levels, level = np.unique(-theta, return_inverse=True)
        shares = np.bincount(level, predicted == codes[j]).cumsum() / np.bincount(level).cumsum()
        pure = levels[(shares >= purity) & (levels < 0)]
        if len(pure):
            thresholds[j] = -pure[-1]
    return thresholds


def _duplicates(sample: np.ndarray, importance: np.ndarray) -> pd.arrays.IntegerArray:
    order = np.argsort(-importance, kind="stable")
    rank = np.argsort(order)
    alike = correlations(sample, sample[:, order]) >= _DUPLICATE_CORRELATION
    alike &= np.arange(len(order)) < rank[:, None]
    return pd.arrays.IntegerArray(order[alike.argmax(axis=1)], ~alike.any(axis=1))
