import numpy as np
import pytest
from corpora import unseen_reviews
from scipy.stats import binomtest

from glassgram.errors import GlassgramError


def test_the_figures_are_those_of_the_two_classifiers(multiclass):
    texts, labels = unseen_reviews(200, 4)
    fixed = multiclass.without(["wrong invoice", "re:cour.er"])
    table = multiclass.compare(fixed, texts, labels).set_index("measure")
    before, longer = multiclass.predict(texts), [f"{text} wrong invoice" for text in texts]
    assert table.loc["accuracy"].tolist() == [c.score(texts, labels) for c in (multiclass, fixed)]
    assert table.loc["predictions changed", "after"] == (before != fixed.predict(texts)).mean() > 0
    assert table.iloc[3:].to_numpy().tolist() == [
        [(before != multiclass.predict(longer)).mean(), 0]
    ]


def test_without_labels_there_is_no_accuracy(multilabel):
    table = multilabel.compare(multilabel, unseen_reviews(20)[0])
    assert table.to_numpy().tolist() == [["predictions changed", 0, 0]]


def test_classes_may_be_added_or_removed(binary, multiclass, multilabel):
    texts, labels = unseen_reviews(200, 4)
    labels[0] = "new to both"
    old, new = (c.predict(texts) == np.array(labels) for c in (binary, multiclass))
    assert binary.compare(multiclass, texts, labels).iloc[0, 1:].tolist() == [
        old.mean(),
        new.mean(),
    ]
    report = binary.compare_report(multiclass, texts, labels)
    row = report.tables["accuracy"].iloc[0]
    assert (row.mended, row.broken) == (np.sum(new & ~old), np.sum(old & ~new))
    assert row.p_value == pytest.approx(binomtest(row.broken, row.mended + row.broken).pvalue)
    assert report.tables["changes"].documents.sum() == np.sum(
        binary.predict(texts) != multiclass.predict(texts)
    )
    assert "Classes were added: billing, delivery" in report.findings.sentence[0]
    worse = multiclass.compare_report(binary, texts, labels).findings
    assert (worse.severity[0], "less accurate" in worse.sentence[0]) == ("high", True)
    assert "Predictions changed" in multiclass.compare_report(multilabel, texts).to_html()


@pytest.mark.parametrize("include_text", [True, False])
def test_a_lost_reason_is_named_with_examples(multiclass, include_text):
    texts, labels = unseen_reviews(400, 4)
    texts = [f"{text} secret{i}" for i, text in enumerate(texts)]
    report = multiclass.compare_report(
        multiclass.without(["wrong invoice"]), texts, labels, include_text=include_text
    )
    lost = report.tables["reasons"].query("change == 'lost'").iloc[0]
    assert (lost.label, lost.phrase in "wrong invoice", lost.documents_after) == (
        "billing",
        True,
        0,
    )
    (finding,) = report.findings[report.findings.sentence.str.contains("has lost")].itertuples()
    assert "wrong invoice" in texts[finding.examples[0]["row"]].lower()
    assert ("secret" in report.to_html() + report.to_json()) == include_text
    assert multiclass.compare_report(multiclass, texts, labels).findings.empty


def test_no_texts_are_refused(binary):
    with pytest.raises(GlassgramError, match="no texts"):
        binary.compare(binary, [])
