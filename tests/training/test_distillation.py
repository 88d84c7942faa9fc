import numpy as np
import pandas as pd
import pytest
from corpora import SMALL, reviews, tagged
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from glassgram import GlassgramError, TextClassifier


def test_soft_labels_are_learned_as_probabilities():
    texts, labels = reviews(1000)
    yes = np.where(np.array(labels) == "positive", 0.7, 0.1)
    fitted = TextClassifier(**SMALL).fit(texts, pd.DataFrame({"yes": yes, "no": 1 - yes}))
    assert fitted.classes_.tolist() == ["no", "yes"]
    assert np.abs(fitted.predict_proba(texts)[:, 1] - yes).mean() < 0.04


@pytest.mark.parametrize("classes", [2, 4])
def test_a_teacher_passes_on_what_few_labels_cannot(classes):
    teacher = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(C=100))
    teacher.fit(*reviews(1000, classes, seed=1))
    few, test = reviews(12, classes), reviews(300, classes, seed=3)
    alone = TextClassifier(**SMALL).fit(*few)
    taught = TextClassifier(**SMALL).fit(
        *few, unlabelled=reviews(800, classes, seed=2)[0], teacher=teacher
    )
    assert alone.score(*test) < 0.8
    assert taught.score(*test) > 0.95


def test_a_multi_label_teacher(multilabel):
    taught = TextClassifier(**SMALL).fit(
        *tagged(20), unlabelled=tagged(800, 2)[0], teacher=multilabel
    )
    assert taught.score(*tagged(200, 3)) > 0.85


def test_bad_teaching(multiclass):
    student, (texts, labels) = TextClassifier(**SMALL), reviews(20)
    with pytest.raises(GlassgramError, match="needs texts to label"):
        student.fit(texts, labels, teacher=multiclass)
    with pytest.raises(GlassgramError, match="20 × 2 probabilities"):
        student.fit(texts, labels, unlabelled=texts, teacher=multiclass)
    with pytest.raises(GlassgramError, match=r"Row 0 of labels .* add up to 1"):
        student.fit(texts, np.full((20, 2), 0.3))
