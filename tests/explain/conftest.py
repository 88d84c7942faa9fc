import pytest
from corpora import reviews


@pytest.fixture(scope="session")
def merged(deep_multiclass):
    classifier = deep_multiclass.merge_regions(*reviews(900, 4, seed=4), n_regions=3)
    assert classifier.model_.record["merged"]["regions"] > 1
    return classifier


@pytest.fixture(
    params=["binary", "multiclass", "deep_binary", "deep_multiclass", "deep_counting", "merged"]
)
def any_head(request):
    return request.getfixturevalue(request.param)
