"""The shortcut audit on public data: a real broken mask, and planted text."""

import random

import pytest

from glassgram import TextClassifier
from glassgram.data.texts import as_texts
from glassgram.report.content import ReportContext
from glassgram.report.sections import shortcuts

PIECES = ["XX/XX/year>", "year>", ">", "XX/XX/2019", "2019", "XX/XX/XXXX", "XX/XX", "XX"]
MOST_FLIPS, MOST_ACCURACY_LOST = 0.01, 0.01


def findings(classifier, train, test):
    """Without the training data, and with it."""
    model = classifier.model_
    tested, training = (
        (as_texts(t.text), model.task.encode(t.label, len(t))) for t in (test, train)
    )
    return [shortcuts.section(ReportContext(model, *tested, t)).findings for t in (None, training)]


def flips(classifier, texts, piece):
    return (classifier.predict(texts + f" {piece}") != classifier.predict(texts)).mean()


def test_one_fix_mends_every_piece_of_the_date_mask(shared_data):
    train, test = shared_data("cfpb", "train"), shared_data("cfpb", "test")
    classifier = TextClassifier(random_state=0).fit(train.text, train.label)
    assert flips(classifier, test.text, "year>") > 0.05
    for first, *others in findings(classifier, train, test):
        assert first.sentence.startswith("Dates such as “XX/XX/year>”")
        assert not any(other.sentence.lower().startswith("“mortgage”") for other in others)
        fixed = classifier.without(first.fix)
        assert [p for p in PIECES if flips(fixed, test.text, p) >= MOST_FLIPS] == []
        accuracy = classifier.compare(fixed, test.text, test.label).iloc[0]
        assert accuracy["before"] - accuracy["after"] <= MOST_ACCURACY_LOST


def planted(table, classes):
    rng, texts = random.Random(0), []
    for text, label in zip(table.text, table.label, strict=True):
        words, draw = text.split(), rng.random() if label in classes else 1
        if draw < 0.1:
            words.insert(rng.randint(0, len(words)), "zorblat")
        texts.append(" ".join(words) + (" see you soon" if 0.1 <= draw < 0.2 else ""))
    return table.assign(text=texts)


@pytest.mark.parametrize("n_classes", [1, 2], ids=["in one class", "spread evenly"])
def test_a_stray_word_and_a_sign_off_are_findings_only_in_one_class(shared_data, n_classes):
    train, test = shared_data("sst2", "train"), shared_data("sst2", "test")
    classes = sorted(set(train.label))[:n_classes]
    train, test = planted(train, classes), planted(test, classes)
    classifier = TextClassifier(random_state=0).fit(train.text, train.label)
    for found in findings(classifier, train, test):
        expected = {"zorblat", "see you soon"} if n_classes == 1 else set()
        assert {finding.fix[0] for finding in found} == expected
