import random

import pytest
from corpora import FILLER

from glassgram.data.texts import Texts
from glassgram.diagnostics import artefacts
from glassgram.diagnostics.artefacts import Artefact
from glassgram.text.phrases import occurrences, parse_phrases
from glassgram.text.tokeniser import tokenise


@pytest.mark.parametrize(
    ("text", "sign"),
    [("<br", Artefact.MARKUP), ("a/b/c", Artefact.MARKUP), ("form27", Artefact.CODE)]
    + [(text, None) for text in ("and/or", "top-up", "5", "好", "wonderful")],
)
def test_shapes(binary, text, sign):
    assert artefacts.ArtefactDetector(binary.model_).detect(text) == sign


@pytest.mark.parametrize(
    ("flags", "sign"), [("ff" * 20, Artefact.UNLISTED), ("00", None), ("x", None)]
)
def test_the_record_says_which_words_the_vectors_lacked(binary, flags, sign):
    model = binary.model_.with_metadata(unlisted=flags)
    assert artefacts.ArtefactDetector(model).detect("Waiter") == sign


@pytest.mark.parametrize(("middle", "fits"), [("the zorblat", True), ("zorblat", False)])
def test_a_word_fits_sentences_if_its_neighbours_repeat(middle, fits):
    rng = random.Random(0)
    sides = [[" ".join(rng.choices(FILLER, k=5)) for _ in range(2)] for _ in range(100)]
    texts = Texts.of(f"{left} {middle} {right}" for left, right in sides)
    tokens = tokenise(texts)
    ((_, uses),) = occurrences(texts, tokens, parse_phrases(["zorblat"]))
    assert artefacts.fits_sentences(tokens, uses) == fits
