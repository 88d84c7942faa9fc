import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from corpora import AWKWARD, reviews, tagged, unseen_reviews

from glassgram import GlassgramError
from glassgram.report.content import Finding, ReportTable, Section
from glassgram.report.tables import lay_out

SECRET = "zq7secret"
MOST_BYTES = 5_000_000


def noisy(n=300):
    """Reviews of which every tenth has the wrong label."""
    texts, labels = unseen_reviews(n, 4, seed=5)
    return texts, [labels[i - 1] if i % 10 == 0 else label for i, label in enumerate(labels)]


def held(report):
    return [json.loads(record) for record in report.explorer.records]


@pytest.fixture(scope="module")
def report(multiclass):
    return multiclass.report(*noisy(), training=reviews(600, 4))


def test_the_page_the_json_and_the_frames_give_the_same_accuracy(report, multiclass):
    accuracy = multiclass.score(*noisy())
    figures = json.loads(report.to_json(), parse_constant=pytest.fail)
    assert figures["tables"]["overall"][0]["value"] == pytest.approx(accuracy)
    assert report.tables["overall"]["value"][0] == pytest.approx(accuracy)
    assert f"<b>{accuracy:.1%}</b>" in report.to_html()
    assert {k: len(v) for k, v in figures["tables"].items()} == {
        k: len(v) for k, v in report.tables.items()
    }
    assert len(report.tables) == sum(len(s.tables) for s in (*report.sections, report.appendix))


def test_findings_come_worst_first(report):
    given = [("note", 0.9, "d"), ("high", 0.1, "b"), ("medium", 0.5, "c"), ("high", 0.2, "a")]
    section = Section("s", "S", findings=tuple(Finding(*finding, "t") for finding in given))
    findings = replace(report, sections=(section,)).findings
    assert findings["sentence"].tolist() == ["a", "b", "c", "d"]


def test_a_section_that_cannot_run_says_why(report):
    (reason,) = report.to_dict()["sections"]["drift"]["skipped"]
    assert "newer" in reason
    assert re.search(r'class="skipped">[^<]*newer', report.to_html())


def test_save_chooses_the_format_by_the_ending(report, tmp_path):
    report.save(tmp_path / "r.html")
    report.save(tmp_path / "r.json")
    assert (tmp_path / "r.html").read_text("utf-8") == report.to_html()
    assert json.loads((tmp_path / "r.json").read_text()) == report.to_dict()
    with pytest.raises(GlassgramError, match=r"\.html or \.json"):
        report.save(tmp_path / "r.pdf")


@pytest.mark.parametrize("include_text", [True, False])
def test_a_secret_leaves_with_the_text(multiclass, include_text):
    texts, labels = noisy()
    texts = [f"{SECRET}{i} {text}" for i, text in enumerate(texts)]
    report = multiclass.report(
        texts, labels, training=(texts, labels), newer=texts[:200], include_text=include_text
    )
    frames = "".join(frame.to_csv() for frame in report.tables.values())
    for output in (report.to_html(), report.to_json(), frames, report._repr_html_()):
        assert (SECRET in output) == include_text


def test_the_explorer_holds_mistakes_first_and_cuts_long_documents(multiclass):
    texts, labels = noisy(100)
    texts, labels = texts + AWKWARD, labels + ["billing"] * len(AWKWARD)
    report = multiclass.report(texts, labels)
    wrong = np.flatnonzero(multiclass.predict(texts) != np.array(labels))
    mistakes = held(report)[: report.explorer.mistakes]
    assert sorted(record["document"] for record in mistakes) == wrong.tolist()
    confidences = [record["confidence"] for record in mistakes]
    assert confidences == sorted(confidences, reverse=True)
    (longest,) = (record for record in held(report) if record["document"] == len(texts) - 1)
    assert "".join(piece[0] for piece in longest["pieces"]).startswith(texts[-1][:100_000])
    assert {p[1] for p in longest["pieces"] if p[1:]} >= set(range(1, len(longest["reasons"]) + 1))
    assert "first 100,000" in longest["notes"][-1]


def test_the_page_stays_small_when_documents_are_many_and_long(multiclass):
    texts, labels = reviews(1200, 4)
    report = multiclass.report([f"{text} " * 60 for text in texts], labels[:600] + labels[:599:-1])
    assert 0 < len(report.explorer.records) < 1000
    assert len(report.to_html().encode()) < MOST_BYTES


def test_every_head_gets_a_report_even_on_one_document(classifier):
    report = classifier.report(["really wonderful food"], ["positive"])
    assert [record["predictions"] for record in held(report)] == [["positive"]]
    assert "<b>100.0%</b>" in report.to_html()


def test_a_multilabel_report_lists_each_documents_labels(multilabel):
    texts, labels = tagged(120, seed=2)
    report = multilabel.report(texts, labels)
    assert {r["document"]: r["labels"] for r in held(report)} == dict(enumerate(labels))
    assert "3 labels" in report.to_html()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"slices": {"state": ["a"]}}, r"slices\['state'\] has length 1"),
        ({"slices": ["a", "b"]}, "dict or a DataFrame"),
        ({"training": ["a", "b", "c"]}, "must be a pair"),
        ({"training": (["a"], ["other"])}, "In training: .*'other'"),
        ({"newer": []}, "newer is empty"),
        ({"target_accuracy": 95}, "as in 0.95"),
    ],
)
def test_bad_arguments_are_named(binary, arguments, message):
    with pytest.raises(GlassgramError, match=message):
        binary.report(*reviews(2), **arguments)


def test_tables_format_figures_and_join_intervals():
    frame = pd.DataFrame({"n": [1200, 3], "low": [0.5, np.nan], "high": [0.75, np.nan]})
    columns = lay_out(ReportTable("e", "E", frame)).columns
    assert [column.cells for column in columns] == [["1,200", "3"], ["50.0–75.0%", ""]]


def test_a_class_that_is_never_found_comes_first_and_every_finding_has_evidence(multiclass):
    texts, labels = noisy()
    labels = ["billing" if label == "delivery" else label for label in labels]
    labels[:40:4] = ["delivery"] * 10
    report = multiclass.report(
        texts, labels, training=reviews(600, 4), newer=[f"qqq {t}" for t in texts[::4]]
    )
    first = report.findings.query("section == 'performance'").iloc[0]
    assert first.severity == "high"
    assert "finds no document of “delivery” (0 of 10 found)" in first.sentence
    assert len(report.findings) >= 4
    for finding in report.findings.itertuples():
        assert f'id="table-{finding.table}"' in report.to_html()
        assert len(finding.examples) >= 3
        assert all(any(kind for _, kind in example["pieces"]) for example in finding.examples)


def test_an_unseen_label_among_several_is_a_finding(multilabel):
    texts, labels = tagged(60, seed=2)
    texts = [f"{text} {i}" for i, text in enumerate(texts)]
    labels[7] = ["billing", "fraud"]
    report = multilabel.report(texts, labels)
    assert report.tables["unseen_labels"].to_numpy().tolist() == [["fraud", 1]]
    assert "fraud" not in multilabel.report(texts, labels, include_text=False).to_html()
    with pytest.raises(GlassgramError, match="'fraud'"):
        multilabel.report(texts, [["fraud"]] * 60)
