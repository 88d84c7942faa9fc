"""Bytes that are not UTF-8, and a vectors file past the limit."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassgram import GlassgramError, limits
from glassgram.data.texts import Texts, as_texts
from glassgram.text.pretrained import load_pretrained
from glassgram.text.tokeniser import tokenise

PIECES = st.sampled_from([b"a", b" ", b"'", b"\0", b"\x80", b"\xc3", b"\xed\xa0", b"\xf4", b"\xff"])
DOCUMENTS = st.lists(st.binary() | st.lists(PIECES).map(b"".join), min_size=1, max_size=4)
SEEDED = settings(derandomize=True, deadline=None, database=None)


def unchecked(documents):
    offsets = np.cumsum([0, *map(len, documents)])
    return Texts(np.frombuffer(b"".join(documents), np.uint8), offsets)


@SEEDED
@given(DOCUMENTS)
def test_tokens_of_any_bytes_stay_inside_their_document(documents):
    tokens = tokenise(unchecked(documents))
    for i, document in enumerate(documents):
        own = slice(*tokens.offsets[i : i + 2])
        edges = np.column_stack([tokens.starts[own], tokens.ends[own]]).ravel()
        assert (np.diff([0, *edges, len(document)]) >= 0).all()
        assert tokens.keys[own].tolist() == tokenise(unchecked([document])).keys.tolist()


@SEEDED
@given(DOCUMENTS)
def test_an_arrow_column_is_read_exactly_or_refused(documents):
    column = pa.array(documents, pa.binary()).view(pa.string())
    try:
        expected = [document.decode() for document in documents]
    except UnicodeDecodeError:
        with pytest.raises(GlassgramError, match="not valid Arrow text"):
            as_texts(column)
    else:
        assert list(as_texts(column)) == expected


def test_a_vectors_file_is_refused_at_the_first_word_too_many(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WORDS", 2)
    (tmp_path / "words.txt").write_text("a 1 2\nb 3 4\nc 5 6\nnever read\n")
    with pytest.raises(GlassgramError, match="more than 2 words"):
        load_pretrained(tmp_path / "words.txt")
