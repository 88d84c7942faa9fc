import pickle
from dataclasses import replace

import numpy as np
import pytest
from corpora import AWKWARD, SMALL, reviews
from sklearn.metrics import adjusted_rand_score

from glassgram import GlassgramError, TextClassifier, load
from glassgram.data.examples import Examples
from glassgram.data.texts import as_texts
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.merged import MergedHead
from glassgram.model.storage import model_bytes, save_model
from glassgram.model.tasks import make_task
from glassgram.model.tasks.base import sigmoid
from glassgram.regions import clustering
from glassgram.regions.flattening import flatten
from glassgram.regions.merging import merge, merge_head
from glassgram.regions.unwrapping import unwrap
from glassgram.training.distillation import soften_labels

ROWS = 2_000
ROUNDING = 1e-9
EXPLANATION_ROUNDING = 1e-5
PROBABILITY_ERROR = 0.03
BINARY = make_task(np.arange(2))
NEW = reviews(200, 4, seed=9)[0] + AWKWARD[:-1]


def labelled(model, texts, labels):
    codes = model.task.codes(labels, len(texts))
    return as_texts(texts), Examples(codes, np.ones(len(codes)))


def rows(model, n=ROWS, seed=0):
    return labelled(model, *reviews(n, len(model.task.classes), seed))


@pytest.fixture(scope="module", params=[2, 4])
def network(request):
    return TextClassifier(**SMALL, hidden=(14, 9)).fit(*reviews(ROWS, request.param)).model_


@pytest.fixture(scope="module")
def merged(network):
    return merge(network, *rows(network), 3, 0, 1)


def planted(rng):
    """Two strong units make three groups along θ₀. Ten faint ones cut each into many regions."""
    groups = rng.integers(3, size=3_000)
    theta = rng.uniform(-1, 1, (len(groups), 6))
    theta[:, 0] = 10 * groups
    strong = np.array([[1.0, 2, 0, 0, 0, 0], [1, 0, 2, 0, 0, 0]])
    faint = rng.standard_normal((10, 6)) * [0, 1, 1, 1, 1, 1]
    hidden = Layer(np.vstack([strong, faint]), np.array([-5.0, -15] + [0] * 10))
    head = NetworkHead((hidden, Layer(np.array([[1, -3] + [0.01] * 10]), np.array([-3.0]))))
    scores = head.scores(theta)
    labels = (rng.random(len(groups)) < sigmoid(scores[:, 0])).astype(int)
    examples = Examples(labels, np.ones(len(groups)))
    return head, theta, soften_labels(BINARY, examples, scores), groups


@pytest.mark.parametrize("tree_regions", [2_000, 100])
@pytest.mark.parametrize("n_regions", [3, None])
def test_merging_recovers_planted_clusters(n_regions, tree_regions, monkeypatch):
    monkeypatch.setattr(clustering, "_TREE_REGIONS", tree_regions)
    rng = np.random.default_rng(0)
    network, theta, examples, groups = planted(rng)
    assert len(np.unique(network.patterns(theta), axis=0)) > 300
    head = merge_head(BINARY, network, theta, examples, np.arange(len(theta)), n_regions, rng)
    # The first group is all negative and the second all positive, so one model can serve both.
    expected = groups if n_regions else groups == 2
    assert adjusted_rand_score(expected, head.router.route(theta)) == 1
    errors = np.abs(sigmoid(head.scores(theta)) - sigmoid(network.scores(theta)))
    assert errors.mean() < PROBABILITY_ERROR


def test_the_record_compares_the_merged_model_with_the_network(network, merged):
    texts, examples = rows(network)
    before, after = (unwrap(model, texts, None, 1) for model in (network, merged))
    old, new = (network.task.top(regions.scores) for regions in (before, after))
    assert merged.record["merged"] == {
        "regions_before": len(before),
        "regions": len(after),
        "agreement": np.mean(old == new),
        "accuracy_before": np.mean(old == examples.labels),
        "accuracy": np.mean(new == examples.labels),
    }
    assert "held_out" in network.record.keys() - merged.record.keys()
    assert len(after) == 3
    assert after.counts.min() > clustering.SMALL_CLUSTER


def test_a_merged_model_explains_exactly(merged):
    classifier = TextClassifier.from_model(merged)
    explained, regions = classifier.explain(NEW), unwrap(merged, as_texts(NEW), None, 1)
    phrases = explained.phrases
    total = explained.baseline + np.bincount(phrases.document, phrases.contribution, len(NEW))
    top = merged.task.class_scores(regions.scores).max(axis=1)
    np.testing.assert_allclose(total, top, atol=EXPLANATION_ROUNDING)
    linear = np.einsum("dof,df->do", regions.weights[regions.assignment], classifier.transform(NEW))
    linear += regions.intercepts[regions.assignment]
    np.testing.assert_allclose(linear, regions.scores, atol=ROUNDING)


def test_scores_are_the_same_bits_alone_pickled_and_reloaded(merged, tmp_path):
    classifier = TextClassifier.from_model(merged)
    scores = classifier.decision_function(NEW)
    alone = np.concatenate([classifier.decision_function([text]) for text in NEW])
    np.testing.assert_array_equal(alone, scores)
    classifier.save(tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(classifier)), load(tmp_path / "model")):
        np.testing.assert_array_equal(copy.decision_function(NEW), scores)
        assert model_bytes(copy.model_) == model_bytes(merged)


def test_a_seed_gives_one_model_on_any_threads(network, merged):
    assert model_bytes(merge(network, *rows(network), 3, 0, 2)) == model_bytes(merged)


def test_an_unseen_pattern_goes_to_the_nearest_centre(merged):
    router, theta = merged.head.router, merged.activations(as_texts(NEW), 1)
    theta = np.vstack([theta, np.random.default_rng(0).permuted(theta, axis=1)])
    known = dict(zip(map(bytes, router.patterns), router.clusters, strict=True))
    patterns = list(map(bytes, router.network.patterns(theta)))
    closest = np.linalg.norm(theta[:, None] - router.centres, axis=2).argmin(axis=1)
    assert {pattern in known for pattern in patterns} == {True, False}
    assert router.route(theta).tolist() == list(map(known.get, patterns, closest))


DAMAGE = {
    "does not exist": lambda router: {"clusters": router.clusters + 1},
    "do not ascend": lambda router: {"patterns": router.patterns[::-1]},
    "merged.patterns is": lambda router: {"patterns": router.patterns[:, :1]},
    "merged.centres is": lambda router: {"centres": router.centres[:1]},
    "not finite": lambda router: {"centres": router.centres * np.nan},
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_file_with_an_impossible_router_is_refused(merged, cause, tmp_path):
    router = replace(merged.head.router, **DAMAGE[cause](merged.head.router))
    save_model(replace(merged, head=replace(merged.head, router=router)), tmp_path / "model")
    with pytest.raises(GlassgramError, match=cause):
        load(tmp_path / "model")


@pytest.mark.parametrize(("n", "n_regions"), [(600, 1), (20, 5), (1, None)])
def test_one_cluster_is_a_linear_head(network, n, n_regions):
    model = merge(network, *rows(network, n), n_regions, 0, 1)
    assert len(model.head.layers) == model.record["merged"]["regions"] == 1
    assert model.record["merged"]["agreement"] > 0.99


def test_a_flattened_model_is_a_small_network_that_decides_alike(merged):
    flat = flatten(merged, *rows(merged), 0, 1)
    sizes = [len(layer.biases) for layer in flat.head.layers]
    assert sizes == [3 * merged.task.n_outputs, merged.task.n_outputs]
    texts = rows(merged, seed=4)[0]
    old, new = (model.task.probabilities(model.scores(texts, 1)) for model in (merged, flat))
    assert np.abs(old - new).mean() < PROBABILITY_ERROR


def test_mistakes_name_the_fix(network, merged):
    assert isinstance(merged.head, MergedHead)
    with pytest.raises(GlassgramError, match="already merged"):
        merge(merged, *rows(network), None, 0, 1)
    with pytest.raises(GlassgramError, match="n_regions must be"):
        merge(network, *rows(network), 0, 0, 1)
    with pytest.raises(GlassgramError, match="no texts"):
        merge(network, *rows(network, 0), None, 0, 1)
    with pytest.raises(GlassgramError, match="Merge its regions first"):
        flatten(network, *rows(network), 0, 1)
