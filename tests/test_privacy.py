"""What a model file and a report without text reveal of a person."""

import pickle
import re

import numpy as np
import pytest
from corpora import SMALL, reviews
from numpy.testing import assert_array_equal

from glassgram import TextClassifier, load
from glassgram.text.identifiers import has_identifier

LETTER = (
    "Dear team, this is Zebediah Quorn and I was charged twice on card 4929 1974 8812 3356. Write "
    "to zeb.marlowe@postbox.example, my password is Xq7hunter and I expect a refund this week."
)
IDENTIFIERS = ["4929", "1974", "8812", "3356", "marlowe", "postbox", "xq7hunter"]
SECRETS = ["zebediah", "quorn", *IDENTIFIERS]
EDITS = ["{}", "FW: {}", "{} Thanks", "Re: {} (again)", "{}\r\n"]


def with_rows(extra, seed=0):
    texts, labels = reviews(400, 4, seed)
    return texts + extra, labels + ["billing"] * len(extra)


def near_copies(count):
    return [EDITS[i % len(EDITS)].format(LETTER) for i in range(count)]


def from_different_writers(seed=0):
    """The same identifiers in texts that are not copies of each other."""
    pieces = ["card 4929 1974 8812 3356", "zeb.marlowe@postbox.example", "Xq7hunter"] * 30
    return [f"{text} {piece}" for text, piece in zip(reviews(90, 1, seed)[0], pieces, strict=True)]


def stored(data, tmp_path):
    TextClassifier(**SMALL | {"epochs": 2}).fit(*data).save(tmp_path / "model")
    return set(load(tmp_path / "model").model_.encoder.vocabulary.words)


@pytest.mark.parametrize("count", [3, 5, 60])
def test_copies_of_one_letter_put_none_of_its_own_words_in_the_file(count, tmp_path):
    assert not stored(with_rows(near_copies(count)), tmp_path) & set(SECRETS)


def test_an_identifier_is_not_stored_however_many_documents_have_it(tmp_path):
    words = stored(with_rows(from_different_writers()), tmp_path)
    assert "card" in words
    assert not words & set(IDENTIFIERS)


@pytest.mark.parametrize(
    ("extra", "secrets"),
    [(near_copies(15), SECRETS), (from_different_writers(1), IDENTIFIERS)],
    ids=["copies", "identifiers"],
)
def test_a_report_without_text_quotes_neither(extra, secrets, multiclass):
    # This model knows the secrets, as one with pretrained vectors or from an older release can.
    known = [f"{text} {word}" for word in SECRETS for text in reviews(6, 1, seed=len(word))[0]]
    knowing = TextClassifier(**SMALL).fit(*with_rows(known, seed=7))
    texts, labels = with_rows(extra, seed=1)
    columns = {
        "who": ["staff"] * 400 + [secrets[0]] * len(extra),
        "card": np.arange(len(texts)) + 49291974.0,
    }
    for classifier in knowing, multiclass.without(["zeb.marlowe@postbox.example"]):
        options = {"newer": texts + extra * 3, "slices": columns}
        shared = classifier.report(texts, labels, **options, include_text=False)
        words = set(re.findall(r"(?<![\w.])\w+", shared.to_json().lower()))
        assert not words & set(secrets)
        assert "49,291,9" not in shared.to_html()
    assert secrets[-1] in knowing.report(texts, labels).to_html().lower()


@pytest.mark.parametrize(
    ("text", "found"),
    [
        *[(text, True) for text in ("a@b.org", "@handle", "12 34 56 78", "GB29 NWBK 6016", "8812")],
        *[
            (text, True)
            for text in ("P4ssw0rd", "Xy7!kq9#Lm", "AB-123-45", "４９２９", "٤٩٢٩", "123 - 4567")
        ],
        *[
            (text, False)
            for text in ("in 2019", "3/10", "401k", "5 @ 10", "XX/XX/2019", "好吃123", "")
        ],
    ],
)
def test_what_looks_like_an_identifier(text, found):
    assert has_identifier([text]).item() == found


def test_a_pickled_explanation_holds_neither_the_model_nor_other_documents(binary):
    one = binary.explain([LETTER, "the soup was really awful"])[1]
    content = pickle.dumps(one)
    assert b"Zebediah" not in content
    assert b"waiter" not in content
    again = pickle.loads(content)
    assert (repr(again), again.to_html()) == (repr(one), one.to_html())
    assert_array_equal(again.dimensions(), one.dimensions())
