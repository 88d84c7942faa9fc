"""Association between pieces of text and labels, by the binomial test."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats

from glassgram.data.texts import Texts
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.text.tokeniser import Tokens


class LabelledTokens(NamedTuple):
    texts: Texts
    tokens: Tokens  # Those that the model reads.
    labels: np.ndarray  # documents × classes, boolean.
    sources: np.ndarray  # Copies of a document share one.


def label_association(
    counts: np.ndarray, documents: np.ndarray, labels: np.ndarray
) -> pd.DataFrame:
    """From phrases × classes counts: the class that each phrase is most surprisingly common in
    (code), its share of the phrase's documents (purity) and of all (usual), how much of the way
    from the usual share to 1 that is (lean), and the binomial chance of so many."""
    usual = labels.mean(axis=0)
    expected = documents[:, None] * usual
    code = ((counts - expected) / np.sqrt(expected * (1 - usual) + 1)).argmax(axis=1)
    hits, usual = counts[np.arange(len(counts)), code], usual[code]
    purity = hits / np.maximum(documents, 1)
    columns = {"code": code, "purity": purity, "usual": usual, "documents": documents}
    lean = (purity - usual) / np.maximum(1 - usual, 1e-9)
    return pd.DataFrame(columns).assign(
        lean=lean, chance=stats.binom.sf(hits - 1, documents, usual)
    )


def associate(kinds: np.ndarray, documents: np.ndarray, data: LabelledTokens) -> pd.DataFrame:
    """Given each use's kind, numbered from 0, and its document: `label_association` of the kinds
    that several writers use, indexed by kind. Of a document and its copies, one counts."""
    _, firsts, writer = np.unique(data.sources, return_index=True, return_inverse=True)
    shape = kinds.max(initial=0) + 1, len(firsts)
    present = sparse.csr_array((np.ones(len(kinds), bool), (kinds, writer[documents])), shape)
    sizes = np.diff(present.indptr)
    common, labels = np.flatnonzero(sizes >= QUOTABLE_DOCUMENTS), data.labels[firsts]
    counts = (present[common] @ sparse.csr_array(labels, dtype=np.int32)).toarray()
    return label_association(counts, sizes[common], labels).set_axis(common)
