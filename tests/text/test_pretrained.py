import gzip
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from checkpoints import PIECES, TABLE, WORDS, save_model, save_shards
from corpora import SMALL, reviews
from numpy.testing import assert_allclose, assert_array_equal
from tokenizers import Tokenizer

from glassgram import GlassgramError, TextClassifier
from glassgram.text.pretrained import load_pretrained

FLOAT32_TOLERANCE = 1e-6
GLOVE = "".join(
    f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, TABLE[2:], strict=True)
).encode()


@pytest.fixture
def folder(tmp_path):
    return save_model(tmp_path / "tiny")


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
        ("odd.txt", GLOVE + b"The" + b" 1" * 24 + b"\n\n. . ." + b" 2" * 24 + b"\n"),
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


@pytest.mark.parametrize(
    ("name", "content", "sign"),
    [
        ("rows.vec", b"11 24\n" + GLOVE, "header says 11 words, but it has 10.*delete the header"),
        ("marked.vec", b"\xef\xbb\xbf11 24\r\n" + GLOVE, "header says 11 words"),
        ("header.vec", b"10 24\n", "header says 10 words, but it has 0"),
        ("digits.vec", b"10 24\n" + GLOVE[:-3], "line 11 has no line break"),
        ("digits.txt", GLOVE[:-6], "line 10 has no line break.*add one"),
        ("numbers.txt", GLOVE[:-60], "line 10 has no line break"),
        ("glove.gz", gzip.compress(GLOVE, mtime=0)[:-60], "compressed data ends early"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_cut_short_is_refused(tmp_path, name, content, sign):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GlassgramError, match=f"{name} is cut short.*{sign}"):
        load_pretrained(tmp_path / name)


def test_a_whole_file_may_lack_its_last_line_break(tmp_path):
    (tmp_path / "glove.txt").write_bytes(GLOVE[:-1])
    assert_array_equal(load_pretrained(tmp_path / "glove.txt").vectors, TABLE[2:])


def test_a_file_of_phrases_alone_is_refused(tmp_path):
    (tmp_path / "phrases.txt").write_text("well-known 1 2 3\n")
    with pytest.raises(GlassgramError, match="no vector for a single word"):
        load_pretrained(tmp_path / "phrases.txt")


@pytest.mark.parametrize(
    "name",
    [
        "model.embeddings.tok_embeddings.weight",
        "transformer.wte.weight",
        "shared.weight",
        "model.embed_tokens.weight",
        "gpt_neox.embed_in.weight",
        "embedding.weight",
        "embeddings",
    ],
)
def test_each_family_s_embeddings_are_found(tmp_path, name):
    save_model(tmp_path, {"a.position_embeddings.weight": -TABLE, name: TABLE})
    assert_array_equal(load_pretrained(tmp_path).vectors, TABLE[2:])


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16, np.float64, np.int8])
def test_weights_of_any_precision_are_read_in_a_new_process(tmp_path, dtype):
    """This process has imported ml_dtypes, which would hide that the package does not."""
    stored = (20 * TABLE).astype(dtype)
    save_model(tmp_path, {"embeddings": stored})
    script = (
        "import pathlib, numpy; from glassgram.text.checkpoint import read_table;"
        "numpy.save('read.npy', read_table(pathlib.Path()))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert_array_equal(np.load(tmp_path / "read.npy"), stored.astype(np.float32), strict=True)


MAPPING = np.arange(len(PIECES))[::-1] % 5
WEIGHTS = np.linspace(0.5, 2, len(PIECES), dtype=np.float32)


@pytest.mark.parametrize(
    ("tensors", "expected"),
    [
        ({"embeddings": TABLE[:5], "mapping": MAPPING}, TABLE[MAPPING]),
        ({"embeddings": TABLE, "weights": WEIGHTS}, TABLE * WEIGHTS[:, None]),
        (
            {"embeddings": TABLE[:5], "mapping": MAPPING, "weights": WEIGHTS},
            TABLE[MAPPING] * WEIGHTS[:, None],
        ),
    ],
    ids=["mapping", "weights", "both"],
)
def test_model2vec_s_mapping_and_weights_are_applied(tmp_path, tensors, expected):
    pretrained = load_pretrained(save_model(tmp_path, tensors))
    assert list(pretrained.vocabulary.words) == WORDS
    assert_array_equal(pretrained.vectors, expected[2:])
    waiter = expected[PIECES.index("wait")] + expected[PIECES.index("##er")]
    assert_allclose(pretrained.compose(["waiter"]), [waiter], atol=FLOAT32_TOLERANCE)


def test_a_model_saved_by_model2vec_gives_model2vec_s_vectors(folder, tmp_path):
    model2vec = pytest.importorskip("model2vec")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    model = model2vec.StaticModel(
        TABLE[:5], tokenizer, normalize=False, weights=WEIGHTS, token_mapping=MAPPING
    )
    model.save_pretrained(tmp_path / "static")
    vectors = load_pretrained(tmp_path / "static").vectors
    assert_allclose(vectors, model.encode(WORDS), atol=FLOAT32_TOLERANCE)


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ({"dense.weight": TABLE}, "no table of input embeddings"),
        ({"embeddings": TABLE[0]}, r"have the shape \(24,\)"),
        ({"embeddings": TABLE * np.inf}, "not all finite"),
        ({"embeddings": TABLE[:5]}, "12 tokens, but embeddings for 5"),
        ({"embeddings": TABLE[:4], "mapping": MAPPING}, "mapping names rows"),
        ({"embeddings": TABLE, "mapping": -MAPPING}, "mapping names rows"),
        ({"embeddings": TABLE, "weights": WEIGHTS[:1]}, "not one for each token"),
    ],
)
def test_tensors_that_do_not_fit_together_are_refused(tmp_path, tensors, cause):
    with pytest.raises(GlassgramError, match=cause):
        load_pretrained(save_model(tmp_path, tensors))


def test_a_sharded_folder_needs_only_the_shard_with_the_embeddings(tmp_path):
    other, needed = save_shards(tmp_path)
    other.unlink()
    assert_array_equal(load_pretrained(tmp_path).vectors, TABLE[2:])
    needed.unlink()
    with pytest.raises(GlassgramError, match=needed.name):
        load_pretrained(tmp_path)
    (tmp_path / "model.safetensors.index.json").write_text("{}")
    with pytest.raises(GlassgramError, match=r"index\.json is damaged"):
        load_pretrained(tmp_path)


def test_a_tokenizer_s_own_padding_and_truncation_are_not_used(folder):
    expected = load_pretrained(folder).compose(["waiter"])
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_padding(length=8)
    tokenizer.enable_truncation(1)
    tokenizer.save(str(folder / "tokenizer.json"))
    assert_array_equal(load_pretrained(folder).compose(["waiter"]), expected)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not fork")
def test_a_fork_after_reading_a_model_prints_nothing(folder, monkeypatch):
    monkeypatch.delenv("TOKENIZERS_PARALLELISM", raising=False)
    script = (
        "import os; from glassgram.text.pretrained import load_pretrained;"
        "load_pretrained('.'); os.wait() if os.fork() else os._exit(0)"
    )
    command = [sys.executable, "-W", "ignore", "-c", script]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_an_incomplete_folder_is_told_what_it_needs(folder):
    (folder / "model.safetensors").unlink()
    with pytest.raises(GlassgramError, match=r"needs tokenizer\.json and model\.safetensors"):
        load_pretrained(folder)


@pytest.mark.parametrize(("dimension", "expected"), [(5, 5), (256, 24)])
def test_vectors_are_reduced_but_never_widened(folder, dimension, expected):
    frozen = fitted(folder, dimension=dimension, epochs=1, freeze_vectors=True)
    assert frozen.model_.bank.vectors.shape[1] == expected


def test_an_unseen_synonym_scores_like_its_twin(folder):
    classifier = fitted(folder, freeze_vectors=True, counts=False)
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
