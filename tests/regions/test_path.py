import numpy as np
import pandas as pd
import pytest
from corpora import SMALL, reviews

from glassgram import GlassgramError, TextClassifier, load
from glassgram.model.heads import Layer, NetworkHead
from glassgram.training.penalty import prune


def units(classifier):
    return sum(len(layer.biases) for layer in classifier.model_.head.layers[:-1])


def test_pruning_folds_a_switched_off_units_mean_into_the_bias():
    activations = np.random.default_rng(0).random((500, 2))
    hidden = Layer(np.array([[1.0, -1], [0, 0], [-1, 1], [0, 0]]), np.array([0.0, 2, 0, -1]))
    head = NetworkHead((hidden, Layer(np.array([[3.0, 5, 1e-6, 7]]), np.array([1.0]))))
    small = prune(head, activations)
    assert small.layers[-1].weights.tolist() == [[3.0]]
    np.testing.assert_allclose(small.scores(activations), head.scores(activations), atol=1e-5)


@pytest.mark.parametrize("side", ["input", "output", "both"])
def test_l1_removes_units_and_regions_and_keeps_the_accuracy(side):
    texts, labels = reviews(3_000)
    plain = TextClassifier(**SMALL, hidden=(60,)).fit(texts, labels)
    sparse = TextClassifier(**SMALL, hidden=(60,), head_l1=0.02, l1_on=side).fit(texts, labels)
    assert units(sparse) < 15
    assert len(sparse.regions(texts)) < 0.75 * len(plain.regions(texts))
    assert sparse.score(*reviews(200, seed=1)) > 0.95


def test_penalties_shrink_a_linear_head():
    def weights(**penalty):
        fitted = TextClassifier(**SMALL, **penalty, counts=False, validation_fraction=0).fit(
            *reviews(600)
        )
        return fitted.model_.head.layers[0].weights

    assert np.square(weights(head_l2=0.1)).sum() < np.square(weights()).sum() / 2
    assert (weights(head_l1=0.05) == 0).any()


@pytest.mark.parametrize(
    ("classes", "hidden", "most"), [(2, (20,), 4), (4, (14, 9), 5), (4, (9,), 1)]
)
def test_max_regions_holds_on_the_fits_documents(classes, hidden, most, tmp_path):
    texts, labels = reviews(3_000, classes)
    fitted = TextClassifier(**SMALL, hidden=hidden, max_regions=most).fit(texts, labels)
    path = fitted.l1_path_
    assert path["regions"][0] > most
    assert len(fitted.regions(texts).ids) == path["regions"][path["chosen"]].item() <= most
    assert fitted.score(*reviews(200, classes, seed=1)) > 0.95
    fitted.save(tmp_path / "model")
    assert load(tmp_path / "model").l1_path_.equals(path)


def test_the_path_is_public_and_leaves_the_estimator_unfitted():
    estimator = TextClassifier(**SMALL, hidden=(20,))
    path = estimator.l1_path(*reviews(600), [0.03, 0], test=reviews(100, seed=1))
    assert path["l1"].tolist() == [0, 0.03]
    assert path["regions"][1] < path["regions"][0]
    assert path["auc"].min() > 0.95
    assert not hasattr(estimator, "classes_")
    with pytest.raises(GlassgramError, match="hidden="):
        TextClassifier(**SMALL).l1_path(*reviews(100))


def test_max_regions_takes_soft_labels(binary):
    texts, labels = reviews(600)
    soft = pd.DataFrame(binary.predict_proba(texts), columns=binary.classes_)
    fitted = TextClassifier(**SMALL, hidden=(8,), max_regions=4).fit(texts, soft)
    assert fitted.l1_path_["auc"].max() > 0.95
    assert fitted.score(texts, labels) > 0.9


@pytest.mark.parametrize("bad", [{"penalties": 0.1}, {"penalties": []}, {"test": ([], [])}])
def test_a_path_refuses_arguments_that_it_cannot_use(bad):
    with pytest.raises(GlassgramError, match=f"^{next(iter(bad))}[ []"):
        TextClassifier(**SMALL, hidden=(8,)).l1_path(*reviews(100), **bad)
