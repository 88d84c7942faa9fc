"""Groups of copies and near-copies, found in linear time by MinHash (Broder 1997).

Documents come as token hashes: document i has `keys[offsets[i] : offsets[i + 1]]`.
"""

import numpy as np

from glassgram.runtime.jit import kernel

SIMILARITY = 0.7  # Jaccard, of two documents' words and pairs of neighbouring words.
_BANDS, _BAND_HASHES = 16, 4
_MIX = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=_BANDS * _BAND_HASHES, dtype="u4") | 1
# Boilerplate is a run of this many words that stands in this share and number of the documents.
_RUN, _BOILERPLATE_SHARE, _BOILERPLATE_DOCUMENTS = 8, 0.1, 20
_LEAST_CONTENT = 4  # Words.
_SHORT = 12  # Up to this many words, one more may take a copy's estimate below `SIMILARITY`.


def pair_keys(keys: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each token, a hash of it and the next one, or of it and its document's end."""
    following = np.roll(keys, -1)
    following[offsets[1:][np.diff(offsets) > 0] - 1] = 0
    mixed = keys * _MIX
    return np.asarray(((mixed ^ (mixed >> np.uint64(32))) + following) * _MIX)


def document_hashes(keys: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A 32-bit hash of each document's tokens in their order; 0 if it has none."""
    places = np.arange(len(keys)) - np.repeat(offsets[:-1], np.diff(offsets))
    terms = pair_keys(keys + places.astype(np.uint64), offsets)
    sums = np.diff(np.concatenate([np.zeros(1, np.uint64), terms.cumsum()])[offsets])
    return (sums >> np.uint64(32)).astype(np.uint32)


def find_boilerplate(keys: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The hashes of runs that many documents share, such as a form's or a disclaimer's."""
    _, runs, documents = _runs(keys, offsets)
    _, once = np.unique(runs + documents.astype(np.uint64), return_index=True)
    distinct, counts = np.unique(runs[once], return_counts=True)
    return distinct[counts >= max(_BOILERPLATE_SHARE * (len(offsets) - 1), _BOILERPLATE_DOCUMENTS)]


def content_mask(keys: np.ndarray, offsets: np.ndarray, boilerplate: np.ndarray) -> np.ndarray:
    """The tokens outside boilerplate, which would make unrelated documents alike. A document that
    has next to nothing else keeps all its tokens."""
    kept = np.ones(len(keys), bool)
    starts, runs, _ = _runs(keys, offsets)
    kept[starts[np.isin(runs, boilerplate), None] + np.arange(_RUN)] = False
    left = np.diff(np.concatenate([[0], kept.cumsum()])[offsets])
    return kept | np.repeat(left < _LEAST_CONTENT, np.diff(offsets))


def minhash(keys: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """documents × hashes: signatures that agree about as often as the documents are similar."""
    out = np.empty((len(offsets) - 1, len(_MULTIPLIERS)), np.uint16)
    terms = (np.column_stack([keys, pair_keys(keys, offsets)]) >> np.uint64(32)).astype(np.uint32)
    _least_hashes(terms.ravel(), 2 * offsets, _MULTIPLIERS, np.empty_like(_MULTIPLIERS), out)
    return out


def deletion_hashes(keys: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """documents × hashes: of a short document, then of it without each token; 0 for none."""
    lengths, places = np.diff(offsets), np.arange(_SHORT)
    present = (places < lengths[:, None]) & (lengths <= _SHORT)[:, None]
    padded = np.zeros(present.shape, np.uint64)
    padded[present] = keys[(offsets[:-1, None] + places)[present]]
    powers = np.full(_SHORT + 1, _MIX).cumprod()
    terms, moved = padded * powers[1:], (padded * powers[:-1]).cumsum(axis=1)
    without = terms.cumsum(axis=1) - terms + moved[:, -1:] - moved
    return np.column_stack([terms.sum(axis=1) * (lengths >= _LEAST_CONTENT), without * present])


def group_signatures(signatures: np.ndarray, deletions: np.ndarray) -> np.ndarray:
    """Each document's group, numbered from 0. A near-copy of any member is a member."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count, links = len(signatures), [_insertion_links(deletions)]
    for band in signatures.view(np.uint64).T:  # Locality-sensitive hashing: four hashes a band.
        # Comparing only neighbours keeps the work linear when thousands of rows are alike.
        order = np.argsort(band, kind="stable")
        pairs = np.stack([order[:-1], order[1:]])[:, np.diff(band[order]) == 0]
        links.append(pairs[:, np.equal(*signatures[pairs]).mean(axis=1) >= SIMILARITY])
    ends = np.hstack(links).astype(np.int32)  # SciPy 1.11 takes no wider indices.
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def _insertion_links(deletions: np.ndarray) -> np.ndarray:
    """2 × pairs: documents, and others that they repeat with one token added."""
    whole, first = np.unique(deletions[:, 0], return_index=True)
    longer, places = np.nonzero(deletions[:, 1:])
    wanted = deletions[longer, places + 1]
    at = np.searchsorted(whole, wanted) % len(whole)
    return np.stack([longer, first[at]])[:, whole[at] == wanted]


def _runs(keys: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every run of `_RUN` tokens: its first position, its hash and its document."""
    documents = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    starts = np.flatnonzero(np.arange(len(keys)) + _RUN <= offsets[documents + 1])
    runs = np.zeros(len(starts), np.uint64)
    for k in range(_RUN):
        runs = (runs + keys[starts + k]) * _MIX
    return starts, runs, documents[starts]


@kernel
def _least_hashes(
    terms: np.ndarray,
    offsets: np.ndarray,
    multipliers: np.ndarray,
    least: np.ndarray,
    out: np.ndarray,
) -> None:
    """Only the low 16 bits of each minimum are kept (Li and König 2010)."""
    for document in range(len(out)):
        least[:] = 0xFFFFFFFF
        for at in range(offsets[document], offsets[document + 1]):
            term = terms[at]
            for k in range(len(least)):
                least[k] = min(least[k], np.uint32(term * multipliers[k]))
        for k in range(len(least)):
            out[document, k] = least[k] & 0xFFFF
