import re
from pathlib import Path

import numpy as np

from glassgram import load


def test_the_demo_trains_explains_and_saves(run):
    outcome = run("demo", "--out", "here")
    assert float(re.search(r"unseen reviews: ([\d.]+)%", outcome.out)[1]) > 89
    rows = re.findall(r"(?:units|merged) +(\d+) +([\d.]+)%", outcome.out)
    (before, accuracy_before), (after, accuracy_after) = np.array(rows, float)
    assert (before > 100, after <= 5) == (True, True)  # Merging could keep up to 20.
    assert accuracy_after >= accuracy_before - 0.5
    assert load("here/model.glassgram").predict(["A dull, awful film."]).tolist() == ["negative"]
    accuracy = re.search(r"unseen reviews: ([\d.]+%)", outcome.out)[1]
    assert f"<b>{accuracy}</b>" in Path("here/report.html").read_text("utf-8")
    assert outcome.out.endswith("Saved here/report.html\n")
    assert re.search(r"\[high\] Ratings such as “\d+/10”", outcome.out)
