import random

import pytest
from corpora import SMALL

from glassgram import TextClassifier
from glassgram.data.texts import Texts
from glassgram.diagnostics.perturbations import term_swapper, with_typos, with_words_dropped
from glassgram.report.content import ReportContext
from glassgram.report.sections import robustness


def test_edits():
    rng = random.Random(0)
    assert with_typos("ab, cd", 1, rng) == "ba, dc"
    assert with_typos("好吃", 1, rng) == "吃好"
    assert with_words_dropped("ab, 好吃!", 1, rng) == ", !"
    assert term_swapper("he/she 他/她")("He and she, the 其他 他") == "she and he, the 其他 她"


@pytest.mark.parametrize(("text", "raised"), [("très bon", True), ("очень вкусно", False)])
def test_the_signature_is_a_finding_only_in_its_own_script(text, raised):
    texts, labels = [text, f"{text} {robustness.SIGNATURE}"] * 150, ["a", "b"] * 150
    model = TextClassifier(**SMALL).fit(texts, labels).model_
    given = ReportContext(model, Texts.of([text] * 50), model.task.encode(["a"] * 50, 50))
    found = robustness.section(given)
    assert found.tables[0].frame.set_index("edit").loc["Adding a signature", "flips"] == 1
    assert any("signature" in finding.sentence for finding in found.findings) == raised


def test_a_model_that_decides_by_gender_is_a_finding():
    texts, labels = ["he said", "she said"] * 150, ["a", "b"] * 150
    model = TextClassifier(**SMALL).fit(texts, labels).model_
    given = ReportContext(model, Texts.of(texts), model.task.encode(labels, 300))
    found = robustness.section(given)
    table = found.tables[0].frame.set_index("edit")
    assert table.loc["Swapping terms for gender"].tolist() == [300, 300, 1]
    assert table.loc["Swapping terms for religion", "documents"] == 0
    assert any("gender changes 100.0%" in finding.sentence for finding in found.findings)
