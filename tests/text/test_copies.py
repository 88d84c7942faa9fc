import random
from itertools import product

import pytest
from numpy.testing import assert_array_equal

from glassgram.data.texts import Texts
from glassgram.text.copies import copy_groups, fingerprints

WORDS = list(map("".join, product("bcdfghjklm", "aeiou", "nprst", "aeiou")))


def sentences(n, length, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=length)) for _ in range(n)]


def groups(texts):
    return copy_groups(Texts.of(texts), 2)


@pytest.mark.parametrize(
    "edit",
    [str, str.upper, lambda t: f" {t}!\r\n", lambda t: f"{t} thanks", lambda t: "x" + t[1:]],
)
def test_an_edited_copy_joins_its_original_and_nothing_else(edit):
    texts = sentences(300, 25)
    found = groups([*texts, *map(edit, texts)])
    assert_array_equal(found[:300], found[300:])
    assert len(set(found)) == 300


@pytest.mark.parametrize("length", range(4, 14))
def test_a_short_text_with_a_word_added_anywhere_is_a_copy(length):
    texts = sentences(200, length)
    longer = [
        " ".join([*words[: i % (length + 1)], "please", *words[i % (length + 1) :]])
        for i, words in enumerate(map(str.split, texts))
    ]
    found = groups([*texts, *longer])
    assert_array_equal(found[:200], found[200:])
    assert len(set(found)) == 200


def test_a_few_words_do_not_join_the_texts_that_start_with_them():
    assert len(set(groups(["I want a", "I want a loan", "I want a card", "", "loan"]))) == 5


def test_half_a_text_or_its_words_in_another_order_are_no_copy():
    (words,) = map(str.split, sentences(1, 100))
    assert len(set(groups(map(" ".join, [words, words[:50], words[::-1]])))) == 3


def test_a_long_disclaimer_does_not_make_copies():
    (disclaimer,) = sentences(1, 200, seed=1)
    texts = [f"{text} {disclaimer}" for text in sentences(100, 10)]
    found = groups([*texts, texts[0]])
    assert (len(set(found)), found[-1]) == (100, found[0])


def test_a_letter_that_is_most_of_the_data_is_still_one_group():
    (letter,) = sentences(1, 60, seed=1)
    found = groups([f"{letter} copy {i}" for i in range(100)] + sentences(20, 30))
    assert (len(set(found[:100])), len(set(found))) == (1, 21)


def test_a_fingerprint_is_of_the_words_in_their_order():
    texts = ["Not good, CAFÉ", " not  good cafe\u0301!\r\n", "good not café", "not good", "", "?"]
    found = fingerprints(Texts.of(texts), 1).tolist()
    assert found[0] == found[1]
    assert (len(set(found[1:5])), found[4:]) == (4, [0, 0])
