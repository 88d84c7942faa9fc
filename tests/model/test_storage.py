import json
import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from corpora import SMALL, reviews

from glassgram import GlassgramError, TextClassifier, load
from glassgram.model import migrations
from glassgram.model.features.filters import Layout
from glassgram.model.metadata import Metadata
from glassgram.model.storage import model_bytes, save_model


@pytest.fixture
def path(binary, tmp_path):
    binary.save(tmp_path / "model.glassgram")
    return tmp_path / "model.glassgram"


def description_of(path):
    with safetensors.safe_open(path, "np") as file:
        return json.loads(file.metadata()["glassgram"])


def test_the_file_is_safetensors_and_says_how_it_was_made(path):
    description = description_of(path)
    assert (description["format"], description["tokeniser"]) == (3, 1)
    record = description["record"]
    assert (record["seed"], record["vectors"], record["documents"]) == (0, None, 600)
    assert record["parameters"].items() >= SMALL.items() - {("n_jobs", 1)}


def test_a_reloaded_model_saves_the_same_bytes(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    assert model_bytes(load(tmp_path / "model").model_) == (tmp_path / "model").read_bytes()


def test_parameters_survive_reloading(tmp_path):
    given = SMALL | {
        "n_jobs": -1,
        "hidden": (3,),
        "class_weight": {0: 2.0, 1: 1},
        "n_filters": np.int64(2),
    }
    classifier = TextClassifier(**given).fit(reviews(40)[0], [0, 1] * 20)
    classifier.save(tmp_path / "model")
    assert load(tmp_path / "model").get_params() == classifier.get_params()


DAMAGE = {
    "empty": lambda content: b"",
    "cut in the header": lambda content: content[:100],
    "cut at the end": lambda content: content[:-1],
    "a flipped bit": lambda content: content[:-900] + bytes([content[-900] ^ 1]) + content[-899:],
    "a changed label": lambda content: content.replace(b"positive", b"posative"),
    "a table": lambda content: b"text,label\nfine,1\n",
    "a pickle": lambda content: pickle.dumps({"weights": [1.0]}),
    "other tensors": lambda content: safetensors.numpy.save({"weights": np.zeros(3)}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_refused(path, damage):
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    with pytest.raises(GlassgramError, match=r"model\.glassgram is damaged.*train it again"):
        load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"layout": Layout((1, 2, 4), (12, 12, 12))}, r"filters.weights is \('F32"),
        ({"vectors": np.zeros((3, 20), np.float32)}, "typo_words must be"),
        ({"biases": np.full(36, np.nan, np.float32)}, "not finite"),
    ],
)
def test_arrays_that_do_not_fit_are_refused_despite_a_good_checksum(binary, path, change, cause):
    save_model(replace(binary.model_, bank=replace(binary.model_.bank, **change)), path)
    with pytest.raises(GlassgramError, match=cause):
        load(path)


@pytest.mark.parametrize("version", ["format", "tokeniser"])
def test_a_newer_file_asks_for_an_upgrade(path, version):
    metadata = {"glassgram": json.dumps(description_of(path) | {version: 99})}
    path.write_bytes(safetensors.numpy.save(safetensors.numpy.load(path.read_bytes()), metadata))
    with pytest.raises(GlassgramError, match=f"newer glassgram.*{version} 99.*Upgrade"):
        load(path)


def test_an_older_file_passes_through_each_migration_in_turn(path, monkeypatch):
    def step(name):
        return lambda old: old | {"ignore": [*old.get("ignore", []), f"{name}{old['format']}"]}

    now = migrations.FORMAT_VERSION
    monkeypatch.setattr(migrations, "FORMAT_VERSION", now + 2)
    monkeypatch.setattr(migrations, "MIGRATIONS", {now: step("a"), now + 1: step("b")})
    assert load(path).model_.encoder.ignored.entries == (f"a{now}", f"b{now + 1}")


def test_keys_that_glassgram_did_not_write_stay_in_the_record():
    record = {"seed": 3, "owner": {"team": "risk"}, "other": 1}
    assert Metadata.from_record(record).to_record() == record


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GlassgramError, match=r"no model file .*absent"):
        load(tmp_path / "absent")


def test_a_failed_save_leaves_the_old_model(path, multiclass, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        multiclass.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
