import pytest
from corpora import reviews

from glassgram.diagnostics import drift
from glassgram.diagnostics.evidence import Evidence
from glassgram.text.texts import Texts
from glassgram.training.examples import examples_for

SUM_TOLERANCE = 1e-4
TEXTS, LABELS = reviews(400, 4, seed=1)


def drifted(classifier, newer):
    examples = examples_for(classifier.model_.task, LABELS, len(LABELS))
    newer = newer and Texts.of(newer)
    return drift.section(Evidence(classifier.model_, Texts.of(TEXTS), examples, newer=newer))


def test_without_newer_text_it_says_why(multiclass):
    assert "--newer" in drifted(multiclass, None).skipped[0]


def test_more_of_the_same_is_no_finding(multiclass):
    assert not drifted(multiclass, reviews(400, 4, seed=2)[0]).findings


def test_a_new_kind_of_complaint_is_traced_to_its_words(multiclass):
    newer = [*TEXTS, *["Dronepost parcel went missing"] * 200, *["Smithers parcel"] * 4]
    found = drifted(multiclass, newer)
    _, words, new = (exhibit.frame for exhibit in found.exhibits)
    assert "predicted “delivery” went from 25.0%" in found.findings[0].sentence
    assert words["word"][0] in ("parcel", "went", "missing")
    means = [multiclass.explain(t, target="delivery").score.mean() for t in (TEXTS, newer)]
    assert words["shift"].sum() == pytest.approx(means[1] - means[0], abs=SUM_TOLERANCE)
    assert words["shift"][:3].sum() > 0.5 * (means[1] - means[0])
    assert new[["word", "documents"]].to_numpy().tolist() == [["dronepost", 200]]
