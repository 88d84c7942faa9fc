import pickle

import pytest
from corpora import SMALL, reviews

from glassgram import TextClassifier, load


def read_as(classifier, text):
    found = classifier.explain([text]).corrections
    assert [text[a:b] for a, b in zip(found["start"], found["end"], strict=True)] == list(
        found["text"]
    )
    return found["read_as"].tolist()


@pytest.mark.parametrize(
    "typo",
    [
        "invoce",
        "invoicce",
        "invoyce",
        "invioce",
        "nivoice",
        "nvoice",
        "invoicé",
        "INVOYCE",
        "invoices",
    ],
)
def test_each_kind_of_edit_is_read_as_the_word(multiclass, typo):
    assert read_as(multiclass, f"the wrong {typo}") == ["invoice"]
    assert (
        multiclass.transform([f"wrong {typo}"]) == multiclass.transform(["wrong invoice"])
    ).all()


@pytest.mark.parametrize(
    "text",
    [
        "the invoice",
        "the invyce",  # Two edits.
        "the wsa",  # Too short.
        "we met Walter",
        "Walter said",
        "we met @invoyce",
        "the invoice2",
        "nous avons commandé une soupe froide",
    ],
)
def test_what_is_left_alone(multiclass, text):
    assert read_as(multiclass, text) == []


def test_a_long_word_that_opens_the_text_is_no_name(multiclass):
    assert read_as(multiclass, "Invoyce and soupe") == ["invoice", "soup"]


def test_the_commoner_word_wins_but_not_over_a_word_s_own_base():
    texts, labels = reviews(300)
    texts = [f"{t} baked {'naked fake' if i % 5 == 0 else ''}" for i, t in enumerate(texts)]
    classifier = TextClassifier(**SMALL | {"epochs": 1}).fit(texts, labels)
    assert read_as(classifier, "it was caked and faked") == ["baked", "fake"]


def test_an_ignored_word_does_not_return_through_a_typo(multiclass):
    for entry in "invoice", "re:invoice":
        assert read_as(
            multiclass.without([entry]), "the wrong parcel invoyce went missing wrnog"
        ) == ["wrong"]


def test_it_is_shown_saved_and_can_be_turned_off(multiclass, tmp_path):
    multiclass.save(tmp_path / "model")
    one, other = load(tmp_path / "model").explain(["wrong invoyce", "the parcle"])
    assert "Read “invoyce” as “invoice”." in repr(one)
    assert "“parcle” as “parcel”" in other.to_html()
    assert b"parcel" not in pickle.dumps(one)
    assert pickle.loads(pickle.dumps(one)).corrections["read_as"].tolist() == ["invoice"]
    plain = TextClassifier(**SMALL | {"epochs": 1}, correct_typos=False).fit(*reviews(100, 4))
    assert read_as(plain, "wrong invoyce") == []
