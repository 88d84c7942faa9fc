import random

import pytest
from corpora import SMALL

from glassgram import TextClassifier
from glassgram.diagnostics import edits, robustness
from glassgram.diagnostics.evidence import Evidence
from glassgram.text.texts import Texts
from glassgram.training.examples import examples_for


def test_edits():
    rng = random.Random(0)
    assert edits.with_typos("ab, cd", 1, rng) == "ba, dc"
    assert edits.with_typos("好吃", 1, rng) == "吃好"
    assert edits.with_words_dropped("ab, 好吃!", 1, rng) == ", !"
    assert edits.swapper("he/she 他/她")("He and she, the 其他 他") == "she and he, the 其他 她"


@pytest.mark.parametrize(("text", "raised"), [("très bon", True), ("очень вкусно", False)])
def test_the_signature_is_a_finding_only_in_its_own_script(text, raised):
    texts, labels = [text, f"{text} {robustness.SIGNATURE}"] * 150, ["a", "b"] * 150
    model = TextClassifier(**SMALL).fit(texts, labels).model_
    given = Evidence(model, Texts.of([text] * 50), examples_for(model.task, ["a"] * 50, 50))
    found = robustness.section(given)
    assert found.exhibits[0].frame.set_index("edit").loc["Adding a signature", "flips"] == 1
    assert any("signature" in finding.sentence for finding in found.findings) == raised


def test_a_model_that_decides_by_gender_is_a_finding():
    texts, labels = ["he said", "she said"] * 150, ["a", "b"] * 150
    model = TextClassifier(**SMALL).fit(texts, labels).model_
    given = Evidence(model, Texts.of(texts), examples_for(model.task, labels, 300))
    found = robustness.section(given)
    table = found.exhibits[0].frame.set_index("edit")
    assert table.loc["Swapping terms for gender"].tolist() == [300, 300, 1]
    assert table.loc["Swapping terms for religion", "documents"] == 0
    assert any("gender changes 100.0%" in finding.sentence for finding in found.findings)
