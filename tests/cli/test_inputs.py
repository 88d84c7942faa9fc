import io
import re
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from glassgram import load
from glassgram.cli.options import LabelledSource
from glassgram.errors import DataWarning


def scores(run, table, name, *options):
    outcome = run("train", name, "--out", "m", "--epochs", 3, *options)
    assert outcome.code == 0, outcome.err
    model = load("m")
    return model.classes_.tolist(), model.decision_function(table.text[:20]).tolist()


def test_numbers_as_labels_give_one_model_in_every_format(run, table):
    numbers = table.assign(label=pd.factorize(table.label)[0] * 5)
    numbers.to_csv("d.csv")
    numbers.to_excel("d.xlsx")
    numbers.astype({"label": str}).to_parquet("d.parquet")
    numbers.astype({"label": float}).to_json("d.jsonl", orient="records", lines=True)
    numbers.astype({"label": float}).to_csv("floats.csv")
    expected = scores(run, table, "d.csv")
    assert expected[0] == ["0", "10", "15", "5"]
    for name in ["d.xlsx", "d.parquet", "d.jsonl", "floats.csv"]:
        assert scores(run, table, name) == expected


@pytest.mark.parametrize("kind", ["Int64", "boolean"])
def test_parquet_labels_keep_their_type(run, table, kind):
    labels = pd.Series(pd.factorize(table.label)[0] % 2).astype(kind).mask(table.id == 3)
    table.assign(label=labels).to_parquet("d.parquet")
    assert run("train", "d.parquet", "--out", "m", "--report", "r.html").code == 0
    assert load("m").predict(["late"]).dtype.kind == kind[0].lower()
    run("predict", "m", "d.parquet", "--out", "out.parquet")
    scored = pd.read_parquet("out.parquet").drop(3)
    assert scored["prediction"].dtype.kind == kind[0].lower()
    assert (scored["prediction"] == scored["label"]).mean() > 0.8


def test_spellings_of_a_label_are_one_class(run, table):
    spellings = ["l'été", " l’été\xa0", unicodedata.normalize("NFD", "l'été"), "other"]
    table.assign(label=spellings * 100).to_csv("d.csv")
    assert scores(run, table, "d.csv")[0] == ["l'été", "other"]


def test_what_is_left_out_is_counted_aloud(run, table, monkeypatch):
    table.loc[:2, "label"], table.loc[5, "text"] = " ", None
    content = ("Tickets\n" + table.to_csv(index=False)).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    _, out, err = run("train", "-", "--out", "m")
    assert "396 documents in 4 classes" in out
    for words in ["3 rows without a label", "1 row without a text", "1 row above the header"]:
        assert words in err


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["Spam", "ham", "spam", "ham"] * 100, r"'Spam' \(d.*line 1\) and 'spam' \(d.*line 3\)"),
        (range(400), "Column 'Team'.*unique IDs"),
        ([[0, 1, 0], [1, 0, 1]] * 200, "line 1.*indicators"),
        ([[{"a": 1}]] * 400, "line 1.*not a label.*a path"),
        ([{"a": 0.7, "b": 0.3}] * 400, "line 1.*'0.7'.*0 or 1"),
        ([None] * 400, "No row.*'Team'"),
    ],
)
def test_labels_that_are_refused(run, table, labels, message):
    table.assign(Team=labels).to_json("d.jsonl", orient="records", lines=True)
    code, _, err = run("train", "d.jsonl", "--out", "m", "--label", "team")
    assert code == 1
    assert re.search(message, err)


def test_several_labels_in_a_cell_a_list_or_a_fasttext_line(run, table):
    lists = [[label, "long"] if len(text) % 2 else [label] for _, text, label in table.to_numpy()]
    table.assign(label=["; ".join(row) for row in lists]).to_csv("d.csv")
    table.assign(label=lists).to_parquet("d.parquet")
    marks = ["".join(f"__label__{label} " for label in row) for row in lists]
    Path("d.txt").write_text("\n".join(marks + table.text), encoding="utf-8")
    expected = scores(run, table, "d.csv", "--label-separator", ";")
    assert expected[0] == sorted({*table.label, "long"})
    assert scores(run, table, "d.parquet") == scores(run, table, "d.txt") == expected

    out = run("train", "d.csv", "--out", "m", "--label-separator", ";").out
    model = load("m").model_
    assert f"micro-F1: {model.record['held_out']['micro_f1']:.3f}" in out
    assert re.search(r"billing .*(twice|refund|invoice)", out)
    _, matrix = LabelledSource().read_encoded(Path("d.csv"), model)
    np.testing.assert_array_equal(matrix, [[c in row for c in expected[0]] for row in lists])


def test_further_columns_keep_step_with_the_labelled_rows(table, multiclass, tmp_path):
    table.assign(label=table.label.str.upper().mask(table.id == 1)).to_excel(tmp_path / "d.xlsx")
    with pytest.warns(DataWarning, match="1 row without a label"):
        rows = LabelledSource().read(tmp_path / "d.xlsx", multiclass.model_, others=["id"])
    kept = table.drop(1)
    assert rows.others == {"id": kept.id.tolist()}
    assert rows.labels == kept.label.tolist()
