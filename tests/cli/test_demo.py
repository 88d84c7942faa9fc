import re
from pathlib import Path

from glassgram import load


def test_the_demo_trains_explains_and_saves(run):
    outcome = run("demo", "--out", "here")
    assert float(re.search(r"unseen reviews: ([\d.]+)%", outcome.out)[1]) > 89
    before, after = re.findall(r"(?:units|merged) +(\d+)", outcome.out)
    assert int(after) <= 20 < int(before)
    assert load("here/model.glassgram").predict(["A dull, awful film."]).tolist() == ["negative"]
    accuracy = re.search(r"unseen reviews: ([\d.]+%)", outcome.out)[1]
    assert f"<b>{accuracy}</b>" in Path("here/report.html").read_text("utf-8")
    assert outcome.out.endswith("Saved here/report.html\n")
