import numpy as np
import pytest
from corpora import AWKWARD
from hypothesis import given, settings
from hypothesis import strategies as st

from glassgram.data.texts import Texts
from glassgram.text.inflection import stem
from glassgram.text.segmentation import LONGEST, Parse, segment_ends
from glassgram.text.word_classes import language_files


def segments(*documents):
    texts = Texts.of(documents)
    parse = Parse.of(texts)
    ends = segment_ends(parse, np.ones(len(parse.bits), bool))
    firsts = np.flatnonzero(ends)
    assert np.array_equal([0, *ends[firsts]], [*firsts, len(ends)])
    assert (ends[firsts] - firsts <= LONGEST).all()
    return parse.tokens.quote(texts, firsts, ends[firsts] - 1)


@pytest.mark.parametrize(
    "marked",
    [
        "Not great,| but never boring.",
        "Great food,| terrible service.| Go!",
        "The soup was okay...|The rest was not.|Sad",
        "Mr. Ash paid $1,200.50 at 10:30 on pay.example.com.| Then he left",
        "I would never, ever recommend it.| It was not, in my view, good.",
        "It was not fresh, hot or tasty,| and we left",
        "I don't think that the people who run this place care about the food they serve",
        "This is not the kind of place that I would recommend to my friends and family",
        "I wish that the staff at the front of the house were friendly and quick",
        "It was not cheap| but it was good",
        "We had a hot, tasty soup",
        "the food was great| we loved the view| and the drinks were cheap",
        "I did not\nlike it\n\n|good view\n|Nice staff",
        "Ich glaube nicht, dass das Essen gut ist.| Schade",
        "Das Essen schmeckt mir in diesem kleinen Lokal am Markt nicht,| der Wein war toll",
        "Der Wein war toll| aber das Essen war kalt",
        "味道不是特别好，|送餐太慢了。|不会再点",
        "味道很不错|但是送餐太慢了",
        "味道很好 |送餐太慢",
        "Il n'y a pas de bon café dans ce petit restaurant près de la gare,| mais le thé est bon",
    ],
)
def test_texts_are_cut_at_the_marked_places(marked):
    assert segments(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


def test_a_long_sentence_is_cut_between_phrases():
    found = segments(
        "we asked the man at the front desk for an automatic top-up of the credit card "
        "and he sent us to a branch on the other side of the town with a long form"
    )
    assert 3 <= len(found) <= 6
    assert not {part.split()[-1] for part in found} & {"the", "a", "an", "of", "for", "and", "to"}
    assert all(any(words in part for part in found) for words in ("top-up", "credit card"))


WORDS = [
    "not",
    "but",
    "and",
    "the",
    "I",
    "soup",
    "was",
    ",",
    ".",
    "(",
    "-",
    "\n",
    "不",
    "但是",
    "nicht",
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=150).map(" ".join), max_size=4))
def test_segments_cover_each_text_and_do_not_depend_on_its_neighbours(documents):
    assert segments(*documents) == [part for text in documents for part in segments(text)]


@pytest.mark.parametrize("text", [*AWKWARD, "not " * 500, "a-" * 500, "!" * 500], ids=len)
def test_awkward_texts_lose_no_character(text):
    assert "".join("".join(segments(text)).split()) == "".join(text.rstrip("\0").split())


def test_every_listed_entry_has_one_or_two_tokens():
    for file in language_files():
        entries = " ".join(file["words"].values()).split()
        sizes = np.diff(Parse.of(Texts.of(e.replace("_", " ") for e in entries)).tokens.offsets)
        assert set(sizes) <= {1, 2}


@pytest.mark.parametrize(
    ("language", "families"),
    [
        (0, "charge charges charged charging|pay pays paid paying|deny denied denies|fee fees"),
        (0, "account accounts|accountant|car cars|care cared|late|later|not|note noted|feed"),
        (0, "transfer transferred|cancel cancelled canceled|address addresses|bill billed bills"),
        (1, "Zahlung Zahlungen|Gebühr Gebühren|sperren sperrte gesperrt|Konto Konten|Karte Karten"),
    ],
)
def test_only_a_word_s_inflections_share_its_stem(language, families):
    stems = [{stem(word, language) for word in f.split()} for f in families.split("|")]
    assert all(len(own) == 1 for own in stems), stems
    assert len(set.union(*stems)) == len(stems)
