from dataclasses import replace

import numpy as np
import pytest
from corpora import AWKWARD, SMALL, as_written, reviews

from glassgram import GlassgramError, TextClassifier

TOLERANCE = 1e-5  # The counting term's sums are rounded to float32.
TEXT = "Café: the soup was not good, not at all"
TEXTS = [*AWKWARD[:-1], TEXT, "not bad", *reviews(8, 4, seed=5)[0]]


def check_effects(classifier, how, filler):
    classifier, target = as_written(classifier), classifier.classes_[-1]
    effects = classifier.deletion_effects(TEXTS, target=target, how=how)
    rows = list(effects.itertuples())
    edited = [TEXTS[r.document][: r.start] + filler + TEXTS[r.document][r.end :] for r in rows]
    before, after = (classifier.explain(t, target=target).score for t in (TEXTS, edited))
    np.testing.assert_allclose(
        effects["effect"], before[effects["document"]] - after, atol=TOLERANCE
    )


HOW = pytest.mark.parametrize(("how", "filler"), [("remove", " "), ("zero", " zzzz ")])


@HOW
def test_deletion_effects_equal_rescoring(any_head, how, filler):
    check_effects(any_head, how, filler)


@HOW
@pytest.mark.parametrize("hanging", [True, False])
def test_deletion_effects_with_wide_filters_and_a_token_limit(how, filler, hanging):
    model = TextClassifier(**SMALL, widths=(2, 5), max_tokens=7).fit(*reviews(300)).model_
    bank = replace(model.bank, layout=replace(model.bank.layout, hanging=hanging))
    check_effects(TextClassifier.from_model(replace(model, bank=bank)), how, filler)


def test_what_if_rescores_each_edit(binary):
    result = binary.what_if(
        TEXT, ["NOT", ("not good", "really wonderful"), (0, 6), (10, 14, "menu")]
    )
    assert result["text"].tolist() == [
        TEXT,
        "Café: the soup was  good,  at all",
        "Café: the soup was really wonderful, not at all",
        "the soup was not good, not at all",
        "Café: the menu was not good, not at all",
    ]
    assert result["prediction"].tolist() == binary.predict(result["text"]).tolist()
    assert np.array_equal(result["score"], -binary.decision_function(result["text"]))
    assert result["change"][2] < -1
    together = binary.what_if(TEXT, {"soup": "menu", "good": "bad"}, together=True)
    assert together["text"][1] == "Café: the menu was not bad, not at all"
    mixed = "Really awful soup. A true delight."
    assert len(binary.what_if(mixed, binary.explain([mixed]).reasons(2))) == 3
    assert binary.what_if("cold,soup", ",")["text"][1] == "cold soup"


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ("sou", "whole words"),
        ((3, 99), "not within"),
        ([(0, 5), (3, 8)], "overlap"),
        (7, "not an edit"),
    ],
)
def test_bad_edits(binary, edits, message):
    with pytest.raises(GlassgramError, match=message):
        binary.what_if(TEXT, edits, together=True)


def test_flipping_words_flip_and_none_can_be_spared(any_head):
    texts = ["", "wonderful", TEXT, *reviews(20, 2, seed=6)[0]]
    result = any_head.flipping_words(texts)
    assert result["flipped"].sum() >= 8
    assert result["words"][:2].tolist() == [[], []]
    for row in result[result["flipped"]].itertuples():
        text = texts[row.document]
        assert [text[start:end] for start, end in row.spans] == row.words
        predictions = any_head.what_if(text, row.spans, together=True)["prediction"]
        assert predictions.tolist() == [row.prediction, row.new_prediction]
        assert row.prediction != row.new_prediction
        for spared in row.spans:
            others = [span for span in row.spans if span != spared]
            assert any_head.what_if(text, others, together=True)["prediction"][1] == row.prediction


def test_the_deletion_order_ranks_every_token_and_finds_a_repeated_cue(binary):
    text = "the soup was really wonderful and the menu was really wonderful today"
    order = binary.deletion_order([*TEXTS, text], target="positive")
    for _, ranks in order.groupby("document")["rank"]:
        assert sorted(ranks) == list(range(len(ranks)))
    first = order[order["document"] == len(TEXTS)].nsmallest(4, "rank")["text"]
    assert first.tolist().count("wonderful") == 2
