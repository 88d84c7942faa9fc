import io
import re
from pathlib import Path

import pandas as pd


def test_the_threshold_from_route_flags_exactly_the_uncovered_rows(run, table, model_file):
    table.loc[:39, "text"] = [f"our soup was {word} today" for word in ("cold", "there")] * 20
    table.to_csv("data.csv", index=False)
    found = re.search(
        r"([\d.]+)% of these.*--review-below (\S+)", run("route", model_file, "data.csv").out
    )
    outcome = run("predict", model_file, "data.csv", "--review-below", found[2])
    result = pd.read_csv(io.StringIO(outcome.out))
    passed = result[result["review"].isna()]
    assert f"{100 * len(passed) / len(result):.1f}" == found[1] != "100.0"
    assert (passed["prediction"] == passed["label"]).mean() >= 0.95
    assert "low confidence" in outcome.err


def test_predict_gives_codes_with_quotations(run, model_file, multilabel):
    Path("codes.csv").write_text("Phrase;Code\ncharged twice;007\narrived late;D1\n")
    Path("data.csv").write_text("text\nWe were CHARGED TWICE\nreally awful\n")
    result = pd.read_csv(
        io.StringIO(run("predict", model_file, "data.csv", "--codes", "codes.csv").out), dtype=str
    )
    assert result["code_1"].fillna("").tolist() == ["007", ""]
    assert re.search("CHARGED|TWICE", result["code_1_quotation"][0])
    assert float(result["unmapped_share"][0]) < 0.5 < float(result["unmapped_share"][1])
    multilabel.save("tagger")
    assert "billing: 007" in run("predict", "tagger", "data.csv", "--codes", "codes.csv").out


def test_a_drafted_list_goes_straight_to_predict_beside_reasons(run, table, model_file):
    table.to_csv("data.csv", index=False)
    drafted = run("codes", model_file, "data.csv", "--out", "codes.csv", "--n", "6")
    draft = pd.read_csv("codes.csv")
    assert list(draft) == ["phrase", "code", "class", "documents"]
    scored = run("predict", model_file, "data.csv", "--codes", "codes.csv", "--reasons", "2")
    result = pd.read_csv(io.StringIO(scored.out))
    assert set(result["code_1"].dropna()) == set(draft["code"])
    assert result["reason_1"].notna().all()
    assert "code_3" not in result
    assert f"gives a code to {result['code_1'].notna().mean():.1%}" in drafted.out
    missed = run("codes", model_file, "data.csv", "--codes", "codes.csv", "--out", "more.csv")
    assert "misses" in missed.out
    assert not set(pd.read_csv("more.csv")["code"]) & set(draft["code"])


def test_no_list_is_written_for_texts_without_reasons(run, model_file):
    Path("data.csv").write_text("id,text\n1,\n2, \n")
    outcome = run("codes", model_file, "data.csv", "--out", "codes.csv")
    assert (outcome.code, "has a reason" in outcome.err) == (1, True)
    assert not Path("codes.csv").exists()


def test_route_saves_a_policy_that_predict_applies(run, table, model_file):
    table.loc[:19, "label"] = "billing"
    table.to_csv("data.csv", index=False)
    Path("codes.csv").write_text("phrase,code\ncharged twice,B1\n")
    options = "--by-class", "--codes", "codes.csv", "--out", "ready"
    printed = run("route", model_file, "data.csv", *options).out
    result = pd.read_csv(io.StringIO(run("predict", "ready", "data.csv").out))
    assert f"{result['review'].isna().mean():.1%} of these rows" in printed
    for label, own in result.groupby("prediction"):
        assert re.search(rf"{label} +[\d.]+ +{len(own)} +{own['review'].isna().sum()} ", printed)
    assert set(result["code_1"].dropna()) == {"B1"}
    assert "low confidence" not in run("predict", "ready", "data.csv", "--review-below", 0).out
    assert "--out" in run("route", model_file, "data.csv", "--codes", "codes.csv").err
