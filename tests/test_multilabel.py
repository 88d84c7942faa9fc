import numpy as np
import pandas as pd
import polars as pl
import pytest
from corpora import AWKWARD, SMALL, tagged
from scipy.sparse import csr_array
from scipy.special import logit
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer

from glassgram import GlassgramError, TextClassifier, load
from glassgram.model.tasks import make_task

SUM_TOLERANCE = 1e-4
BOTH = "We were charged twice and the soup arrived late."


def test_each_label_is_decided_by_its_own_threshold(multilabel):
    texts, labels = tagged(200, seed=1)
    assert multilabel.classes_.tolist() == ["billing", "delivery", "negative"]
    assert multilabel.predict_labels([BOTH, "the soup and a menu"]) == [["billing", "delivery"], []]
    assert multilabel.score(texts, labels) > 0.9
    expected = multilabel.predict_proba(texts) >= multilabel.thresholds_
    assert np.array_equal(multilabel.predict(texts), expected)
    eager = multilabel.with_thresholds({"negative": 0})
    assert eager.predict_labels([BOTH]) == [["billing", "delivery", "negative"]]


@pytest.mark.parametrize(
    "form", [np.array, csr_array, np.ndarray.tolist, pd.DataFrame, pl.DataFrame]
)
def test_an_indicator_matrix_gives_the_same_model(multilabel, form):
    texts, labels = tagged(600)
    matrix = form(MultiLabelBinarizer().fit_transform(labels))
    fitted = TextClassifier(**SMALL).fit(texts, matrix)
    assert np.array_equal(fitted.predict_proba(texts), multilabel.predict_proba(texts))
    assert fitted.score(texts, matrix) == multilabel.score(texts, labels)


def test_a_tables_columns_name_the_labels_in_any_order():
    texts, labels = tagged(1_200)
    table = pd.DataFrame(
        {name: [name in row for row in labels] for name in ("delivery", "billing")}
    )
    fitted = TextClassifier(**SMALL).fit(texts, table)
    assert fitted.predict_proba(texts).shape == (1_200, 2)
    assert fitted.predict_labels(["it arrived late"]) == [["delivery"]]
    assert fitted.score(texts, table[["billing", "delivery"]]) > 0.9
    assert cross_val_score(fitted, texts, table, cv=2, scoring="f1_micro").min() > 0.8


@pytest.mark.parametrize("method", ["phrases", "lrp", "shap"])
def test_each_label_is_explained_exactly(multilabel, method):
    texts = [*AWKWARD[:-1], BOTH]
    for code, (label, cue) in enumerate(
        [("billing", "charged|twice"), ("delivery", "late|arrived")]
    ):
        ex = multilabel.explain(texts, target=label, method=method)
        total = (
            np.bincount(ex.words["document"], ex.words["contribution"]) + ex.baseline + ex.unplaced
        )
        np.testing.assert_allclose(
            total, multilabel.decision_function(texts)[:, code], atol=SUM_TOLERANCE
        )
        assert ex[-1].reasons(1, "for")["text"].str.contains(cue).item()


def test_regions_merging_and_reloading(tmp_path):
    texts, labels = tagged(2_000)
    network = TextClassifier(**SMALL, hidden=(24,)).fit(texts, labels)
    table = network.regions(texts, labels).table
    overall = np.average(table["local_accuracy"], weights=table["count"])
    assert overall == pytest.approx(network.score(texts, labels))
    assert table["local_accuracy"][0] > 0.9
    merged = network.merge_regions(texts, labels, n_regions=2)
    assert merged.score(texts, labels) > network.score(texts, labels) - 0.02
    assert merged.score(texts, labels) > 0.9
    merged.save(tmp_path / "model")
    again = load(tmp_path / "model")
    assert np.array_equal(again.thresholds_, network.thresholds_)
    assert np.array_equal(again.predict_proba(texts), merged.predict_proba(texts))


def test_thresholds_maximise_f1_when_probabilities_are_calibrated():
    rng = np.random.default_rng(0)
    probabilities = rng.random((20_000, 1)) ** 6
    truth = rng.random((20_000, 1)) < probabilities
    task = make_task(np.arange(1), np.full(1, 0.5))
    chosen = task.tune(logit(probabilities), task.weigh(truth, None)).thresholds
    best = max(f1_score(truth, probabilities >= cut) for cut in np.linspace(0.1, 0.9, 17))
    assert f1_score(truth, probabilities >= chosen) > best - 0.005
    assert chosen < 0.45


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([["a"], None, ["b"]], r"Row 1 of labels is None.*\[\] for none"),
        ([["a", "b"], ["b"], ["a", None]], "Row 2 of labels is missing"),
        ([[], [], []], "No row has a label"),
        (np.array([[0, 2], [1, 0], [0, 1]]), "not of 0s and 1s"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(GlassgramError, match=message):
        TextClassifier(**SMALL).fit(["x", "x", "x"], labels)
