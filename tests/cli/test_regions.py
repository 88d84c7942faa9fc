import numpy as np
import pytest
from corpora import SMALL, reviews

from glassgram import TextClassifier, load


@pytest.fixture
def files(deep_multiclass, table, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    deep_multiclass.save(tmp_path / "network")
    table.to_csv(tmp_path / "data.csv", index=False)
    return "network", "data.csv"


def test_the_largest_regions_fit_eighty_columns(run, files, deep_multiclass, table):
    code, out, _ = run("regions", *files, "--top", 3)
    expected = deep_multiclass.regions(table.text, table.label).table
    assert code == 0
    assert f"{len(expected)} regions in 400 documents" in out
    assert max(map(len, out.splitlines())) <= 80
    rows = [line.split() for line in out.splitlines() if line.lstrip()[:7] in set(expected.region)]
    assert [row[:3] for row in rows] == expected.iloc[:3, :3].astype(str).to_numpy().tolist()
    assert rows[0][-1] == f"{expected.global_f1[0]:.3f}"


@pytest.mark.parametrize("step", ["merged", "flattened"])
def test_merging_saves_a_model_and_says_what_it_cost(run, files, table, step):
    extra = ["--flatten"] if step == "flattened" else []
    code, out, _ = run("regions", *files, "--merge", "--out", "small", "--n-regions", 3, *extra)
    small = load("small")
    assert (code, small.model_.record["merged"]["regions"]) == (0, 3)
    row = next(line.split() for line in out.splitlines() if line.split()[:1] == [step])
    assert row[2] == f"{small.score(table.text, table.label):.1%}"


def test_without_labels_there_are_only_counts(run, files, table):
    table[["text"]].to_csv("data.csv", index=False)
    code, out, err = run("regions", *files)
    assert (code, "400 documents" in out, "AUC" in out) == (0, True, False)
    assert "only counts" in err
    assert "--label" in run("regions", *files, "--merge", "--out", "small").err


@pytest.mark.parametrize("kind", [int, bool])
def test_labels_in_a_csv_match_classes_that_are_not_strings(run, table, kind):
    texts, labels = reviews(400)[0], (np.arange(400) % 2).astype(kind)
    classifier = TextClassifier(**SMALL).fit(texts, labels)
    classifier.save("model")
    table.assign(text=texts, label=labels).to_csv("data.csv")
    code, out, _ = run("regions", "model", "data.csv")
    assert code == 0
    assert out.split("r00")[1].split()[:3] == ["400", "0.500", "0.500"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--merge"], "--out MODEL"),
        (["--flatten"], "Add --merge"),
        (["--merge", "--out", "network"], "replace the input"),
        (["--label", "id"], "not one of the model's classes"),
    ],
)
def test_mistakes_name_the_fix(run, files, options, message):
    code, _, err = run("regions", *files, *options)
    assert code == 1
    assert message in err


def test_merging_keeps_the_models_class_weights(run, table):
    network = TextClassifier(**SMALL, hidden=(8,), class_weight={"billing": 9}).fit(
        table.text, table.label
    )
    network.save("network")
    table.to_csv("data.csv")
    run("regions", "network", "data.csv", "--merge", "--out", "small")
    expected = network.merge_regions(table.text, table.label).decision_function(table.text)
    assert load("small").decision_function(table.text).tolist() == expected.tolist()
