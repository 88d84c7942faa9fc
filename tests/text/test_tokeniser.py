import unicodedata

import numba
import numpy as np
import pytest
from corpora import AWKWARD
from hypothesis import given, settings
from hypothesis import strategies as st

from glassgram.data.texts import Texts
from glassgram.text.tokeniser import spelling, tokenise, trailing_zeros

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=200)
TRICKY = "aZ09 '’.-_$éßİǅ中かがｶ한कि्😀👩🏽🇫🇷\u0301\u0323\u200d\u200b\ufe0f\u00ad\x00\n"
ANY_TEXT = st.text(TRICKY, max_size=20) | st.text(st.characters(), max_size=20)


def split(text):
    texts = Texts.of([text])
    tokens = tokenise(texts)
    return [texts.decode(*span) for span in zip(tokens.starts, tokens.ends, strict=True)]


def keys(text):
    return tokenise(Texts.of([text])).keys.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        (" \t\r\n\u00a0\u3000\u200b\ufeff", []),
        ("Not  good,really!!", ["Not", "good", ",", "really", "!", "!"]),
        ("don't don’t", ["don't", "don’t"]),
        ("'dogs' bowls'", ["'", "dogs", "'", "bowls", "'"]),
        ("$5 or 4€, b2b", ["$", "5", "or", "4", "€", ",", "b2b"]),
        ("well-made @x[y]", ["well", "-", "made", "@", "x", "[", "y", "]"]),
        ("cafe\u0301s Größe Привет", ["cafe\u0301s", "Größe", "Привет"]),
        ("यह अच्छा था।", ["यह", "अच्छा", "था", "।"]),
        ("很好吃，ok吗", ["很", "好", "吃", "，", "ok", "吗"]),
        ("美味しいパン", ["美", "味", "し", "い", "パ", "ン"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("맛이 좋다", ["맛이", "좋다"]),
        ("ok😀😀👍🏽👩‍👩‍👧❤️", ["ok", "😀", "😀", "👍🏽", "👩‍👩‍👧", "❤️"]),
        ("🇫🇷🇩🇪", ["🇫🇷", "🇩🇪"]),
        ("one\x00two", ["one", "two"]),
    ],
)
def test_the_rules_of_splitting(text, expected):
    assert split(text) == expected


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("GOOD", "good"),
        ("don’t", "DON'T"),
        ("STRASSE", "straße"),
        ("ΟΔΟΣ", "οδος"),
        ("ﬁne ｇｏｏｄ", "fine good"),
        ("İYİ I\u0307ki", "iyi iki"),
        ("DI\u0307L", "dil"),
        ("CAFÉ", "cafe\u0301"),
        ("e\u0323\u0302", "e\u0302\u0323"),
        ("won\u00adderful", "wonderful"),
        ("12345", "4929123456781234"),
        ("acct12345x", "acct9876543210x"),
        ("１２３４５６", "99999"),
        ("١٢٣٤٥٦", "٩٨٧٦٥"),
        ("१२३४५६", "९८७६५"),
    ],
)
def test_forms_that_are_looked_up_alike(a, b):
    assert keys(a) == keys(b) != []


def test_different_words_have_different_keys():
    words = (
        "cafe café cafè dont don't ab ba a aa 1234 1235 0000 12345 a12345 b12345 か が z ż 😀 😞"
    )
    assert len(set(keys(words))) == len(words.split())


def test_spellings_are_readable_and_hide_long_numbers():
    tokens = ["Don’t", "CAFE\u0301", "2024", "ID4929123456781234"]
    assert list(map(spelling, tokens)) == ["don't", "café", "2024", "id00000"]


def test_a_long_text_is_read_whole():
    assert len(keys(AWKWARD[-1])) == 100_000


def test_max_tokens_cuts_and_says_so():
    tokens = tokenise(Texts.of(["a b c", "a b ", "", "a"]), max_tokens=2)
    assert tokens.offsets.tolist() == [0, 2, 4, 4, 5]
    assert tokens.truncated.tolist() == [True, False, False, False]


@SEEDED
@given(ANY_TEXT)
def test_tokens_are_ordered_pieces_that_miss_no_letter(text):
    tokens, data = tokenise(Texts.of([text])), text.encode("utf-8", "surrogatepass")
    assert (tokens.starts < tokens.ends).all()
    for start, end in zip([0, *tokens.ends], [*tokens.starts, len(data)], strict=True):
        gap = data[start:end].decode("utf-8", "surrogatepass")
        assert start <= end
        assert not any(char.isalnum() for char in gap)


@SEEDED
@given(st.lists(ANY_TEXT, max_size=4))
def test_a_documents_tokens_do_not_depend_on_its_neighbours(texts):
    assert tokenise(Texts.of(texts)).keys.tolist() == [key for t in texts for key in keys(t)]


@SEEDED
@given(ANY_TEXT)
def test_composed_and_decomposed_text_are_alike(text):
    assert keys(unicodedata.normalize("NFC", text)) == keys(unicodedata.normalize("NFD", text))


@SEEDED
@given(st.text("aZiIİ09'’éßǅकि्\u0301\u0307\u0323\u00ad", max_size=12))
def test_a_words_spelling_has_its_key(ending):
    word = split("w" + ending)[0]
    assert keys(spelling(word)) == keys(word)


@SEEDED
@given(ANY_TEXT)
def test_tokens_share_a_key_exactly_when_they_share_a_spelling(text):
    text = " ".join([text, text.upper(), unicodedata.normalize("NFD", text)])
    spellings = [spelling(token) for token in split(text)]
    pairs = set(zip(keys(text), spellings, strict=True))
    assert len(pairs) == len(set(spellings)) == len(set(keys(text)))


def test_numba_s_private_bit_count_is_as_the_tokeniser_needs():
    count = numba.njit(lambda bits: trailing_zeros(bits))
    assert [count(np.uint64(bits)) for bits in (1, 0x8080, 2**63, 0)] == [0, 7, 63, 64]
