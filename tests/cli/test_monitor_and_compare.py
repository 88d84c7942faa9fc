import json
from pathlib import Path

import pandas as pd


def test_monitor_sets_the_exit_status_only_when_asked(run, table, model_file):
    table[:200].to_csv("old.csv", index=False)
    table[200:][["text"]].to_csv("same.csv", index=False)
    added = [f"my top up failed {i} times" for i in range(40)]
    pd.DataFrame({"text": [*table.text[200:], *added]}).to_csv("new.csv", index=False)
    options = "--reference", "old.csv"
    assert run("monitor", model_file, "same.csv", *options, "--exit-code").code == 0
    assert run("monitor", model_file, "new.csv", *options, "--out", "r.html").code == 0
    outcome = run("monitor", model_file, "new.csv", *options, "--exit-code", "--out", "r.json")
    assert (outcome.code, "top up" in outcome.out) == (3, True)
    assert json.loads(Path("r.json").read_text())["tables"]["drift_topics"][0]["newer"] == 40
    assert ".html or .json" in run("monitor", model_file, "new.csv", *options, "--out", "r.pdf").err


def test_compare_takes_other_classes_and_numbers_rows_as_the_file(run, table, model_file, binary):
    binary.save("old")
    table.loc[:4, "label"] = None
    table.to_csv("d.csv", index=False)
    outcome = run("compare", "old", model_file, "d.csv", "--out", "r.json")
    assert "Ahead of the old model" in outcome.out
    for row in json.loads(Path("r.json").read_text())["tables"]["changed_documents"]:
        assert (row["text"], row["label"]) == tuple(table.loc[row["row"], ["text", "label"]])
    table[["text"]].to_csv("plain.csv", index=False)
    assert "Predictions changed" in run("compare", model_file, "old", "plain.csv").out
