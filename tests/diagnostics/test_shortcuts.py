import random

import pytest
from corpora import AWKWARD, FILLER, SMALL, reviews, tagged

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
            texts[i] = (
                f"{' '.join(rng.choices(FILLER, k=4))} {mark(rng) if callable(mark) else mark}"
            )
    return texts, labels


def audit(mark, classes):
    classifier = TextClassifier(**SMALL).fit(*marked(mark, classes, 0))
    return classifier, shortcuts.section(context(classifier, *marked(mark, classes, 1)))


def test_a_mask_in_one_class_is_named_with_a_remedy_that_works():
    classifier, found = audit(MASK, ["billing"])
    (finding,) = found.findings
    assert finding.fix[0] == MASK
    assert finding.commands[0].startswith(f'clf.without(["{MASK}"')
    assert finding.commands[1].startswith(f"glassgram without MODEL --out FIXED '{MASK}'")
    texts, labels = marked(MASK, ["billing"], 1)
    others = [text for text in texts if MASK not in text]
    flips = classifier.predict(others) != classifier.predict([f"{t} {MASK}" for t in others])
    row = found.tables[0].frame.iloc[0]
    assert (row["label"], row["label_share"], row["usual_share"]) == ("billing", 1, 0.25)
    assert row["documents"] == len(texts) - len(others)
    assert row["flips_appended"] == pytest.approx(flips.mean())
    assert (row["appended_to"], row["deleted_from"]) == (len(others), row["documents"])
    fixed = classifier.without(finding.fix)
    after = shortcuts.section(context(fixed, texts, labels))
    assert (after.findings, "None was found, by these checks" in after.summary) == ((), True)
    assert len(finding.examples) >= 3
    for example in finding.examples:
        text, appended = texts[example.row], "appended" in example.change
        assert (MASK, "added" if appended else "removed") in example.pieces
        changed = classifier.predict([f"{text} {MASK}"]) if appended else fixed.predict([text])
        assert example.before.startswith(classifier.predict([text])[0])
        assert example.after.startswith(changed[0])


@pytest.mark.parametrize(
    ("spell", "other"),
    [
        (lambda rng: f"{rng.randint(1, 3)}/10", "2 out of 5"),
        (lambda rng: f"{rng.randint(1, 28)}/0{rng.randint(1, 9)}/2019", "2020-02-03"),
        (lambda rng: f"TKT-{rng.randint(10**5, 10**6)}", "TKT-7654321"),
        (lambda rng: f"<row {rng.randint(1, 99)}>", "<br />"),
        (lambda rng: f"[id={rng.randint(1, 999)}]", "[id=4444]"),
        (
            lambda rng: ". Yours ever so truly, desk " + str(rng.randint(1, 99)),
            "yours ever so truly, desk 123",
        ),
    ],
)
def test_one_fix_takes_a_whole_family(spell, other):
    classifier, found = audit(spell, ["billing"])
    (finding,) = found.findings
    fixed, texts = classifier.without(finding.fix), reviews(50, 4, seed=2)[0]
    for spelling in spell(random.Random(5)).lstrip(". "), other:
        longer = [f"{text} {spelling}" for text in texts]
        assert fixed.decision_function(longer).tolist() == fixed.decision_function(texts).tolist()


def test_a_mask_spread_evenly_is_no_finding():
    assert not audit(MASK, ["negative", "positive", "billing", "delivery"])[1].findings


def test_honest_cues_are_listed_but_are_no_finding(multiclass):
    found = shortcuts.section(context(multiclass, *reviews(400, 4, seed=1)))
    assert not found.findings
    assert found.tables[0].frame["flips_appended"].max() > 0.2


def test_a_long_number_is_never_quoted():
    (finding,) = audit("<4417123>", ["billing"])[1].findings
    assert "00000" in finding.sentence
    assert "4417123" not in finding.sentence + "".join(finding.fix)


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


def test_shortcuts_past_the_first_few_share_a_finding(monkeypatch):
    for module in "diagnostics", "report.sections":
        monkeypatch.setattr(f"glassgram.{module}.shortcuts.IN_DEPTH", 1)
    marks = ["{{ref}}", "[[id]]", "a_b_c"]
    first, rest = audit(lambda rng: rng.choice(marks), ["billing"])[1].findings
    assert ({first.fix[0], *rest.fix}, "2 more" in rest.sentence) == (set(marks), True)


def test_an_honest_word_with_a_mark_on_it_is_no_finding():
    def quoted(seed):
        texts, labels = reviews(900, 4, seed)
        return [
            t.replace("wonderful", ">wonderful") if i % 5 == 0 else t for i, t in enumerate(texts)
        ], labels

    classifier = TextClassifier(**SMALL).fit(*quoted(0))
    assert not shortcuts.section(context(classifier, *quoted(1))).findings
