"""Damaged model files give sound results or a clear refusal, and kernels stay in bounds."""

import json
import os
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from corpora import AWKWARD, reviews
from numpy.testing import assert_allclose

from glassgram import GlassgramError, limits, load
from glassgram.data.texts import Texts
from glassgram.explain.rules import METHODS
from glassgram.model.features.filters import FilterBank, Layout
from glassgram.model.storage import _digest, _serialise, load_model, model_bytes
from glassgram.text.tokeniser import tokenise

TEXTS = [*AWKWARD[:-1], *reviews(6, 4)[0]]
JUNK = [None, True, -1, 0, 3, 2**40, 1.5, "", "int8", [], [0], [2, 1], [2**40], ["a", "a"], {}]
FLOAT32 = 1e-4  # Relative to the sum of the terms' sizes.


@pytest.fixture(scope="module")
def models(binary, deep_multiclass, multilabel):
    merged = deep_multiclass.merge_regions(*reviews(300, 4), n_regions=3)
    # What importing a network changes: windows stay inside, and unknown tokens have a vector.
    base = binary.model_
    imported = replace(
        base,
        bank=replace(base.bank, layout=replace(base.bank.layout, hanging=False)),
        encoder=replace(base.encoder, unknown_row=2, max_tokens=5),
    )
    return [base, deep_multiclass.model_, multilabel.model_, merged.model_, imported]


def signed(description, tensors):
    tensors = {name: np.ascontiguousarray(array) for name, array in tensors.items()}
    description = description | {"sha256": _digest(description, tensors)}
    return safetensors.numpy.save(tensors, {"glassgram": json.dumps(description)})


def altered(model, rng):
    """A file with one thing changed, and a checksum that agrees."""
    description, tensors = _serialise(model)
    if rng.random() < 0.3:
        place = rng.choice([description, description, description["record"]])
        place[rng.choice(sorted(place))] = rng.choice(JUNK)
        return signed(description, tensors)
    name = rng.choice(sorted(tensors))
    array = tensors[name].copy()
    if rng.random() < 0.3:
        array = rng.choice([array[1:], array[None], array.T, array.astype("f2"), array[::-1]])
    else:
        floats = [np.nan, -np.inf, 3e38, 1e11, -1e11, 0]
        value = rng.choice(floats if array.dtype.kind == "f" else [0, 1, 200, array.flat[0]])
        array.flat[rng.choice([slice(None), 0, rng.randrange(array.size)])] = value
    return signed(description, tensors | {name: array})


def exercise(classifier, texts):
    probabilities = classifier.predict_proba(texts)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert np.isfinite(classifier.deletion_effects(texts).effect).all()
    for method in METHODS:
        explained = classifier.explain(texts, method=method)
        assert np.isfinite(explained.words.contribution).all()
        assert all(
            texts[r.document][r.start : r.end] == r.text for r in explained.reasons().itertuples()
        )
    explained = classifier.explain(texts)
    parts = explained.phrases
    total = np.bincount(parts.document, parts.contribution, len(texts)) + explained.unplaced
    size = 1 + np.bincount(parts.document, parts.contribution.abs(), len(texts))
    size = size + np.abs(explained.baseline)
    assert_allclose((explained.baseline + total - explained.score) / size, 0, atol=FLOAT32)


def test_a_cut_or_flipped_file_is_refused_or_unchanged(models, tmp_path):
    rng = random.Random(0)
    for model in models * 40:
        whole = model_bytes(model)
        at = rng.randrange(rng.choice([8, 2000, len(whole)]))
        flipped = whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :]
        (tmp_path / "model").write_bytes(rng.choice([whole[:at], flipped]))
        try:
            loaded = load_model(tmp_path / "model")
        except GlassgramError:
            continue
        assert model_bytes(loaded) == whole


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_altered_files_and_awkward_texts_keep_kernels_in_bounds(models, tmp_path):
    rng = random.Random(0)
    for i, model in enumerate(models):
        (tmp_path / f"{i}.whole").write_bytes(model_bytes(model))
    for i, model in enumerate(models * 40):
        (tmp_path / f"{i}.altered").write_bytes(altered(model, rng))
    # Numba's cache does not tell checked kernels from unchecked ones.
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    variables = os.environ | checked | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, __file__, str(tmp_path)]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert 20 < int(done.stdout) < 180


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("words.vectors", lambda a: a + 1, "row 0"),
        ("words.keys", lambda a: np.r_[a[:-1], a[:1]], "not distinct"),
        ("words.utf8", lambda a: a | 128, "decode"),
        ("filters.weights", lambda a: a * 1e30, "too large"),
    ],
)
def test_values_that_would_mislead_are_refused(binary, tmp_path, name, change, cause):
    description, tensors = _serialise(binary.model_)
    (tmp_path / "model").write_bytes(signed(description, tensors | {name: change(tensors[name])}))
    with pytest.raises(GlassgramError, match=cause):
        load(tmp_path / "model")


@pytest.mark.parametrize(
    "limit", ["WORDS", "DIMENSION", "CLASSES", "WIDTH", "FILTERS", "SLOTS", "HIDDEN_UNITS",
              "TABLE_ENTRIES", "VOCABULARY_BYTES"],
)  # fmt: skip
def test_limits_are_checked_before_the_tensors(deep_multiclass, tmp_path, monkeypatch, limit):
    content = model_bytes(deep_multiclass.model_)
    (tmp_path / "model").write_bytes(content[:-1] + b"\xff")  # Reading on would find this first.
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(GlassgramError, match=r"to 2, not|limit of 2\."):
        load(tmp_path / "model")


def test_a_huge_table_is_never_reserved():
    vectors, weights = np.zeros((70_000, 1), "f4"), np.zeros((65_536, 1), "f4")
    with pytest.raises(GlassgramError, match="69,999 words × 65,536 slots"):
        FilterBank(Layout((64,), (1024,)), vectors, weights, np.zeros(1024, "f4"))


def exercise_files(folder):
    """How many of the altered files load."""
    for seed in range(300):
        data = np.frombuffer(random.Random(seed).randbytes(seed % 12), np.uint8)
        tokenise(Texts(data, np.array([0, len(data) // 2, len(data)])))
    for file in folder.glob("*.whole"):
        exercise(load(file), [*TEXTS, AWKWARD[-1][:20_000]])
    loaded = 0
    for file in sorted(folder.glob("*.altered")):
        print(file, file=sys.stderr)
        try:
            exercise(load(file), TEXTS)
        except GlassgramError:
            continue
        loaded += 1
    return loaded


if __name__ == "__main__":
    print(exercise_files(Path(sys.argv[1])))
