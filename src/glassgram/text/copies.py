"""Recognising repeated texts by their words, whatever their case, spacing and punctuation."""

import numpy as np

from glassgram.data.duplicates import (
    content_mask,
    deletion_hashes,
    document_hashes,
    find_boilerplate,
    group_signatures,
    minhash,
)
from glassgram.data.sampling import sample_documents
from glassgram.data.texts import Texts
from glassgram.runtime.threads import in_parallel
from glassgram.text.characters import PUNCTUATION
from glassgram.text.tokeniser import Tokens, tokenise

_SAMPLE_DOCUMENTS = 500  # Enough to find what a tenth of all documents share.
_STOCK_BYTES, _STOCK_SHARE = 64, 0.05


def fingerprints(texts: Texts, threads: int) -> np.ndarray:
    """A 32-bit hash of each document; 0 if it has no word."""

    def hash_block(block: slice) -> np.ndarray:
        words = _words(texts.part(block))
        return document_hashes(words.keys, words.offsets)

    return np.concatenate(in_parallel(hash_block, texts.blocks(), threads))


def copy_groups(texts: Texts, threads: int) -> np.ndarray:
    """A number for each document, which its copies and near-copies share."""
    sample = _words(texts.take(sample_documents(texts, _SAMPLE_DOCUMENTS, seed=0)))
    boilerplate = find_boilerplate(sample.keys, sample.offsets)

    def sign(block: slice) -> tuple[np.ndarray, np.ndarray]:
        words = _words(texts.part(block))
        if len(boilerplate):
            words = words.select(content_mask(words.keys, words.offsets, boilerplate))
        return minhash(words.keys, words.offsets), deletion_hashes(words.keys, words.offsets)

    signed = in_parallel(sign, texts.blocks(), threads)
    return group_signatures(*map(np.concatenate, zip(*signed, strict=True)))


def sources(texts: Texts, groups: np.ndarray) -> np.ndarray:
    """For counts that protect a writer, the documents that may have one: `copy_groups`, except
    that a few words which make up a twentieth of all rows are a stock phrase of many writers."""
    stock = np.bincount(groups)[groups] >= _STOCK_SHARE * len(texts)
    stock &= np.diff(texts.offsets) < _STOCK_BYTES
    return np.where(stock, len(texts) + np.arange(len(texts)), groups)


def _words(texts: Texts) -> Tokens:
    tokens = tokenise(texts)
    return tokens.select(tokens.kinds < PUNCTUATION)
