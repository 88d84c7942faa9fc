import json
import re
import shlex
from html import unescape
from pathlib import Path

import pytest

from glassgram import load


def test_the_recorded_command_makes_the_same_report(run, table, model_file):
    table.assign(**{"sales area": ["north", "south"] * 200}).to_csv("test.csv", index=False)
    table[["text"]].to_csv("newer.csv", index=False)
    outcome = run(
        "report", model_file, "test.csv", "--out", "r.html", "--json", "r.json", "--no-text",
        "--train", "test.csv", "--newer", "newer.csv", "--slice", "sales area",
        "--target-accuracy", 0.9,
    )  # fmt: skip
    figures = json.loads(Path("r.json").read_text())
    assert figures["findings"][0]["sentence"] in outcome.out
    areas = [row for row in figures["tables"]["slices"] if row["slice"] == "sales area"]
    assert {row["value"]: row["documents"] for row in areas} == {"north": 200, "south": 200}
    assert figures["sections"]["drift"]["skipped"] == []
    page = Path("r.html").read_text("utf-8")
    assert 'id="explorer"' not in page
    Path("r.html").unlink()
    assert run(*shlex.split(figures["command"])[1:]).code == 0
    assert Path("r.html").read_text("utf-8") == page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "r.pdf"], "--out must end in .html"),
        (["--out", "r.html", "--json", "no/r.json"], "create the folder"),
        (["--out", "r.html", "--slice", "state"], "no column 'state'"),
        (["--out", "r.html", "--target-accuracy", "95"], "--target-accuracy must be a share"),
    ],
)
def test_bad_options_write_nothing(run, table, model_file, options, message):
    table.to_csv("test.csv", index=False)
    outcome = run("report", model_file, "test.csv", *options)
    assert (outcome.code, message in outcome.err) == (1, True)
    assert [path.name for path in Path().iterdir()] == ["test.csv"]


def test_train_reports_on_rows_that_the_model_never_saw(run, table):
    table["text"] += [f" #{i}" for i in range(400)]
    table.to_csv("all.csv", index=False)
    outcome = run("train", "all.csv", "--out", "m.glassgram", "--report", "r.html")
    assert "Set aside 80 documents" in outcome.out
    page = Path("r.html").read_text("utf-8")
    records = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    texts = ["".join(piece[0] for piece in record["pieces"]) for record in records]
    assert len(set(texts)) == 80
    table[~table["text"].isin(texts)].to_csv("rest.csv", index=False)
    run("train", "rest.csv", "--out", "rest.glassgram")
    saved, twin = (load(f"{name}.glassgram").decision_function(texts) for name in ("m", "rest"))
    assert saved.tolist() == twin.tolist()
    assert "glassgram train all.csv --out m.glassgram --report r.html" in unescape(page)


@pytest.mark.parametrize(
    ("rows", "page", "message"), [(400, "no/r.html", "create the folder"), (60, "r.html", "60 in")]
)
def test_train_refuses_an_impossible_report_before_training(run, table, rows, page, message):
    table[:rows].to_csv("all.csv", index=False)
    assert message in run("train", "all.csv", "--out", "m.glassgram", "--report", page).err
    assert not Path("m.glassgram").exists()


@pytest.mark.parametrize("command", ["train", "report"])
def test_row_numbers_point_into_the_file(run, table, model_file, command, monkeypatch):
    monkeypatch.setattr("glassgram.files.table.BATCH_BYTES", 5_000)
    table["text"] += [f" #{i}" for i in range(400)]
    table.loc[::7, "label"] = table["label"][1]
    table.loc[::9, "label"], table.loc[2, "text"] = None, None
    table.to_csv("all.csv", index=False)
    if command == "train":
        run("train", "all.csv", "--out", "m.glassgram", "--report", "r.html")
    else:
        run("report", model_file, "all.csv", "--out", "r.html", "--json", "r.json")
        tables = json.loads(Path("r.json").read_text())["tables"]
        for row in tables["confident_mistakes"] + tables["likely_wrong_labels"]:
            assert row["text"] == table["text"][row["row"]]
        for row in tables["top_reasons"]:
            assert row["example"].strip("…") in table["text"][row["row"]]
    page = Path("r.html").read_text("utf-8")
    records = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    texts = ["".join(piece[0] for piece in record["pieces"]) for record in records]
    assert len(texts) > 60
    assert texts == [table["text"][record["document"]] for record in records]
    assert page.count("0 is the first row") >= 2


def test_a_label_that_the_model_has_not_seen_is_a_finding(run, table, model_file):
    table.loc[10:29, "label"] = "fraud"
    table.to_csv("test.csv", index=False)
    assert run("report", model_file, "test.csv", "--out", "r.html", "--json", "r.json").code == 0
    figures = json.loads(Path("r.json").read_text())
    finding, accuracy = figures["findings"][0], load(model_file).score(table.text, table.label)
    assert re.match(rf"20 of 400 .*“fraud”.*accuracy on all is {accuracy:.1%}", finding["sentence"])
    assert [example["row"] for example in finding["examples"]] == [10, 11, 12]
    assert (figures["documents"], figures["left_out"]) == (380, 0)
    assert figures["about"]["Data"].startswith("test.csv")
    table.assign(label=table.id).to_csv("test.csv", index=False)
    assert (
        "not one of the model's classes"
        in run("report", model_file, "test.csv", "--out", "r.html").err
    )


def test_train_ignores_words_and_patterns(run, table):
    table.to_csv("all.csv", index=False)
    run(
        "train", "all.csv", "--out", "m.glassgram", "--ignore", "late", "--ignore-pattern", "ref.nd"
    )
    scores = load("m.glassgram").decision_function(["my money", "late refund my money", "money"])
    assert scores[0].tolist() == scores[1].tolist() != scores[2].tolist()
