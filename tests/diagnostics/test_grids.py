import numpy as np
import pytest
from corpora import reviews

from glassgram.diagnostics.grids import phrase_grid
from glassgram.errors import GlassgramError

FLOAT64 = 1e-9


@pytest.fixture(params=["network", "merged"])
def case(request, classifier):
    texts, labels = reviews(300, len(classifier.classes_), seed=1)
    model = classifier.merge_regions(texts, labels) if request.param == "merged" else classifier
    return model, texts, np.array(labels), model.regions(texts, labels)


def test_rows_are_the_regions_likeliest_documents(case):
    model, texts, labels, regions = case
    members = regions.documents(regions.ids[0])
    for target, probabilities in zip(model.classes_, model.predict_proba(texts).T, strict=True):
        grid = phrase_grid(regions, regions.ids[0], target)
        expected = np.sort(probabilities[members])[::-1][:5]
        assert grid["probability"].to_numpy() == pytest.approx(expected, rel=FLOAT64)
        assert grid["probability"].tolist() == probabilities[grid["document"]].tolist()
        assert grid["label"].tolist() == labels[grid["document"]].tolist()


def test_cells_and_weights_add_up_to_the_explanation(case):
    model, texts, _, regions = case
    target = model.classes_[0]
    grid = phrase_grid(regions, regions.ids[0], target, n_documents=1, n_filters=1000)
    text = texts[grid["document"][0]]
    theta, totals = model.transform([text])[0], {}
    for name, weight in grid.attrs["weights"].items():
        phrase, activation = grid[name][0], float(theta[int(name.split()[1])])
        assert (phrase is None) == (activation == 0)
        if phrase:
            totals[phrase] = totals.get(phrase, 0) + weight * activation
    phrases = model.explain([text], target=target).phrases
    expected = phrases.groupby("text")["contribution"].sum()
    if not model.model_.n_counted:
        assert totals == pytest.approx(expected.to_dict(), abs=1e-4)
    weights = model.model_.task.direction(np.array([0]))[0] @ regions.weights[0]
    assert set(totals) <= set(expected.index)
    counted = weights[36:] @ theta[36:]
    assert sum(totals.values()) + counted == pytest.approx(expected.sum(), abs=1e-4)


@pytest.mark.parametrize("order", ["weight", "contribution"])
def test_columns_are_the_leading_filters(multiclass, order):
    texts = reviews(100, 4)[0]
    regions = multiclass.regions(texts)
    grid = phrase_grid(regions, regions.ids[0], "delivery", n_filters=4, order=order)
    merit = multiclass.model_.head.layers[0].weights[1]
    if order == "contribution":
        merit = merit * multiclass.transform(texts)[grid["document"]].mean(axis=0)
    assert list(grid)[3:] == [f"filter {j}" for j in np.argsort(-merit[:36])[:4]]
    assert grid["label"].isna().all()


@pytest.mark.parametrize(
    "change", [{"region": "nowhere"}, {"target": "spam"}, {"order": "size"}, {"n_documents": 0}]
)
def test_bad_input_is_named(binary, change):
    regions = binary.regions(["not bad"])
    with pytest.raises(GlassgramError, match=next(iter(change))):
        phrase_grid(regions, **{"region": regions.ids[0], "target": "positive"} | change)
