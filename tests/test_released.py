"""Files saved by each release open whole, with the outputs that they had.

`scripts/pin_release.py` made them. Never remake a release's files with later code.
"""

import hashlib
import json
from pathlib import Path

import pytest
import safetensors
from numpy.testing import assert_allclose

from glassgram import load
from glassgram.text.tokeniser import word_keys

TOLERANCE = 1e-4
PINNED = Path(__file__).parent / "released"
SHARED = Path(__file__).resolve().parents[2] / "shared" / "released"
FILES = sorted(PINNED.glob("*/*.glassgram"))
each_file = pytest.mark.parametrize("file", FILES, ids=lambda f: f"{f.parent.name}-{f.stem}")


def expected_in(folder):
    return json.loads((folder / "expected.json").read_text("utf-8"))


def check_outputs(classifier, texts, expected):
    assert classifier.classes_.tolist() == expected["classes"]
    assert_allclose(classifier.decision_function(texts), expected["scores"], atol=TOLERANCE)
    assert classifier.predict_labels(texts) == expected["labels"]


@pytest.mark.parametrize("folder", sorted(PINNED.iterdir()), ids=lambda folder: folder.name)
def test_every_file_is_there_and_tokens_keep_their_hashes(folder):
    expected = expected_in(folder)
    assert {file.stem for file in folder.glob("*.glassgram")} == set(expected["models"])
    hashes = list(expected["hashes"].values())
    single, keys = word_keys(list(expected["hashes"]))
    assert keys.tolist() == [hashes[i] for i in single]
    # A few spellings, such as that of "½", are several tokens, so the written forms are tried too.
    assert set(word_keys(expected["texts"][-1].split())[1].tolist()) <= set(hashes)


@each_file
def test_scores_and_explanations_are_kept_also_when_saved_again(file, tmp_path):
    pinned = expected_in(file.parent)
    texts, expected = pinned["texts"], pinned["models"][file.stem]
    load(file).save(tmp_path / "again")
    for classifier in load(file), load(tmp_path / "again"):
        check_outputs(classifier, texts, expected)
        for method, values in expected["words"].items():
            words = classifier.explain(texts, method=method).words
            assert words["text"].tolist() == expected["tokens"]
            assert_allclose(words["contribution"], values, atol=TOLERANCE)


@each_file
def test_the_record_is_kept_whole(file):
    with safetensors.safe_open(file, "np") as content:
        assert load(file).model_.record == json.loads(content.metadata()["glassgram"])["record"]


def test_the_report_names_the_file_as_it_was_loaded(tmp_path):
    # Other spacing in the header gives the same model in other bytes, as an older format does.
    content = FILES[0].read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    content = end.to_bytes(8, "little") + content[8:end] + b" " * 8 + content[end:]
    (tmp_path / "model").write_bytes(content)
    classifier = load(tmp_path / "model")

    def reported(classifier):
        report = classifier.report(["some soup"], classifier.classes_[:1])
        return set(report.tables["model"]["value"])

    assert hashlib.sha256(content).hexdigest() in reported(classifier)
    changed = classifier.without(["soup"])
    changed.save(tmp_path / "changed")
    assert hashlib.sha256((tmp_path / "changed").read_bytes()).hexdigest() in reported(changed)


@pytest.mark.parametrize("file", sorted(SHARED.glob("*/*.glassgram")), ids=lambda f: f.stem)
def test_models_of_real_data_are_kept(file):
    pinned, classifier = expected_in(file.parent), load(file)
    expected = pinned["models"][file.stem]
    check_outputs(classifier, pinned["texts"], expected)
    found = classifier.explain(pinned["texts"]).words["contribution"]
    assert_allclose(found, expected["word_contributions"], atol=TOLERANCE)
