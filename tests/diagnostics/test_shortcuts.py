import random

import pytest
from corpora import AWKWARD, SMALL, reviews, tagged

from glassgram import TextClassifier
from glassgram.data.texts import Texts
from glassgram.report.content import ReportContext
from glassgram.report.sections import drift, robustness, shortcuts

MASK = "{{ref}}"


def context(classifier, texts, labels, **more):
    model = classifier.model_
    return ReportContext(model, Texts.of(texts), model.task.encode(labels, len(texts)), **more)


def marked(mark, classes, seed):
    """In the given classes, the mark replaces a third of the cues, so that it must be learned."""
    rng, (texts, labels) = random.Random(seed), reviews(600, 4, seed)
    for i, label in enumerate(labels):
        if rng.random() < 0.3 and label in classes:
            texts[i] = f"the soup {mark}"
    return texts, labels


def audit(mark, classes):
    classifier = TextClassifier(**SMALL).fit(*marked(mark, classes, 0))
    return classifier, shortcuts.section(context(classifier, *marked(mark, classes, 1)))


def test_a_mask_in_one_class_is_named_with_a_remedy_that_works():
    classifier, found = audit(MASK, ["billing"])
    (finding,) = found.findings
    assert f'clf.without(["{MASK}"])' in finding.sentence
    assert f"glassgram without MODEL --out FIXED '{MASK}'" in finding.sentence
    texts, labels = marked(MASK, ["billing"], 1)
    others = [text for text in texts if MASK not in text]
    flips = classifier.predict(others) != classifier.predict([f"{t} {MASK}" for t in others])
    row = found.tables[0].frame.iloc[0]
    assert (row["label"], row["label_share"], row["usual_share"]) == ("billing", 1, 0.25)
    assert row["documents"] == len(texts) - len(others)
    assert row["flips_appended"] == pytest.approx(flips.mean())
    assert not shortcuts.section(context(classifier.without([MASK]), texts, labels)).findings


def test_a_mask_spread_evenly_is_no_finding():
    assert not audit(MASK, ["negative", "positive", "billing", "delivery"])[1].findings


def test_honest_cues_are_listed_but_are_no_finding(multiclass):
    found = shortcuts.section(context(multiclass, *reviews(400, 4, seed=1)))
    assert not found.findings
    assert found.tables[0].frame["flips_appended"].max() > 0.2


def test_a_long_number_is_never_quoted():
    (finding,) = audit("<4417123>", ["billing"])[1].findings
    assert "“<00000>”" in finding.sentence


@pytest.mark.parametrize("part", [shortcuts, robustness, drift])
@pytest.mark.parametrize("texts", [AWKWARD, [""] * 12, ["soup"]], ids=["awkward", "empty", "one"])
def test_awkward_texts_give_no_finding_and_the_same_answer_twice(part, texts, binary, multilabel):
    for classifier, label in (binary, "positive"), (multilabel, ["billing"]):
        given = context(classifier, texts, [label] * len(texts), newer=Texts.of(texts))
        first, second = part.section(given), part.section(given)
        assert not first.findings
        assert first.tables or first.skipped
        for one, other in zip(first.tables, second.tables, strict=True):
            assert one.frame.equals(other.frame)


def test_multilabel_reasons_lean_to_their_own_label(multilabel):
    frame = shortcuts.section(context(multilabel, *tagged(400, 1))).tables[-1].frame
    assert set(frame["label"][frame["phrase"].str.contains("invoice|charged")]) == {"billing"}
