import pytest
from corpora import reviews

from glassgram.data.texts import Texts
from glassgram.explain.attributions import explain
from glassgram.report.content import ReportContext
from glassgram.report.sections import drift

SUM_TOLERANCE = 1e-4
TEXTS, LABELS = reviews(400, 4, seed=1)


def drifted(classifier, newer):
    examples = classifier.model_.task.encode(LABELS, len(LABELS))
    newer = newer and Texts.of(newer)
    return drift.section(ReportContext(classifier.model_, Texts.of(TEXTS), examples, newer=newer))


def test_without_newer_text_it_says_why(multiclass):
    assert "--newer" in drifted(multiclass, None).skipped[0]


def test_more_of_the_same_is_no_finding(multiclass):
    assert not drifted(multiclass, reviews(400, 4, seed=2)[0]).findings


def test_the_rest_is_computed_so_that_a_faulty_attribution_would_show(multiclass, monkeypatch):
    def halved(*arguments, **options):
        explained = explain(*arguments, **options)
        explained.word_columns.values[:] /= 2
        return explained

    newer = [*TEXTS, *["parcel went missing"] * 200]
    whole = drifted(multiclass, newer).tables[1].frame["shift"].sum()
    monkeypatch.setattr("glassgram.diagnostics.drift.explain", halved)
    assert drifted(multiclass, newer).tables[1].frame["shift"].sum() == pytest.approx(whole / 2)


def test_a_new_kind_of_complaint_is_traced_to_its_words(multiclass):
    newer = [*TEXTS, *["Dronepost parcel went missing"] * 200, *["Smithers parcel"] * 4]
    found = drifted(multiclass, newer)
    _, words, new = (table.frame for table in found.tables)
    assert "predicted “delivery” went from 25.0%" in found.findings[0].sentence
    assert words["word"][0] in ("parcel", "went", "missing")
    means = [multiclass.explain(t, target="delivery").score.mean() for t in (TEXTS, newer)]
    assert words["shift"].sum() == pytest.approx(means[1] - means[0], abs=SUM_TOLERANCE)
    assert words["shift"][:3].sum() > 0.5 * (means[1] - means[0])
    assert new[["word", "documents"]].to_numpy().tolist() == [["dronepost", 200]]
