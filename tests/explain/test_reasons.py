import numpy as np
import pytest
from corpora import AWKWARD, CUES, reviews

TEXTS = [*AWKWARD[:-1], *(" ".join(reviews(4, 4, seed)[0]) for seed in range(40))]


def test_reasons_are_short_disjoint_sums_of_words_strongest_first(classifier):
    ex = classifier.explain(TEXTS)
    for one in ex:
        reasons, words = one.reasons(4), one.words
        assert len(reasons) <= 4
        assert (np.diff(reasons["contribution"].abs()) <= 0).all()
        ordered = reasons.sort_values("start")
        assert (ordered["start"].to_numpy()[1:] >= ordered["end"].to_numpy()[:-1]).all()
        for reason in reasons.itertuples():
            inside = words[(words["start"] >= reason.start) & (words["end"] <= reason.end)]
            assert 1 <= len(inside) <= 5
            assert reason.contribution == pytest.approx(inside["contribution"].sum())
            assert reason.text.strip(".,!? ") == reason.text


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
