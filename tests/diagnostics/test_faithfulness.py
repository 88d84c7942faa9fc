import numpy as np
import pytest
from corpora import AWKWARD, reviews

from glassgram.data.texts import as_texts
from glassgram.diagnostics import faithfulness
from glassgram.errors import GlassgramError

ROUNDING = 1e-6
UNKNOWN = "zzzz"  # Its vector is zero, so writing it over a word deletes that word.
TEXTS = as_texts(
    [
        text.replace(",", "").rstrip(".!?").replace("didn't", "we")
        for text in reviews(40, 2, seed=3)[0]
    ]
)


def rewritten(text, values, count, keep=False):
    words = text.split()
    assert len(words) == len(values)
    top = sorted(range(len(words)), key=lambda i: -values[i])[:count]
    return " ".join(word if (i in top) == keep else UNKNOWN for i, word in enumerate(words))


def test_faithfulness_equals_rewriting_the_texts(classifier):
    model = classifier.model_
    corpus = model.encoder.corpus(TEXTS, 1)
    relevance = np.random.default_rng(0).integers(-3, 3, len(corpus.rows))  # With many ties.
    targets, falls = np.arange(len(TEXTS)) % 2, []
    parts = np.split(relevance, corpus.offsets[1:-1])
    for text, values, target in zip(TEXTS, parts, targets, strict=True):
        for percent in (1, 5, 10, 20, 50):
            count = int(np.ceil(len(values) * percent / 100))
            versions = [text, *(rewritten(text, values, count, keep) for keep in (False, True))]
            whole, without, only = classifier.predict_proba(versions)[:, target]
            falls.append((whole - without, whole - only))
    result = faithfulness.faithfulness_of(model, corpus, relevance, targets, threads=2)
    assert tuple(result) == pytest.approx(np.mean(falls, axis=0), abs=ROUNDING)


def test_curves_equal_rewriting_the_texts(classifier):
    model, predicted = classifier.model_, classifier.predict(TEXTS)
    labels = np.where(np.arange(len(TEXTS)) % 3, predicted, classifier.classes_[0])
    codes = model.task.codes(labels, len(TEXTS))
    curves = faithfulness.deletion_curves(model, TEXTS, codes, ["lrp"], max_words=3, min_tokens=6)
    long, right = np.array([len(text.split()) >= 6 for text in TEXTS]), labels == predicted
    for name, chosen, targets, sign in [
        ("correct", long & right, labels, 1),
        ("wrong_true", long & ~right, labels, -1),
        ("wrong_predicted", long & ~right, predicted, 1),
    ]:
        hits = []
        for i in np.flatnonzero(chosen):
            words = classifier.explain([TEXTS[i]], method="lrp", target=targets[i]).word_columns
            versions = [rewritten(TEXTS[i], sign * words.values, k) for k in range(4)]
            hits.append(classifier.predict(versions) == labels[i])
        rows = curves[(curves["experiment"] == name) & (curves["method"] == "lrp")]
        assert rows["accuracy"].tolist() == pytest.approx(np.mean(hits, axis=0), abs=ROUNDING)
        assert set(rows["documents"]) == {chosen.sum()}


def test_an_experiment_without_documents_is_left_out(binary):
    codes = binary.model_.task.codes(binary.predict(TEXTS), len(TEXTS))
    curves = faithfulness.deletion_curves(binary.model_, TEXTS, codes, "lrp", min_tokens=1)
    assert set(curves["experiment"]) == {"correct"}
    assert curves["method"].unique().tolist() == ["lrp", "random"]


def test_methods_beat_the_seeded_control(multiclass):
    texts = as_texts([*TEXTS, *AWKWARD])
    table, again, other = (
        faithfulness.faithfulness(multiclass.model_, texts, seed=seed, threads=threads)
        for seed, threads in [(0, 1), (0, 2), (1, 1)]
    )
    assert table.equals(again)
    assert not table.equals(other)
    assert table["method"][table["comprehensiveness"].idxmin()] == "random"
    assert table["method"][table["sufficiency"].idxmax()] == "random"


def test_bad_input_is_named(binary):
    model, codes = binary.model_, np.zeros(len(TEXTS), int)
    with pytest.raises(GlassgramError, match="Lower min_tokens"):
        faithfulness.deletion_curves(model, TEXTS, codes)
    with pytest.raises(GlassgramError, match="methods must be one of"):
        faithfulness.faithfulness(model, TEXTS, ["lime"])
    with pytest.raises(GlassgramError, match="no texts"):
        faithfulness.faithfulness(model, as_texts([]))
    with pytest.raises(GlassgramError, match="one finite number for each"):
        faithfulness.accuracy_curve(model, model.encoder.corpus(TEXTS, 1), np.ones(3), codes)


def test_methods_must_be_names(binary):
    with pytest.raises(GlassgramError, match="Each of methods"):
        binary.faithfulness(["good"], methods=None)
