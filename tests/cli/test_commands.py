import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from glassgram import load


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_train_then_predict_with_remembered_columns(run, table, name):
    table = table.rename(columns={"text": "Complaint", "label": "Team"})
    (table.to_csv if name.endswith("csv") else table.to_parquet)(name, index=False)
    trained = run("train", name, "--out", "m", "--text", "complaint", "--label", "team")
    assert float(re.search(r"Held-out accuracy: ([\d.]+)%", trained.out)[1]) > 90
    assert re.search(r"billing .*(twice|refund|invoice)", trained.out)
    result = pd.read_csv(io.StringIO(run("predict", "m", name).out))
    assert list(result.columns) == [
        "id",
        "Complaint",
        "Team",
        "prediction",
        "probability",
        "review",
    ]
    assert result["prediction"].tolist() == load("m").predict(table["Complaint"]).tolist()
    np.testing.assert_allclose(
        result["probability"], load("m").predict_proba(table["Complaint"]).max(1)
    )


def test_few_rows_are_cross_validated(run, table):
    table[:60].to_csv("data.csv")
    out = run("train", "data.csv", "--out", "m", "--hidden", "8,4").out
    held_out = load("m").model_.record["held_out"]
    low, high = held_out["interval"]
    assert (
        f"{held_out['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}) on 60 documents" in out
    )
    assert re.search(rf"billing +15 +15 +{held_out['found'][0] / 15:.1%}", out)
    assert load("m").hidden == (8, 4)


def test_a_column_of_amounts_is_not_classes(run, table):
    table.assign(label=table.id % 150 / 4).to_csv("data.csv")
    assert re.search("Column 'label'.*continuous", run("train", "data.csv", "--out", "m").err)


@pytest.mark.parametrize(
    "command",
    ["route m d.csv", "report m d.csv --out r.html", "without m soup --out w --data d.csv"],
)
def test_training_rows_are_left_out_or_refused(run, table, command):
    table["text"] += [f" #{i}" for i in range(400)]
    table[:300].to_csv("d.csv")
    run("train", "d.csv", "--out", "m")
    refused = run(*command.split())
    assert (refused.code, "trained on 300 of these 300 rows" in refused.err) == (1, True)
    assert sorted(path.name for path in Path().iterdir()) == ["d.csv", "m"]
    table.to_csv("d.csv")
    mixed = run(*command.split())
    assert mixed.err.startswith("Left out 300 of these 400 rows, because the model was trained")
    table[300:].to_csv("d.csv")
    assert mixed.out == run(*command.split()).out


def test_predict_keeps_every_row_column_and_type(run, table, model_file, multiclass):
    table.loc[1, "text"] = None
    table["Prediction"] = 1.5
    table.to_parquet("data.parquet")
    outcome = run("predict", model_file, "data.parquet", "--out", "out.parquet", "--reasons", 2)
    result = pd.read_parquet("out.parquet")
    assert result[table.columns].equals(table)
    assert result["prediction_2"].isna().tolist() == table["text"].isna().tolist()
    assert "1 row without text" in outcome.err
    reasons = multiclass.explain([table["text"][0]]).reasons(2, "for")
    assert result["reason_1"][0] == reasons["text"][0]
    assert result["reason_1_contribution"][0] == reasons["contribution"][0]


def test_explain_to_each_medium(run, table, model_file, multiclass):
    table[:5].to_csv("data.csv")
    assert run("explain", model_file, "--say", "I was charged twice").out.startswith(
        "Row 0: predicted billing"
    )
    run("explain", model_file, "data.csv", "--out", "e.html")
    assert Path("e.html").read_text().count('class="glassgram"') == 5
    run("explain", model_file, "data.csv", "--out", "e.html", "--method", "lrp", "--method", "shap")
    assert Path("e.html").read_text().count("<code>lrp</code>") == 1 + 5
    run("explain", model_file, "data.csv", "--out", "e.jsonl", "--target", "billing")
    records = [json.loads(line) for line in Path("e.jsonl").read_text().splitlines()]
    expected = multiclass.explain(table["text"][:5], target="billing").score
    sums = [r["baseline"] + sum(p["contribution"] for p in r["phrases"]) for r in records]
    assert sums == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train data.csv --out m --text body", "no column 'body'.*'id', 'text', 'label'.*--text"),
        ("train data.csv --out m --label id", "unique IDs"),
        ("train data.csv --out data.csv", "replace the input"),
        ("train data.csv --out nowhere/m", "create the folder"),
        ("train data.csv --out m --widths two", "--widths takes numbers"),
        ("train absent.csv --out m", "no file absent.csv"),
        ("predict data.csv data.csv", "not a glassgram model"),
        ("explain data.csv", "--say"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(run, table, arguments, message):
    table.to_csv("data.csv", index=False)
    outcome = run(*arguments.split())
    assert outcome.code == 1
    assert re.search(message, outcome.err)
    assert [path.name for path in Path().iterdir()] == ["data.csv"]


def test_predict_imports_no_heavy_library(tmp_path, table, model_file):
    table.to_csv(tmp_path / "data.csv")
    command = ["-X", "importtime", "-m", "glassgram", "predict", model_file, tmp_path / "data.csv"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "numba" in imported
    assert not imported & {"sklearn", "matplotlib", "pandas", "pyarrow", "xlsxwriter"}
