from pathlib import Path

import pytest

from glassgram import load


def test_it_saves_the_fix_and_compares(run, model_file, table, multiclass):
    table.to_csv("data.csv", index=False)
    words = "invoice", "invoyce", "--pattern", "cour.er"
    code, out, err = run("without", model_file, *words, "--out", "fixed", "--data", "data.csv")
    fixed = load("fixed")
    assert code == 0
    assert list(fixed.ignore) == ["invoice", "invoyce", "re:cour.er"]
    row = next(line.split() for line in out.splitlines() if "accuracy" in line)
    assert row[1:] == [f"{c.score(table.text, table.label):.2%}" for c in (multiclass, fixed)]
    assert "'invoyce' is not in the model's vocabulary" in err
    assert "'invoice'" not in err


def test_data_may_lack_labels(run, model_file, table):
    table[["text"]].to_csv("data.csv", index=False)
    _, out, _ = run("without", model_file, "invoice", "--out", "fixed", "--data", "data.csv")
    assert "predictions changed" in out
    assert "accuracy" not in out


def test_it_never_replaces_its_input(run, model_file):
    saved = model_file.read_bytes()
    assert "would replace" in run("without", model_file, "soup", "--out", model_file).err
    assert model_file.read_bytes() == saved


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to ignore"),
        (["--pattern", "("], "not a regular expression"),
        (["soup", "--label", "x"], "Add --data"),
    ],
)
def test_mistakes_write_nothing(run, model_file, arguments, message):
    assert message in run("without", model_file, *arguments, "--out", "fixed").err
    assert not Path("fixed").exists()
