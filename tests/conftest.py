"""Fitted classifiers that the tests share. A test must not change them."""

from pathlib import Path

import pandas as pd
import pytest
from corpora import SMALL, reviews, tagged

from glassgram import TextClassifier

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def fitted(classes, hidden):
    return TextClassifier(**SMALL, hidden=hidden).fit(*reviews(600, classes))


@pytest.fixture(scope="session")
def binary():
    return fitted(2, ())


@pytest.fixture(scope="session")
def multiclass():
    return fitted(4, ())


@pytest.fixture(scope="session")
def deep_binary():
    return fitted(2, (14, 9))


@pytest.fixture(scope="session")
def deep_multiclass():
    return fitted(4, (14, 9))


@pytest.fixture(scope="session")
def deep_counting():
    return TextClassifier(**SMALL, hidden=(7, 5), counts=True).fit(*reviews(600, 3))


@pytest.fixture(scope="session")
def multilabel():
    return TextClassifier(**SMALL).fit(*tagged(600))


@pytest.fixture(scope="session", params=["binary", "multiclass", "deep_binary", "deep_multiclass"])
def classifier(request):
    """Each kind of head in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def shared_data():
    """Reads public data that may not be redistributed, and skips the test where it is absent."""

    def read(name, split):
        path = DATA / name / f"{split}.parquet"
        if not path.is_file():
            pytest.skip(f"the {name} data is not here")
        return pd.read_parquet(path)

    return read
