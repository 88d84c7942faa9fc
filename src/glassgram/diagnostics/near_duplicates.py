"""Documents that nearly repeat a training row, found in linear time by MinHash (Broder 1997)."""

import numpy as np
import pandas as pd

from glassgram.runtime.threads import in_parallel
from glassgram.text.texts import Texts
from glassgram.text.tokeniser import Tokens, tokenise

SIMILARITY = 0.8
_BANDS, _BAND_HASHES = 16, 4
_MIX = np.uint64(0x9E3779B97F4A7C15)


def pair_keys(tokens: Tokens) -> np.ndarray:
    """For each token, a hash of it and the next one, or of it and its document's end."""
    following = np.roll(tokens.keys, -1)
    following[tokens.offsets[1:][np.diff(tokens.offsets) > 0] - 1] = 0
    mixed = tokens.keys * _MIX
    return np.asarray(((mixed ^ (mixed >> np.uint64(32))) + following) * _MIX)


def near_duplicates(texts: Texts, known: Texts, seed: int = 0, threads: int = 1) -> np.ndarray:
    """Whether each text shares about `SIMILARITY` or more of its pairs of neighbouring tokens
    (Jaccard) with one of `known`. A text without tokens repeats nothing."""
    multipliers = np.random.default_rng(seed).integers(2**32, size=_BANDS * _BAND_HASHES) | 1
    asked, seen = (_signatures(t, multipliers.astype(np.uint32), threads) for t in (texts, known))
    found = np.zeros(len(texts), bool)
    for band in np.split(np.arange(len(multipliers)), _BANDS):
        # One candidate a band keeps the work linear when thousands of rows follow one template.
        keys = pd.Series(_band_keys(seen[:, band])).drop_duplicates()
        places = pd.Index(keys).get_indexer(_band_keys(asked[:, band]))
        rows = np.flatnonzero((places >= 0) & ~found)
        found[rows] = (asked[rows] == seen[keys.index[places[rows]]]).mean(axis=1) >= SIMILARITY
    return found & asked.any(axis=1)


def _signatures(texts: Texts, multipliers: np.ndarray, threads: int) -> np.ndarray:
    """documents × hashes: the least hash of each document's pairs, or zeros if it has none."""
    out = np.zeros((len(texts), len(multipliers)), np.uint32)

    def sign(block: slice) -> None:
        tokens = tokenise(texts.part(block))
        pairs = (pair_keys(tokens) >> np.uint64(32)).astype(np.uint32)
        filled = np.flatnonzero(np.diff(tokens.offsets))
        least = [np.minimum.reduceat(pairs * m, tokens.offsets[filled]) for m in multipliers]
        out[block.start + filled] = np.transpose(least)

    in_parallel(sign, texts.blocks(), threads)
    return out


def _band_keys(band: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(band), np.uint64)
    for column in band.T:
        keys = keys * _MIX + column
    return keys
