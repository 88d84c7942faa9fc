import sys

import numpy as np
import pytest
from corpora import CUES, SMALL, reviews, tagged

from glassgram import GlassgramError, TextClassifier
from glassgram.data.texts import as_texts
from glassgram.training.distillation import add_pseudo_labels
from glassgram.training.job import Job
from glassgram.training.settings import Settings

QUICK = SMALL | {"epochs": 12, "validation_fraction": 0}


class Thesaurus:
    """Stands for a sentence encoder: it knows which cues mean the same."""

    def __init__(self):
        self.seen = []

    def encode(self, texts, **_):
        self.seen += texts
        hits = [[any(c in t.lower() for c in cues) for cues in CUES.values()] for t in texts]
        return np.pad(np.array(hits, float), ((0, 0), (0, 1)), constant_values=0.1)


def test_the_teacher_passes_on_cues_that_no_labelled_text_has():
    few = [f"{cues[0]} {word}" for word in ("soup", "menu", "table") for cues in CUES.values()]
    labels, more, test = list(CUES) * 3, reviews(600, 4, seed=2)[0], reviews(300, 4, seed=3)
    alone = TextClassifier(**QUICK).fit(few, labels)
    taught = TextClassifier(**QUICK).fit(few, labels, unlabelled=[*more, ""], teacher=Thesaurus())
    assert alone.score(*test) < 0.7
    assert taught.score(*test) > 0.9
    assert taught.model_.record["documents"] == 612


def test_several_labels():
    taught = TextClassifier(**QUICK | {"epochs": 25})
    taught.fit(*tagged(30), unlabelled=tagged(600, 2)[0], teacher=Thesaurus())
    assert taught.score(*tagged(200, 3)) > 0.8


def test_a_run_s_teacher_knows_neither_its_held_out_labels_nor_ignored_words():
    texts, labels = reviews(40)
    settings, encoder = Settings.of(TextClassifier(ignore=["soup"]).get_params()), Thesaurus()
    job = Job.of(as_texts(texts), labels, None, settings)
    flipped = job.examples.labels.copy()
    flipped[job.folds[0]] ^= 1
    other = Job.of(job.texts, flipped, None, settings)
    first, second = (add_pseudo_labels(j, reviews(50, seed=1)[0], encoder) for j in (job, other))

    def largest_change(rows):  # In logarithms, since the teacher is all but sure of every text.
        before, after = (np.log(j.relabel(rows).probabilities[40:]) for j in (first, second))
        return np.abs(after - before).max()

    assert largest_change(first.training(job.folds[0])) == 0
    assert largest_change(np.arange(90)) > 1
    assert not any("soup" in text.lower() for text in encoder.seen)


def test_bad_teachers_are_named(monkeypatch, tmp_path):
    student, (texts, labels) = TextClassifier(**QUICK), reviews(20)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    for teacher, message in [
        (None, r'pip install "glassgram\[teacher\]"'),
        (tmp_path / "absent", "is no folder"),
        (3, "teacher must be"),
    ]:
        with pytest.raises(GlassgramError, match=message):
            student.fit(texts, labels, unlabelled=texts, teacher=teacher)


def test_the_default_teacher_knows_english(tmp_path):
    pytest.importorskip("sentence_transformers")
    frames = ["I saw a {}.", "The {} is here.", "Where is my {}?", "What a nice {}!"]
    animals, fruit = ["dog", "horse", "rabbit", "cow"], ["apple", "banana", "peach", "mango"]
    few, more = (
        [frame.format(word) for frame in frames for word in words]
        for words in (animals[:2] + fruit[:2], animals[2:] + fruit[2:])
    )
    student = TextClassifier(**QUICK | {"epochs": 200})
    student.fit(few, ["animal", "animal", "fruit", "fruit"] * 4, unlabelled=more)
    assert student.predict(["rabbit", "mango"]).tolist() == ["animal", "fruit"]
    with pytest.raises(GlassgramError, match="holds no sentence-transformers model"):
        student.fit(few, ["a", "b"] * 8, unlabelled=more, teacher=tmp_path)


def test_suggestions_are_uncertain_distinct_and_never_empty(multiclass, multilabel):
    mixed = [
        "charged twice, arrived late",
        "really awful true delight",
        "the soup",
        "our waiter said",
    ]
    texts = [*reviews(200, 4, seed=7)[0], "", *mixed, *[mixed[0]] * 20]
    chosen = multiclass.suggest(texts, n=4)
    assert len({texts[i] for i in chosen} - {""}) == 4
    margins = np.diff(np.sort(multiclass.predict_proba(texts))[:, -2:])[:, 0]
    assert (np.diff(margins[chosen]) >= 0).all()
    assert margins[chosen].max() < np.median(margins)
    assert sorted(multiclass.suggest(["", *mixed, mixed[0]], n=50)) == [1, 2, 3, 4]
    assert len(multiclass.suggest([""])) == 0
    assert len(set(multilabel.suggest(texts, n=5))) == 5
