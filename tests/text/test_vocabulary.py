from dataclasses import replace
from itertools import product

import numpy as np
from corpora import SMALL, reviews

from glassgram import TextClassifier
from glassgram.data.texts import Texts
from glassgram.model.storage import model_bytes
from glassgram.text.tokeniser import tokenise, word_keys
from glassgram.text.vocabulary import frequent_words


def count_words(texts, threads=1):
    return frequent_words(Texts.of(texts), np.arange(len(texts)), tokenise, threads)


def test_a_word_needs_three_documents_and_the_most_widespread_come_first():
    texts = ["The CAFÉ twice twice twice", "the café twice", "the cafe\u0301", "the once"]
    vocabulary = count_words(texts)
    assert list(vocabulary.words) == ["the", "café"]
    assert vocabulary.rows(word_keys(["Café", "twice", "THE"])[1]).tolist() == [2, 0, 1]


def test_documents_are_counted_across_blocks():
    texts = ["spread pair", *["x"] * 6_000, "spread pair", *["x"] * 6_000, "spread"]
    assert list(count_words(texts, 2).words) == ["x", "spread"]


def test_one_source_counts_once_across_blocks():
    texts = ["spread pair", *["x"] * 6_000, "spread pair", *["x"] * 6_000, "spread pair", "pair"]
    sources = np.arange(len(texts))
    sources[-2] = 0
    assert list(frequent_words(Texts.of(texts), sources, tokenise, 2).words) == ["x", "pair"]


def test_each_of_many_words_has_its_own_row():
    words = list(map("".join, product("abcdefghij", repeat=4)))
    vocabulary = count_words([" ".join(words[:5_000])] * 3)
    rows, spelled = vocabulary.rows(word_keys(words)[1]), np.array(list(vocabulary.words))
    assert spelled[rows[:5_000] - 1].tolist() == words[:5_000]
    assert not rows[5_000:].any()


def test_a_rare_word_or_long_number_leaves_no_trace_but_in_the_fingerprints():
    def content(name, number):
        texts, labels = reviews(100)
        texts = [f"{name} {name} {text}" for text in texts[:2]] + texts[2:]
        texts = [f"{text} account {number}" for text in texts]
        model = TextClassifier(**SMALL | {"epochs": 2}).fit(texts, labels).model_
        return model_bytes(replace(model, fingerprints=None))

    saved = content("Zebediah", 4929123456781234)
    assert b"account" in saved
    assert saved == content("Quirinus", 55501)
