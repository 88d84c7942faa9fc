"""Several text columns: no feature crosses a cell, and every span names its own."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from corpora import AWKWARD, SMALL, as_written, reviews

from glassgram import GlassgramError, TextClassifier, load
from glassgram.cli.main import main
from glassgram.data.texts import Texts


def tickets(n, seed):
    """The cue is in the subject or in the body."""
    texts, labels = reviews(n, 3, seed)
    rows = [(text, "the café soup") if i % 2 else ("é", text) for i, text in enumerate(texts)]
    return pd.DataFrame(rows, columns=["subject", "body"]), labels


ODD = [*AWKWARD[:-1], "it was not", "good (", "really"]
TABLE = pd.DataFrame({"subject": ODD, "body": ODD[1:] + ODD[:1]}, dtype=object)


@pytest.fixture(scope="module", params=[(), (7,)])
def clf(request):
    return TextClassifier(**SMALL, counts=True, hidden=request.param).fit(*tickets(600, 0))


def test_it_learns_from_both_columns(clf):
    assert clf.score(*tickets(200, 1)) > 0.9


def test_activations_are_the_cells_own_maxima_and_sums(clf):
    a, b = (clf.model_.activations(Texts.of(TABLE[c]), 1) for c in TABLE)
    n, both = len(clf.model_.filter_widths), clf.transform(TABLE)
    np.testing.assert_array_equal(both[:, :n], np.maximum(a, b)[:, :n])
    np.testing.assert_allclose(both[:, n:], (a + b)[:, n:], atol=1e-5)


@pytest.mark.parametrize("method", ["phrases", "lrp", "shap", "sensitivity"])
def test_spans_lie_in_their_cells_and_add_up(clf, method):
    ex = clf.explain(TABLE, method=method)
    for table in ex.words, ex.phrases, ex.reasons(9), ex[2:][1].words.assign(document=3):
        assert [TABLE[r.field][r.document][r.start : r.end] for r in table.itertuples()] == list(
            table.text
        )
    assert set(ex.words.field) == {"subject", "body"}
    if method != "sensitivity":
        for table in ex.words, ex.phrases:
            sums = np.bincount(table.document, table.contribution, len(TABLE))
            np.testing.assert_allclose(sums + ex.baseline + ex.unplaced, ex.score, atol=1e-3)
        own = ex[-2]
        np.testing.assert_allclose(own.dimensions().sum(1), own.words.contribution, atol=1e-3)


def test_deletion_effects_are_what_if_without_the_word(clf):
    plain, row = as_written(clf), {"subject": "it was not", "body": "good , charged twice"}
    effects = plain.deletion_effects(pd.DataFrame([row]))
    edited = plain.what_if(row, effects)
    np.testing.assert_allclose(-edited.change[1:], effects.effect, atol=1e-4)
    assert edited.text[4] == {"subject": "it was not", "body": " , charged twice"}
    with pytest.raises(GlassgramError, match="does not contain"):
        plain.what_if(row, "not good")
    with pytest.raises(GlassgramError, match="column, start, end"):
        plain.what_if(row, (0, 2))


def test_flipping_words_name_their_cells(clf):
    table = tickets(10, 2)[0]
    for row in clf.flipping_words(table).query("flipped").itertuples():
        edited = clf.what_if(table.iloc[row.document], row.spans, together=True)
        assert edited.prediction.tolist() == [row.prediction, row.new_prediction]


def test_what_is_ignored_stays_within_a_cell(clf):
    table = pd.DataFrame({"subject": ["re not"], "body": ["good re soup"]})
    words = clf.without(["not good", r"re:(?s)^re\b.*\Z"]).explain(table).words
    assert words.text.tolist() == ["good", "re", "soup"]


def test_any_kind_of_table_gives_the_same_scores(clf, tmp_path):
    table = tickets(30, 3)[0].assign(subject=lambda t: t.subject.mask(t.index < 3, ""))
    expected = clf.decision_function(table)
    gaps = table.assign(id=1, subject=table.subject.mask(table.index < 3))[
        ["id", "body", "subject"]
    ]
    clf.save(tmp_path / "m")
    for given in gaps, pa.table(gaps), pl.from_pandas(gaps), table.to_numpy():
        np.testing.assert_array_equal(load(tmp_path / "m").decision_function(given), expected)
    assert len(clf.predict(table[:0])) == len(clf.explain(table[:0]).words) == 0
    assert pickle.loads(pickle.dumps(clf.explain(table)[5])).text == dict(table.iloc[5])


@pytest.mark.parametrize("given", [["a text"], TABLE[["body"]], TABLE.assign(body=1)])
def test_other_input_is_refused(clf, given):
    with pytest.raises(GlassgramError, match="'body'"):
        clf.predict(given)


def test_the_labels_are_refused_as_a_text_column():
    table, labels = tickets(30, 0)
    with pytest.raises(GlassgramError, match=r"'team'.*labels themselves"):
        TextClassifier(**SMALL).fit(table.assign(team=labels), labels)


def test_torch_gives_the_same_scores(clf):
    pytest.importorskip("torch")
    network = clf.to_torch()
    scores = network(*network.encode(TABLE)).detach()
    np.testing.assert_allclose(scores, clf.decision_function(TABLE), atol=1e-3)


def test_other_methods_take_the_table(clf):
    table, labels = tickets(200, 4)
    table["body"] += [f" {i}" for i in range(200)]
    report = clf.report(table, labels, training=tickets(600, 0), newer=table[:100])
    assert "subject: " in report.to_html()
    assert len(clf.suggest(table, 5)) == len(clf.draft_codes(table, n=5)) == 5
    assert clf.select_filters(20, table, labels).score(table, labels) > 0.7
    student = TextClassifier(**SMALL).fit(table[:30], labels[:30], unlabelled=table, teacher=clf)
    assert student.score(table, labels) > 0.8


def test_commands_name_the_column(tmp_path, capsys, monkeypatch):
    def run(words):
        with pytest.raises(SystemExit):
            main(words.split())
        return "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    table, labels = tickets(300, 0)
    table.assign(label=labels).to_csv("d.csv")
    run("train d.csv --text subject --text body --vectors none --dimension 20 --out m")
    run("predict m d.csv --reasons 1 --out o.csv")
    scored, reasons = pd.read_csv("o.csv"), load("m").explain(table).reasons(1, "for")
    assert scored.reason_1_field.tolist() == reasons.field.tolist()
    assert (scored.reason_1_field == ["body", "subject"] * 150).mean() > 0.9
    run("explain m d.csv --out o.jsonl")
    record = json.loads((tmp_path / "o.jsonl").read_text("utf-8").splitlines()[1])
    reason = record["reasons"][0]
    assert record["text"][reason["field"]][reason["start"] : reason["end"]] == reason["text"]
    assert re.search(r"\nsubject: .*\nbody: .*\n +\+[\d.]+  body: ", run("explain m d.csv"))
    assert "trained on 2 text columns" in run("predict m d.csv --text body")
