import pandas as pd
from corpora import reviews

from glassgram import load
from glassgram.training import distillation


def test_suggest_writes_the_rows_with_a_column_to_fill_in(run, table, model_file, multiclass):
    table.drop(columns="label").to_csv("pool.csv", index=False)
    assert run("suggest", model_file, "pool.csv", "--n", 7, "--out", "next.csv").code == 0
    chosen = pd.read_csv("next.csv")
    assert list(chosen) == ["row", "id", "text", "label"]
    assert chosen["row"].tolist() == multiclass.suggest(table["text"], 7).tolist()
    assert chosen["text"].tolist() == table["text"][chosen["row"]].tolist()
    assert chosen["label"].isna().all()


def test_train_learns_from_unlabelled_texts_but_not_the_report_s(run, table, monkeypatch):
    class Lengths:
        def encode(self, texts, **_):
            return [[len(text), 20.0] for text in texts]

    asked = []
    monkeypatch.setattr(
        distillation, "load_sentence_encoder", lambda n: asked.append(n) or Lengths()
    )
    table.to_csv("data.csv", index=False)
    pd.DataFrame({"text": [*table["text"], *reviews(50, 4, seed=8)[0]]}).to_csv("more.csv")
    options = ["--unlabelled", "more.csv", "--teacher", "a/b", "--epochs", 1, "--no-counts"]
    outcome = run("train", "data.csv", "--out", "m", "--report", "r.html", *options)
    assert (outcome.code, asked) == (0, ["a/b"])
    assert "texts that the teacher labelled" in outcome.out
    assert "trained on" not in outcome.err
    assert load("m").model_.counts is None
    assert "--unlabelled" in run("train", "data.csv", "--out", "m", "--teacher", "a/b").err
