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
