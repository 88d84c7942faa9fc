import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from corpora import AWKWARD
from numpy.testing import assert_array_equal

from glassgram import GlassgramError, limits
from glassgram.data.texts import Texts, as_texts

TEXTS = ["not good", "", "nan", "really wonderful 😀", "很好吃", "not good", "café"]
CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "generator": lambda texts: (text for text in texts),
    "numpy": np.array,
    "numpy object": lambda texts: np.array(texts, object),
    "numpy strings": lambda texts: np.array(texts, np.dtypes.StringDType()),
    "numpy column": lambda texts: np.array(texts)[:, None],
    "pandas object": lambda texts: pd.Series(texts, range(len(texts), 0, -1), object),
    "pandas str": lambda texts: pd.Series(texts, dtype="str"),
    "pandas sliced": lambda texts: pd.Series(["x", *texts], dtype="string[pyarrow]")[1:],
    "pandas arrow": lambda texts: pd.Series(texts, dtype=pd.ArrowDtype(pa.string())),
    "pandas category": lambda texts: pd.Series(texts, dtype="category"),
    "pandas index": pd.Index,
    "pandas frame": lambda texts: pd.DataFrame({"text": texts}),
    "polars": pl.Series,
    "polars category": lambda texts: pl.Series(texts, dtype=pl.Categorical),
    "polars frame": lambda texts: pl.DataFrame({"text": texts}),
    "arrow": pa.array,
    "arrow sliced": lambda texts: pa.array(["x", *texts, "y"], pa.large_string())[1:-1],
    "arrow chunked": lambda texts: pa.chunked_array([texts[:2], [], texts[2:]], pa.string()),
    "arrow dictionary": lambda texts: pa.array(texts).dictionary_encode(),
    "arrow table": lambda texts: pa.table({"text": texts}),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_texts_and_scores(binary, container):
    if container == "numpy strings":
        pytest.importorskip("numpy", minversion="2")
    make = CONTAINERS[container]
    assert list(as_texts(make(TEXTS))) == TEXTS
    assert_array_equal(binary.decision_function(make(TEXTS)), binary.decision_function(TEXTS))


@pytest.mark.parametrize("container", [name for name in CONTAINERS if name != "numpy strings"])
def test_a_missing_text_is_named_and_never_becomes_a_word(container):
    with pytest.raises(GlassgramError, match=r"Row 2 of texts is missing.*fillna"):
        as_texts(CONTAINERS[container](["a", "b", None, "c"]))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("not good", r"single string.*\['not good'\]"),
        (b"not good", "single string"),
        (None, "must be a list or a column, not NoneType"),
        ({"a", "b"}, "not set"),
        ({"text": ["a"]}, "not dict"),
        (["a", float("nan")], "Row 1 of texts is missing"),
        (["a", pd.NA], "Row 1 of texts is missing"),
        (["a", 3], "Row 1 of texts is not a string but int"),
        ([b"a"], "Row 0 of texts is not a string but bytes"),
        ([["not", "good"]], "Row 0 .* list.*one string"),
        (pa.array([1, 2]), "Row 0 of texts is not a string but int"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), r"table of shape \(1, 2\).*one column"),
    ],
)
def test_bad_texts_are_refused(texts, message):
    with pytest.raises(GlassgramError, match=message):
        as_texts(texts)


def test_an_oversized_document_is_named(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10)
    assert len(as_texts(["x" * 10] * 3)) == 3
    with pytest.raises(GlassgramError, match="Row 1 of texts is 11 bytes long"):
        as_texts(["x", "x" * 11])


@pytest.mark.parametrize("size", [500, 2_000, 10**9])
def test_blocks_hold_every_document_once(size):
    texts = Texts.of(AWKWARD)
    assert [text for block in texts.blocks(size) for text in texts.part(block)] == AWKWARD
