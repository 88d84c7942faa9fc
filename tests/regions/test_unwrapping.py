import numpy as np
import pytest
from corpora import AWKWARD, SMALL, reviews
from scipy.special import softmax
from sklearn.metrics import f1_score, roc_auc_score

from glassgram import GlassgramError, TextClassifier
from glassgram.data.texts import as_texts
from glassgram.regions import unwrapping
from glassgram.regions.unwrapping import unwrap

ROUNDING = 1e-9


def unwrapped(classifier, n=300, noise=0.2):
    model, rng = classifier.model_, np.random.default_rng(0)
    texts, labels = reviews(n, len(classifier.classes_), seed=5)
    codes = model.task.codes(labels, n)
    codes = np.where(rng.random(n) < noise, rng.permutation(codes), codes)
    return unwrap(model, as_texts(texts), codes, 1)


def test_each_regions_linear_model_gives_the_networks_scores(classifier):
    texts = as_texts(reviews(300, 4, seed=5)[0] + AWKWARD)
    regions, theta = unwrap(classifier.model_, texts, None, 2), classifier.transform(texts)
    scores = classifier.model_.scores(texts, 1)
    np.testing.assert_array_equal(regions.scores, scores)
    assert (len(regions) > 1) == bool(classifier.hidden)
    assert list(regions.counts) == sorted(regions.counts, reverse=True)
    assert list(regions.table) == ["region", "count"]
    for i, region in enumerate(regions.ids):
        documents, (weights, intercepts) = regions.documents(region), regions.linear(region)
        assert len(documents) == regions.counts[i]
        np.testing.assert_array_equal(weights, regions.weights[i])
        np.testing.assert_array_equal(intercepts, regions.intercepts[i])
        linear = theta[documents] @ weights.T + intercepts
        np.testing.assert_allclose(linear, scores[documents], atol=ROUNDING)


def test_a_region_keeps_its_name_on_other_documents(deep_multiclass):
    regions = unwrapped(deep_multiclass)
    document = regions.documents(regions.ids[-1])[:1]
    assert unwrap(regions.model, regions.texts.take(document), None, 1).ids == regions.ids[-1:]
    with pytest.raises(GlassgramError, match="no region 'first'"):
        regions.documents("first")


def expected_metrics(scores, labels):
    if scores.shape[1] == 1:
        predicted = scores[:, 0] > 0
        auc, f1 = roc_auc_score(labels, scores[:, 0]), f1_score(labels, predicted)
    else:
        predicted, shares = scores.argmax(1), softmax(scores, axis=1)
        auc = np.mean([roc_auc_score(labels == c, shares[:, c]) for c in set(labels)])
        f1 = f1_score(labels, predicted, average="macro")
    return pytest.approx([auc, np.mean(predicted == labels), f1], abs=ROUNDING)


def test_the_table_agrees_with_scikit_learn(classifier):
    regions = unwrapped(classifier)
    theta, rows = classifier.transform(regions.texts), regions.table.dropna().head(5)
    assert len(rows)
    for i, row in rows.iterrows():
        own, scores = regions.documents(row.region), theta @ regions.weights[i].T
        scores += regions.intercepts[i]
        labels = regions.labels[own]
        local = [row.local_auc, row.local_accuracy, row.local_f1]
        assert local == expected_metrics(scores[own], labels)
        everywhere = [row.global_auc, row.global_accuracy, row.global_f1]
        assert everywhere == expected_metrics(scores, regions.labels)
        if len(classifier.classes_) == 2:
            assert [row.response_mean, row.response_std] == pytest.approx(
                [labels.mean(), labels.std()]
            )
        else:
            assert row.majority_class == classifier.classes_[np.bincount(labels).argmax()]
            assert row.majority_share == np.bincount(labels).max() / len(own)


def test_tied_scores_count_half(binary):
    regions = unwrap(binary.model_, as_texts(["not bad"] * 3), np.array([0, 1, 1]), 1)
    assert regions.table.local_auc.tolist() == [0.5]


@pytest.mark.parametrize("copies", [1, 3])
def test_one_class_or_one_document_gives_missing_cells(deep_binary, copies):
    texts = as_texts(["It was really awful."] * copies)
    row = unwrap(deep_binary.model_, texts, np.zeros(copies, int), 1).table.iloc[0]
    assert row[["local_auc", "global_auc", "local_f1"]].isna().all()
    assert (row["count"], row.local_accuracy, row.response_mean) == (copies, 1, 0)


def test_no_documents_give_no_regions(deep_binary):
    regions = unwrap(deep_binary.model_, as_texts([]), np.zeros(0, int), 1)
    assert (regions.ids, len(regions.table), len(regions.weights)) == ((), 0, 0)


def test_large_inputs_get_global_figures_for_the_largest_regions(monkeypatch):
    monkeypatch.setattr(unwrapping, "_GLOBAL_DOCUMENTS", 100)
    monkeypatch.setattr(unwrapping, "_GLOBAL_SCORES", 100 * 4 * 11)
    rows = unwrapped(TextClassifier(**SMALL, hidden=(60,)).fit(*reviews(600, 4))).table
    assert rows.global_accuracy.notna().tolist() == [True] * 11 + [False] * (len(rows) - 11)
    assert rows.local_accuracy.notna().all()
