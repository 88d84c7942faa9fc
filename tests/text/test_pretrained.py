import gzip
import json
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from corpora import SMALL, reviews
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import save_file

from glassgram import GlassgramError, TextClassifier
from glassgram.text.hub import DEFAULT_VECTORS, hub_folder
from glassgram.text.pretrained import load_pretrained

FLOAT32_TOLERANCE = 1e-6
WORDS = ["the", "not", "good", "bad", "really", "wonderful", "awful", "wait", "splendid", "smith"]
PIECES = ["[UNK]", "##er", *WORDS]
TABLE = np.random.default_rng(0).standard_normal((len(PIECES), 24), np.float32)
TABLE[PIECES.index("splendid")] = TABLE[PIECES.index("wonderful")]
GLOVE = "".join(
    f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, TABLE[2:], strict=True)
).encode()


@pytest.fixture(autouse=True)
def hub_calls(monkeypatch):
    """A hub with an empty cache and no network. Returns the addresses that were asked for."""
    calls = []

    def unreachable(address, *args, **options):
        calls.append(address)
        raise ConnectionError("network is unreachable")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *args, **options: None)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", unreachable)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    return calls


@pytest.fixture
def folder(tmp_path):
    """The two files of a tiny BERT-like model."""
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [{"id": 0, "content": "[UNK]", "special": True, **flags}],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: i for i, piece in enumerate(PIECES)},
        },
    }
    folder = tmp_path / "tiny"
    folder.mkdir()
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    save_file({"embeddings.word_embeddings.weight": TABLE}, folder / "model.safetensors")
    return folder


def fitted(vectors, extra=(), **changes):
    texts, labels = reviews(300)
    texts[: len(extra)] = [f"{text} {word}" for text, word in zip(texts, extra, strict=False)]
    return TextClassifier(**SMALL | {"vectors": vectors} | changes).fit(texts, labels)


def vector(classifier, word):
    model = classifier.model_
    return model.bank.vectors[1 + list(model.encoder.vocabulary.words).index(word)]


def test_a_folder_gives_whole_words_and_composes_others(folder):
    pretrained = load_pretrained(folder)
    assert list(pretrained.vocabulary.words) == WORDS
    assert_array_equal(pretrained.vectors, TABLE[2:])
    expected = [TABLE[PIECES.index("wait")] + TABLE[PIECES.index("##er")], np.zeros(24)]
    assert_allclose(pretrained.compose(["waiter", "zzz"]), expected, atol=FLOAT32_TOLERANCE)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("word2vec.vec", b"10 24\n" + GLOVE.replace(b"\n", b" \r\n")),
        ("glove.txt.gz", gzip.compress(GLOVE, mtime=0)),
        ("odd.txt", GLOVE + b"The" + b" 1" * 24 + b"\n\n. . ." + b" 2" * 24),
    ],
    ids=["glove", "word2vec", "gzip", "odd entries"],
)
def test_text_files_are_read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    pretrained = load_pretrained(str(tmp_path / name))
    assert list(pretrained.vocabulary.words) == WORDS
    assert_array_equal(pretrained.vectors, TABLE[2:])
    classifier = fitted(tmp_path / name)
    assert classifier.model_.record["vectors"] == name
    assert classifier.score(*reviews(200, seed=1)) > 0.95


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("short.txt", b"a 1 2 3\nb 1 2\n", 2),
        ("nan.txt", b"a 1 2 3\nb 1 nan 3\n", 2),
        ("binary.bin", b"1 3\na \x00\x80\xff\x3f\n", 2),
        ("empty.txt", b"", 0),
        ("plain.gz", GLOVE, 0),
        ("broken.gz", gzip.compress(GLOVE, mtime=0)[:10] + b"\xff" * 50, 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_its_line(tmp_path, name, content, line):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GlassgramError, match=f"{name}, line {line}.*a word, then"):
        load_pretrained(tmp_path / name)


def test_an_incomplete_folder_is_told_what_it_needs(folder):
    (folder / "model.safetensors").unlink()
    with pytest.raises(GlassgramError, match=r"needs tokenizer\.json and model\.safetensors"):
        load_pretrained(folder)


@pytest.mark.parametrize(("dimension", "expected"), [(5, 5), (256, 24)])
def test_vectors_are_reduced_but_never_widened(folder, dimension, expected):
    frozen = fitted(folder, dimension=dimension, epochs=1, freeze_vectors=True)
    assert frozen.model_.bank.vectors.shape[1] == expected


def test_an_unseen_synonym_scores_like_its_twin(folder):
    classifier = fitted(folder, freeze_vectors=True)
    seen, unseen, unknown = classifier.decision_function(["wonderful", "splendid", "zzz"])
    assert unseen == pytest.approx(seen, abs=100 * FLOAT32_TOLERANCE)
    assert unseen > unknown


def test_only_tuning_moves_vectors(folder):
    start, frozen = (fitted(folder, freeze_vectors=True, epochs=epochs) for epochs in (1, 5))
    assert_array_equal(frozen.model_.bank.vectors, start.model_.bank.vectors)
    assert (
        vector(fitted(folder, epochs=5), "good") != vector(fitted(folder, epochs=1), "good")
    ).any()


def test_the_vocabulary_does_not_reveal_a_rare_word_that_the_source_knows(folder):
    without, rare, common = (fitted(folder, ["smith"] * n, epochs=5) for n in (0, 2, 30))
    words = list(without.model_.encoder.vocabulary.words)
    assert list(rare.model_.encoder.vocabulary.words) == words
    assert_array_equal(vector(rare, "smith"), vector(without, "smith"))
    assert (vector(common, "smith") != vector(without, "smith")).any()


@pytest.mark.parametrize(
    "name", ["glove", "data/glove.txt", "./owner/model", "a/b/c", "tiny/typo", Path("owner/model")]
)
def test_a_mistyped_path_is_not_a_download(name, folder, hub_calls, monkeypatch):
    monkeypatch.chdir(folder.parent)
    with pytest.raises(GlassgramError, match="there is no file or folder"):
        load_pretrained(name)
    assert hub_calls == []


def test_no_network_costs_one_try_and_names_the_alternatives(hub_calls):
    with pytest.raises(GlassgramError, match=r"unreachable.*folder.*GloVe.*--vectors none"):
        fitted(DEFAULT_VECTORS)
    (address,) = hub_calls
    assert "1110a243fdf4706b3f48f1d95db1a4f5529b4d41" in address


def test_a_cached_model_needs_no_network(folder, hub_calls, monkeypatch):
    def cached(repository, file, revision):
        return str(folder / file)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    assert hub_folder("owner/model") == folder
    assert fitted("owner/model@main", epochs=1).model_.record["vectors"] == "owner/model@tiny"
    assert hub_calls == []
