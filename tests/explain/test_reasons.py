from dataclasses import replace

import numpy as np
import pytest
from corpora import AWKWARD, CUES, reviews

TEXTS = [*AWKWARD[:-1], *(" ".join(reviews(4, 4, seed)[0]) for seed in range(40))]


def test_reasons_are_disjoint_sums_of_words_strongest_first(classifier):
    ex = classifier.explain(TEXTS)
    for one in ex:
        reasons, words = one.reasons(4), one.words
        assert len(reasons) <= 4
        assert (np.diff(reasons["contribution"].abs()) <= 0).all()
        ordered = reasons.sort_values("start")
        assert (ordered["start"].to_numpy()[1:] >= ordered["end"].to_numpy()[:-1]).all()
        for reason in reasons.itertuples():
            inside = words[(words["start"] >= reason.start) & (words["end"] <= reason.end)]
            assert reason.contribution == pytest.approx(inside["contribution"].sum())
            assert ". " not in reason.text


def test_the_top_reason_is_the_planted_cue(multiclass):
    texts, labels = reviews(200, 4, seed=9)
    top = multiclass.explain(texts).reasons(1, side="for")
    hits = [
        bool(set(row.text.lower().split()) & set(" ".join(CUES[labels[row.document]]).split()))
        for row in top.itertuples()
    ]
    assert len(hits) == 200
    assert np.mean(hits) > 0.95


def test_sides(binary):
    ex = binary.explain(["Really wonderful soup. The menu was really awful."], target="positive")
    assert "wonderful" in ex.reasons(1, "for")["text"].item()
    assert "awful" in ex.reasons(1, "against")["text"].item()


def reasons_if(classifier, text, weights, unknown=()):
    """The reasons that a text would have if its tokens had these values, and others 0.01."""
    ex = classifier.explain([text])
    tokens = ex.words["text"]
    values = np.array([weights.get(token, 0.01) for token in tokens])
    words = ex.word_columns._replace(values=values, known=~tokens.isin(unknown).to_numpy())
    return replace(ex, word_columns=words).reasons(9)["text"].tolist()


@pytest.mark.parametrize(
    ("text", "weights", "expected"),
    [
        ("Not great, but never boring.", {"great": -1, "boring": 2}, ["never boring", "Not great"]),
        ("Well, if I'm not in the UK?", {"UK": 1}, ["Well, if I'm not in the UK"]),
        ("We sat down. And the soup was cold.", {"cold": 1}, ["the soup was cold"]),
        ('They call it "soup".', {"soup": 1}, ['They call it "soup"']),
        (
            "We left on XX/XX/year>. It was due.",
            {">": 1.5, "due": 1},
            ["We left on XX/XX/year>", "It was due"],
        ),
        ("Great soup!!", {"Great": 1, "!": 1}, ["Great soup!!"]),
        ("We had cold soup :)", {"cold": -1, ")": 2}, [":)", "We had cold soup"]),
        (
            "Fine soup. Nice view. Open late.",
            {"Fine": 2, "Nice": 1, "late": 0.1},
            ["Fine soup", "Nice view"],
        ),
        ("味道不好，送餐很快。", {"好": 1, "快": -2}, ["送餐很快", "味道不好"]),
    ],
)
def test_what_is_quoted(binary, text, weights, expected):
    assert reasons_if(binary, text, weights) == expected


def test_unknown_words_are_quoted_only_beside_a_weighty_known_one(binary):
    unknown = ["Blorp", "fnord"]
    assert reasons_if(binary, "Blorp and fnord", {"and": 1}, unknown) == ["and"]
    assert reasons_if(binary, "Blorp fnord was fine", {"fine": 1}, unknown) == [
        "Blorp fnord was fine"
    ]


def test_no_reason_crosses_ignored_text_or_loses_a_negation_to_it(binary):
    masked = binary.without(["XXXX"])
    text = "Great soup from the XXXX very nice view"
    assert reasons_if(masked, text, {"Great": 2, "nice": 1}) == ["Great soup", "very nice view"]
    assert reasons_if(masked, "It was not XXXX good", {"not": 1, "good": 1}) == ["It was not"]
    reasons = masked.explain(["", "XXXX", "XXXX. Really wonderful soup"]).reasons(1)
    assert reasons[["document", "text"]].to_numpy().tolist() == [[2, "Really wonderful soup"]]


def test_only_a_light_tail_is_left_off(binary):
    text = "We did not get any of the cold soup for an hour at the table"
    assert reasons_if(binary, text, {"cold": 1}) == ["We did not get any of the cold soup"]
    assert reasons_if(binary, text, {"table": 1}) == [text]
