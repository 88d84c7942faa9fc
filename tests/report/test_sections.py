"""The report's sections on performance, reasons, mistakes, slices and faithfulness."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from corpora import AWKWARD, CUES, reviews, tagged
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support

from glassgram.data.intervals import wilson_interval
from glassgram.data.texts import Texts
from glassgram.diagnostics.reliability import calibration_error
from glassgram.diagnostics.significance import mcnemar_p_value
from glassgram.diagnostics.slices import group_values
from glassgram.report.content import ReportContext
from glassgram.report.sections import faithfulness, identity, learned, mistakes, performance, slices

ROUNDING = 1e-6
SUM_ERROR = 1e-4
PARTS = [m.section for m in (identity, performance, learned, mistakes, slices, faithfulness)]
PARTS.append(learned.appendix)


def context(classifier, texts, labels, training=None, **more):
    def pair(texts, labels):
        return Texts.of(texts), classifier.model_.task.encode(labels, len(texts))

    return ReportContext(
        classifier.model_, *pair(texts, labels), training and pair(*training), **more
    )


def frames(section):
    return {table.name: table.frame for table in section.tables}


def flipped(labels, rows):
    other = {"negative": "positive", "positive": "negative"}
    return [other[label] if i in rows else label for i, label in enumerate(labels)]


def check_contract(given):
    tables = [table for part in PARTS for table in part(given).tables]
    again = [table for part in PARTS for table in part(replace(given, threads=2)).tables]
    assert len({table.name for table in tables}) == len(tables)
    for table, other in zip(tables, again, strict=True):
        assert set(table.quotations) <= set(table.frame)
        pd.testing.assert_frame_equal(table.frame, other.frame)


@pytest.mark.parametrize("kind", ["binary", "deep_multiclass", "multilabel"])
@pytest.mark.parametrize("texts", [AWKWARD, ["", ""], ["soup"]], ids=["awkward", "empty", "one"])
def test_sections_are_repeatable_on_awkward_rows_of_one_class(request, kind, texts):
    labels = [["negative"] if kind == "multilabel" else "negative"] * len(texts)
    check_contract(context(request.getfixturevalue(kind), texts, labels, (texts, labels)))


def test_sections_take_merged_and_multilabel_models(deep_multiclass, multilabel):
    merged = deep_multiclass.merge_regions(*reviews(600, 4), n_regions=3)
    given = context(merged, *reviews(200, 4, seed=1), reviews(300, 4))
    check_contract(given)
    assert frames(learned.section(given))["regions"]["documents"].sum() == 200
    check_contract(context(multilabel, *tagged(200, seed=1), tagged(300)))


def test_hashes_are_of_the_file_and_of_texts_and_labels(binary, tmp_path):
    binary.save(tmp_path / "model")
    facts = frames(identity.section(context(binary, *reviews(4))))["model"]
    assert hashlib.sha256((tmp_path / "model").read_bytes()).hexdigest() in set(facts["value"])
    labels = ["negative", "positive"]
    cases = [(["ab", "c"], labels), (["a", "bc"], labels), (["ab", "c"], labels[::-1])]
    tables = [frames(identity.section(context(binary, *case)))["data"] for case in cases]
    assert len({table["sha256"][0] for table in tables}) == 3


def test_statistics_match_references():
    interval = binomtest(7, 20).proportion_ci(method="wilson")
    assert wilson_interval(7, 20) == pytest.approx([0.35, *interval], abs=ROUNDING)
    first = np.arange(12) < 10
    assert mcnemar_p_value(first, ~first) == pytest.approx(binomtest(2, 12).pvalue)
    error = calibration_error(np.array([0.9, 0.9, 0.6, 0.6]), np.array([1, 0, 1, 1]))
    assert error == pytest.approx(0.4)


def test_class_figures_match_scikit_learn(multiclass):
    texts, labels = reviews(300, 4, seed=1)
    labels[:60] = ["billing"] * 60
    tables = frames(performance.section(context(multiclass, texts, labels)))
    predicted = multiclass.predict(texts)
    expected = np.transpose(precision_recall_fscore_support(labels, predicted))
    found = tables["per_class"][["precision", "recall", "f1", "documents"]].to_numpy()
    assert found == pytest.approx(expected, abs=ROUNDING)
    assert tables["overall"]["value"][1] == pytest.approx(expected[:, 2].mean())
    counts = pd.crosstab(np.array(labels), predicted)
    assert tables["confusions"]["documents"].sum() == np.sum(predicted != labels)
    for row in tables["confusions"].itertuples():
        assert row.documents == counts.loc[row.label, row.prediction]


def test_reporting_on_the_training_rows_is_a_high_finding(binary):
    def grave(rows):
        section = performance.section(context(binary, *rows, reviews(600)))
        return [f.sentence for f in section.findings if f.severity == "high"]

    assert "training rows" in grave(reviews(600))[0]
    assert not grave(reviews(600, seed=1))
    assert "training data" in performance.section(context(binary, *reviews(20))).skipped[0]


def test_a_challenger_that_wins_is_shown(binary):
    def rows(seed):
        texts, labels = reviews(300, seed=seed)
        return texts, flipped(labels, range(300))

    section = performance.section(context(binary, *rows(1), rows(2)))
    ours, theirs = frames(section)["challenger"]["accuracy"]
    assert ours < 0.1
    assert theirs > 0.9
    assert any("TF-IDF" in finding.sentence for finding in section.findings)


def test_the_challenger_learns_several_labels(multilabel):
    section = performance.section(context(multilabel, *tagged(200, seed=1), tagged(600)))
    assert frames(section)["challenger"]["micro_f1"][1] > 0.95


def test_reasons_are_cues_and_rare_ones_are_quotations(binary):
    texts, labels = reviews(400, seed=1)
    table = frames(learned.section(context(binary, texts, labels)))["top_reasons"]
    assert table["documents"].min() >= 5
    for row in table.groupby("label").head(1).itertuples():
        assert set(row.phrase.split()) & set(" ".join(CUES[row.label]).split())
        assert row.phrase in texts[row.row].lower()
    (rare,) = learned.section(context(binary, texts[:4], labels[:4])).tables
    assert "phrase" in rare.quotations


def test_planted_wrong_labels_are_found(binary):
    texts, labels = reviews(400, seed=1)
    planted = range(100, 130)
    section = mistakes.section(context(binary, texts, flipped(labels, planted)))
    first, more = (set(frame["row"]) for frame in frames(section).values())
    assert not first & more
    suspects = first | more
    assert len(suspects & set(planted)) >= 20
    assert len(suspects - set(planted)) <= 2
    assert section.findings[0].severity == "medium"
    assert not mistakes.section(context(binary, texts, labels)).findings


def test_reasons_for_a_wrong_label_take_the_right_side(multilabel):
    section = mistakes.section(context(multilabel, ["the soup wrong invoice"], [[]]))
    row = frames(section)["confident_mistakes"].iloc[0]
    assert (row["label"], row["disputed"]) == ("(none)", "billing")
    assert "confidence" not in row
    assert "invoice" in row["for_prediction"]
    assert "invoice" not in row["for_label"]


def test_only_the_planted_slice_is_weak(binary):
    texts, labels = reviews(600, seed=1)
    columns = {
        "branch": np.array(["north"] * 100 + ["south"] * 496 + ["Ann's secret"] * 4),
        "noise": np.random.default_rng(0).random(600),
    }
    given = context(binary, texts, flipped(labels, range(50)), slices=columns)
    section = slices.section(given)
    table = frames(section)["slices"]
    assert table[table["weak"]]["value"].tolist() == ["north"]
    assert "Ann's secret" not in set(table["value"])
    assert (table.groupby("slice")["documents"].sum() == 600).all()
    assert [finding.severity for finding in section.findings] == ["high"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.array([*map(str, range(50)), "", None], object), {"0 to 9": 10, "(missing)": 2}),
        (np.array([1.0] * 6 + [np.nan]), {"1.0": 6, "(missing)": 1}),
        (np.datetime64("2024-01-01") + np.arange(25), {"2024-01-01 to 2024-01-05": 5}),
        (np.repeat([f"v{i}" for i in range(30)], 5), {"v0": 5, "(other)": 50}),
        (np.array([None, None]), {"(missing)": 2}),
    ],
)
def test_columns_are_grouped_by_kind(values, expected):
    groups = group_values(values, np.arange(len(values)))
    assert {name: len(groups[name]) for name in expected} == expected
    assert sorted(np.concatenate(list(groups.values()))) == list(range(len(values)))


def test_explanations_add_up_and_beat_random_deletion(classifier):
    section = faithfulness.section(context(classifier, *reviews(1600, len(classifier.classes_), 1)))
    tables = frames(section)
    assert tables["sum_error"]["largest_error"][0] < SUM_ERROR
    assert not section.findings
    curves = tables["deletion_curves"].query("experiment == 'correct'")
    accuracy = curves.groupby("method")["accuracy"].mean()
    assert accuracy["phrases"] < accuracy["random"]
    assert len(tables["document_map"]) == 1500
