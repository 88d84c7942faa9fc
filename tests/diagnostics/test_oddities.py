import random
from dataclasses import replace

import pytest
from corpora import FILLER

from glassgram.diagnostics import oddities
from glassgram.text.ignored import occurrences, phrase_keys
from glassgram.text.texts import Texts
from glassgram.text.tokeniser import tokenise


@pytest.mark.parametrize(
    ("text", "sign"),
    [("<br", oddities.MARKUP), ("a/b/c", oddities.MARKUP), ("form27", oddities.CODE)]
    + [(text, "") for text in ("and/or", "top-up", "5", "好", "wonderful")],
)
def test_shapes(binary, text, sign):
    assert oddities.Oddities(binary.model_).sign(text) == sign


@pytest.mark.parametrize(("flags", "sign"), [("ff" * 20, oddities.UNLISTED), ("00", ""), ("x", "")])
def test_the_record_says_which_words_the_vectors_lacked(binary, flags, sign):
    model = replace(binary.model_, record={"unlisted": flags})
    assert oddities.Oddities(model).sign("Waiter") == sign


@pytest.mark.parametrize(("middle", "fits"), [("the zorblat", True), ("zorblat", False)])
def test_a_word_fits_sentences_if_its_neighbours_repeat(middle, fits):
    rng = random.Random(0)
    sides = [[" ".join(rng.choices(FILLER, k=5)) for _ in range(2)] for _ in range(100)]
    tokens = tokenise(Texts.of(f"{left} {middle} {right}" for left, right in sides))
    ((_, uses),) = occurrences(tokens, phrase_keys(["zorblat"]))
    assert oddities.fits_sentences(tokens, uses) == fits
