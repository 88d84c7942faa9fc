import re

import pytest
from corpora import reviews, unseen_reviews

from glassgram.data.texts import Texts
from glassgram.explain.attributions import explain
from glassgram.report.content import ReportContext
from glassgram.report.sections import drift

SUM_TOLERANCE = 1e-4
TEXTS, LABELS = unseen_reviews(400, 4, seed=1)


def drifted(classifier, newer):
    examples = classifier.model_.task.encode(LABELS, len(LABELS))
    newer = newer and Texts.of(newer)
    return drift.section(ReportContext(classifier.model_, Texts.of(TEXTS), examples, newer=newer))


def test_without_newer_text_it_says_why(multiclass):
    assert "--newer" in drifted(multiclass, None).skipped[0]


def test_more_of_the_same_is_no_finding(multiclass):
    assert not drifted(multiclass, unseen_reviews(400, 4, seed=2)[0]).findings


def test_the_rest_is_computed_so_that_a_faulty_attribution_would_show(multiclass, monkeypatch):
    def halved(*arguments, **options):
        explained = explain(*arguments, **options)
        explained.word_columns.values[:] /= 2
        return explained

    newer = [*TEXTS, *["parcel went missing again"] * 200]
    whole = drifted(multiclass, newer).tables[1].frame["shift"].sum()
    monkeypatch.setattr("glassgram.diagnostics.drift.explain", halved)
    assert drifted(multiclass, newer).tables[1].frame["shift"].sum() == pytest.approx(whole / 2)


def test_a_new_kind_of_complaint_is_traced_to_its_words(multiclass):
    newer = [*TEXTS, *["Dronepost parcel went missing"] * 200, *["Smithers parcel"] * 4]
    found = drifted(multiclass, newer)
    _, words, new, _ = (table.frame for table in found.tables)
    assert "predicted “delivery” went from 25.0%" in found.findings[0].sentence
    assert words["word"][0] in ("parcel", "went", "missing")
    means = [multiclass.explain(t, target="delivery").score.mean() for t in (TEXTS, newer)]
    assert words["shift"].sum() == pytest.approx(means[1] - means[0], abs=SUM_TOLERANCE)
    assert words["shift"][:3].sum() > 0.5 * (means[1] - means[0])
    assert new[["word", "documents"]].to_numpy().tolist() == [["dronepost", 200]]


def test_monitor_names_a_topic_of_one_row_in_twenty(multiclass):
    topic = [
        f"{text.split()[0]} my top up {end}"
        for text, end in zip(TEXTS, ["failed", "bounced", "is pending"] * 7, strict=False)
    ]
    ready = multiclass.with_policy(review_below=0.9)
    newer = unseen_reviews(400, 4, seed=2)[0] + topic
    report = ready.monitor(newer, reference=TEXTS)
    (found,) = report.tables["drift_topics"].itertuples()
    assert (found.topic.split(" · ")[0], found.before, found.newer) == ("top up", 0, 21)
    (finding,) = report.findings.query("table == 'drift_topics'").itertuples()
    assert all(example["row"] >= 400 for example in finding.examples)
    rate = report.tables["drift"].set_index("measure").newer["sent to review"]
    assert rate == ready.decide(newer).review.notna().mean()


def test_training_rows_as_the_reference_raise_no_alarm(multiclass):
    report = multiclass.monitor(TEXTS, reference=reviews(600, 4)[0])
    assert (len(report.findings), "trained on most" in report.to_html()) == (0, True)


def test_words_that_vanished_are_not_named_as_if_they_had_come(multiclass):
    newer = [text for text, label in zip(TEXTS, LABELS, strict=True) if label != "delivery"]
    sentence = drifted(multiclass, newer).findings[0].sentence
    present, _, absent = sentence.partition("Words whose absence is behind it")
    words = re.findall("“(.*?)”", absent)
    assert {"parcel", "missing", "late", "arrived"} & set(words)
    assert not any(f"“{word}”" in present for word in words)
