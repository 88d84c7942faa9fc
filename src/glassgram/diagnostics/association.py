"""Association between pieces of text and labels, by the binomial test."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats

from glassgram.data.texts import Texts
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.text.characters import PUNCTUATION, UNSPACED
from glassgram.text.printable import printable
from glassgram.text.tokeniser import Tokens, mask_long_numbers, word_keys

_SENTENCE_MARKS = ".,;:!?\"'()“”‘’…。、"
_LONGEST_PIECE = 12  # Tokens.


class LabelledTokens(NamedTuple):
    texts: Texts
    tokens: Tokens
    labels: np.ndarray  # documents × classes, boolean.


def label_association(
    counts: np.ndarray, documents: np.ndarray, labels: np.ndarray
) -> pd.DataFrame:
    """From phrases × classes counts: the class that each phrase is most surprisingly common in
    (code), its share of the phrase's documents (purity) and of all (usual), and the binomial
    chance of so many."""
    usual = labels.mean(axis=0)
    expected = documents[:, None] * usual
    code = ((counts - expected) / np.sqrt(expected * (1 - usual) + 1)).argmax(axis=1)
    hits = counts[np.arange(len(counts)), code]
    chance = stats.binom.sf(hits - 1, documents, usual[code])
    purity = hits / np.maximum(documents, 1)
    return pd.DataFrame({"code": code, "purity": purity, "usual": usual[code], "chance": chance})


def associated_pieces(data: LabelledTokens, chance: float) -> pd.DataFrame:
    """The pieces that go with a class beyond `chance`: `label_association`'s columns, phrase,
    documents, and at_edge (the share of uses that open or close a document)."""
    firsts, lasts, keys = _pieces(data.tokens)
    piece, distinct = pd.factorize(keys)
    document, shape = data.tokens.documents(firsts), (len(distinct), len(data.texts))
    present = sparse.csr_array((np.ones(len(piece), bool), (piece, document)), shape)
    documents = np.diff(present.indptr)
    common = np.flatnonzero(documents >= QUOTABLE_DOCUMENTS)
    counts = present[common] @ data.labels.astype(np.int32)
    table = label_association(counts, documents[common], data.labels).assign(
        documents=documents[common]
    )

    ends = np.diff(document, prepend=-1) > 0, np.diff(document, append=shape[1]) > 0
    at_edge = np.bincount(piece, ends[0] | ends[1], shape[0])
    table["at_edge"] = at_edge[common] / np.bincount(piece, minlength=shape[0])[common]
    table = table[table["chance"] < chance]

    example = np.empty(shape[0], np.int64)
    example[piece] = np.arange(len(piece))
    shown = example[common[table.index]]
    phrases = data.tokens.quote(data.texts, firsts[shown], lasts[shown])
    return table.assign(phrase=[mask_long_numbers(printable(p)) for p in phrases])


def _pieces(tokens: Tokens) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Runs of tokens with no space or sentence mark in them, such as `XX/XX/year>`: each one's
    first token, last token and hash."""
    marks = tokens.kinds >= PUNCTUATION
    marks[marks] = np.isin(tokens.keys[marks], word_keys(list(_SENTENCE_MARKS))[1])
    alone = marks | (tokens.kinds == UNSPACED)
    opens = np.ones(len(marks) + 1, bool)
    opens[1:-1] = (tokens.starts[1:] != tokens.ends[:-1]) | alone[1:] | alone[:-1]
    opens[tokens.offsets] = True
    bounds = np.flatnonzero(opens)
    firsts, lengths = bounds[:-1], np.diff(bounds)
    place = np.arange(len(marks)) - np.repeat(firsts, lengths)
    keys = np.add.reduceat(tokens.keys * (2 * place + 1).astype(np.uint64), firsts)
    kept = ~marks[firsts] & (lengths <= _LONGEST_PIECE)
    return firsts[kept], (firsts + lengths - 1)[kept], keys[kept]
