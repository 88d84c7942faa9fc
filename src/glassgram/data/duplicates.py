"""Near-duplicate documents, found in linear time by MinHash (Broder 1997).

Documents come as token hashes: document i has `keys[offsets[i] : offsets[i + 1]]`.
"""

import numpy as np

SIMILARITY = 0.8
_BANDS, _BAND_HASHES = 16, 4
_MIX = np.uint64(0x9E3779B97F4A7C15)


def pair_keys(keys: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each token, a hash of it and the next one, or of it and its document's end."""
    following = np.roll(keys, -1)
    following[offsets[1:][np.diff(offsets) > 0] - 1] = 0
    mixed = keys * _MIX
    return np.asarray(((mixed ^ (mixed >> np.uint64(32))) + following) * _MIX)


def minhash(keys: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """documents × hashes: the least hash of each document's pairs, or zeros if it has none."""
    multipliers = np.random.default_rng(0).integers(2**32, size=_BANDS * _BAND_HASHES) | 1
    pairs = (pair_keys(keys, offsets) >> np.uint64(32)).astype(np.uint32)
    filled = np.flatnonzero(np.diff(offsets))
    out = np.zeros((len(multipliers), len(offsets) - 1), np.uint32)
    out[:, filled] = [
        np.minimum.reduceat(pairs * m, offsets[filled]) for m in multipliers.astype("u4")
    ]
    return out.T


def near_duplicates(asked: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """From `minhash` signatures: whether each document shares about `SIMILARITY` or more of its
    pairs of neighbouring tokens (Jaccard) with one that was seen. An empty one repeats nothing."""
    import pandas as pd

    found = np.zeros(len(asked), bool)
    for band in np.split(np.arange(asked.shape[1]), _BANDS):
        # One candidate a band keeps the work linear when thousands of rows follow one template.
        keys = pd.Series(_band_keys(seen[:, band])).drop_duplicates()
        places = pd.Index(keys).get_indexer(_band_keys(asked[:, band]))
        rows = np.flatnonzero((places >= 0) & ~found)
        found[rows] = (asked[rows] == seen[keys.index[places[rows]]]).mean(axis=1) >= SIMILARITY
    return found & asked.any(axis=1)


def _band_keys(band: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(band), np.uint64)
    for column in band.T:
        keys = keys * _MIX + column
    return keys
