import pickle
import re

import numpy as np
import pytest
from corpora import AWKWARD, SMALL, reviews
from sklearn.base import clone

from glassgram import GlassgramError, TextClassifier, limits, load


@pytest.mark.parametrize(
    ("entries", "text", "as_if"),
    [
        (["AWFUL"], "Really awful soup, Awful", "Really soup,"),
        (["not good"], "not bad, NOT  good, good", "not bad, , good"),
        (["re:caf\\w+ \\d+"], "😀 café 12 was awful café", "😀 was awful café"),
        ([re.compile("AWF", re.IGNORECASE)], "really awful soup", "really soup"),
    ],
)
def test_ignored_words_are_as_if_absent(classifier, entries, text, as_if, tmp_path):
    before = classifier.decision_function([text])
    classifier.without(entries).save(tmp_path / "model")
    for fixed in (
        load(tmp_path / "model"),
        pickle.loads(pickle.dumps(classifier.without(entries))),
    ):
        assert np.array_equal(
            fixed.decision_function([text]), classifier.decision_function([as_if])
        )
        ex = fixed.explain([*AWKWARD[:-1], text])[-1]
        assert ex.words["text"].tolist() == classifier.explain([as_if]).words["text"].tolist()
        assert ex.baseline + ex.phrases["contribution"].sum() == pytest.approx(ex.score, abs=1e-4)
    assert np.array_equal(classifier.decision_function([text]), before)


def test_a_phrase_does_not_match_across_documents(binary):
    texts = ["soup not", "good soup"]
    assert np.array_equal(binary.without(["not good"]).transform(texts), binary.transform(texts))


def test_training_never_stores_an_ignored_word_and_a_refit_keeps_ignoring(binary):
    fixed = binary.without(["waiter"]).without(["re:(?i)sou."])
    for fitted in (clone(fixed), TextClassifier(**SMALL, ignore=["waiter", re.compile("[Ss]ou.")])):
        words = set(fitted.fit(*reviews(200)).model_.encoder.vocabulary.words)
        assert "menu" in words
        assert not words & {"waiter", "soup"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("awful", "must be a list"),
        ([" "], "neither a word"),
        ([3], "neither"),
        (["re:("], "regular"),
    ],
)
def test_bad_entries(binary, words, message):
    with pytest.raises(GlassgramError, match=message):
        binary.without(words)


def test_a_long_number_matches_only_itself_and_zeros_match_any(binary):
    def words(entry, text="cost 99999 awful １２３４５ ab12345"):
        return binary.without([entry]).explain([text]).words["text"].tolist()

    assert words("12345") == ["cost", "99999", "awful", "ab12345"]
    assert words("00000") == ["cost", "awful", "ab12345"]
    assert binary.what_if("cost 99999 or 12345", ["12345"])["text"][1] == "cost 99999 or "
    with pytest.raises(GlassgramError, match="does not contain '12345'"):
        binary.what_if("cost 99999 awful", ["12345"])
    coded = binary.explain(["awful 99999"]).reason_codes({"awful 12345": "A", "awful 99999": "B"})
    assert coded.table["code"].tolist() == ["B"]


def test_ignored_words_do_not_use_up_max_tokens():
    fitted = TextClassifier(**SMALL, max_tokens=3, ignore=["header"]).fit(*reviews(200))
    ex = fitted.explain(["header header header was not good", "header was not good today"])
    assert ex.words["text"].tolist() == ["was", "not", "good"] * 2
    assert ex.truncated.tolist() == [False, True]


def test_a_pattern_that_backtracks_is_stopped_and_named(binary, monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    with pytest.raises(GlassgramError, match=r"pattern '\(a\|aa\)\+\$'.*backtracks"):
        binary.without(["re:(a|aa)+$"]).predict(["a" * 200 + "!"])
