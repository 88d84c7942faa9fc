import pytest
from corpora import unseen_reviews

from glassgram.errors import GlassgramError


def test_the_figures_are_those_of_the_two_classifiers(multiclass):
    texts, labels = unseen_reviews(200, 4)
    fixed = multiclass.without(["wrong invoice", "re:cour.er"])
    table = multiclass.compare(fixed, texts, labels).set_index("measure")
    before, longer = multiclass.predict(texts), [f"{text} wrong invoice" for text in texts]
    assert table.loc["accuracy"].tolist() == [c.score(texts, labels) for c in (multiclass, fixed)]
    assert table.loc["predictions changed", "after"] == (before != fixed.predict(texts)).mean() > 0
    assert table.iloc[3:].to_numpy().tolist() == [
        [(before != multiclass.predict(longer)).mean(), 0]
    ]


def test_without_labels_there_is_no_accuracy(multilabel):
    table = multilabel.compare(multilabel, unseen_reviews(20)[0])
    assert table.to_numpy().tolist() == [["predictions changed", 0, 0]]


def test_other_classes_and_no_texts_are_refused(binary, multiclass):
    with pytest.raises(GlassgramError, match="different classes"):
        binary.compare(multiclass, ["soup"])
    with pytest.raises(GlassgramError, match="no texts"):
        binary.compare(binary, [])
