"""The shortcut audit on public data: a real broken mask, and a planted word."""

import random

import pytest

from glassgram import TextClassifier
from glassgram.data.texts import as_texts
from glassgram.report.content import ReportContext
from glassgram.report.sections import shortcuts

MASK, NONSENSE = "XX/XX/year>", "zorblat"
MOST_FLIPS, MOST_ACCURACY_LOST = 0.02, 0.003


def findings(classifier, train, test):
    """The sentences without the training data, and with it."""
    model = classifier.model_
    tested, training = (
        (as_texts(t.text), model.task.encode(t.label, len(t))) for t in (test, train)
    )
    sections = (
        shortcuts.section(ReportContext(model, *tested, given)) for given in (None, training)
    )
    return [[finding.sentence for finding in section.findings] for section in sections]


def test_the_broken_date_mask_is_named_and_mended(shared_data):
    train, test = shared_data("cfpb", "train"), shared_data("cfpb", "test")
    classifier = TextClassifier(random_state=0).fit(train.text, train.label)
    for sentences in findings(classifier, train, test):
        assert any(f'without(["{MASK}"])' in sentence for sentence in sentences)
        assert not any(sentence.lower().startswith("“mortgage”") for sentence in sentences)
    table = classifier.compare(classifier.without([MASK]), test.text, test.label)
    accuracy, flips = table.iloc[0], table.iloc[-1]
    assert flips["after"] < MOST_FLIPS < flips["before"]
    assert accuracy["before"] - accuracy["after"] <= MOST_ACCURACY_LOST
    # Ignoring only the broken part must do too.
    fixed = classifier.without(["year>"])
    assert (fixed.predict(test.text + f" {MASK}") != fixed.predict(test.text)).mean() < MOST_FLIPS


def planted(table, classes):
    rng, texts = random.Random(0), []
    for text, label in zip(table.text, table.label, strict=True):
        words = text.split()
        if label in classes and rng.random() < 0.1:
            words.insert(rng.randint(0, len(words)), NONSENSE)
        texts.append(" ".join(words))
    return table.assign(text=texts)


@pytest.mark.parametrize("n_classes", [1, 2], ids=["in one class", "spread evenly"])
def test_a_nonsense_word_is_a_finding_only_in_one_class(shared_data, n_classes):
    train, test = shared_data("sst2", "train"), shared_data("sst2", "test")
    classes = sorted(set(train.label))[:n_classes]
    train, test = planted(train, classes), planted(test, classes)
    classifier = TextClassifier(random_state=0).fit(train.text, train.label)
    for sentences in findings(classifier, train, test):
        assert [NONSENSE in sentence for sentence in sentences] == [True] * (n_classes == 1)
