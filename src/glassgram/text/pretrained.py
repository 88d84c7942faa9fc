"""Pretrained word vectors: a transformer's input embeddings, or a word2vec-style text file."""

import functools
import gzip
import os
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from glassgram import limits
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.text.hub import FILES, hub_folder
from glassgram.text.tokeniser import spelling, word_keys
from glassgram.text.vocabulary import Vocabulary

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?")
_FILE_ENDINGS = (".txt", ".vec", ".gz", ".bin", ".zip")
_TABLE_NAMES = re.compile(
    r"(word_embeddings|wte|shared|embed_tokens|^embedding)\.weight$|^embeddings$"
)


@dataclass(frozen=True, eq=False)
class Pretrained:
    """A source's whole words, in its own order, and their vectors."""

    source: str
    vocabulary: Vocabulary
    vectors: np.ndarray
    # Vectors for other words, from their pieces; zeros for a word that the source cannot spell.
    compose: Callable[[Sequence[str]], np.ndarray]


def load_pretrained(source: str | os.PathLike[str]) -> Pretrained:
    """Read a folder, a file or a hub model. A name that looks like a path is never downloaded."""
    name, path = os.fspath(source), Path(source).expanduser()
    if path.is_file():
        return _read_text_file(path)
    if path.is_dir():
        return _read_model(path, path.resolve().name)
    on_hub = isinstance(source, str) and _HUB_NAME.fullmatch(name) and not path.parent.exists()
    if not on_hub or name.endswith(_FILE_ENDINGS):
        raise GlassgramError(
            f"vectors: there is no file or folder {name!r}. Give a path that exists, a hub model "
            "as 'owner/name', or None (--vectors none)."
        )
    folder = hub_folder(name)
    return _read_hub_model(folder, f"{name.partition('@')[0]}@{folder.name}")


def _distinct_words(words: list[str]) -> tuple[np.ndarray, Vocabulary]:
    """Those `words` that are one token. Of "The" and "the", the lower-case one is kept."""
    single, keys = word_keys(words)
    spelled = [spelling(words[i]) for i in single]
    changed = [words[i] != word for i, word in zip(single, spelled, strict=True)]
    order = np.argsort(changed, kind="stable")
    kept = np.sort(order[np.unique(keys[order], return_index=True)[1]])
    return single[kept], Vocabulary(Texts.of(spelled[i] for i in kept), keys[kept])


def _read_model(folder: Path, source: str) -> Pretrained:
    from safetensors import safe_open
    from scipy.sparse import csr_array
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(folder / FILES[0]))
        tokenizer.padding = tokenizer.truncation = None
        encoder = tokenizer.compile()
        with safe_open(folder / FILES[1], "np") as file:
            names = list(filter(_TABLE_NAMES.search, file.keys()))
            if not names:
                raise LookupError("it has no table of input embeddings")
            table = file.get_tensor(names[0]).astype(np.float32, copy=False)
    except Exception as error:  # Both libraries raise plain Exception.
        raise GlassgramError(
            f"vectors: cannot read {source} ({error}). A model's folder needs "
            f"{' and '.join(FILES)}, with float32 or float16 weights."
        ) from None
    special = set(encoder.added_tokens)

    def pieces(words: Sequence[str]) -> list[list[int]]:
        spaced = [" " + word.encode("utf-8", "replace").decode() for word in words]
        found = [list(e.ids) for e in encoder.encode_batch(spaced, add_special_tokens=False)]
        return [ids if special.isdisjoint(ids) else [] for ids in found]

    def compose(words: Sequence[str]) -> np.ndarray:
        found = pieces(words)
        ids = np.fromiter(chain.from_iterable(found), np.int64)
        bounds = np.cumsum([0, *map(len, found)])
        counts = csr_array((np.ones(len(ids), np.float32), ids, bounds), (len(words), len(table)))
        counts.check_format()
        return np.asarray(counts @ table)

    entries = [
        encoder.decode([i]).strip() for i in range(min(encoder.get_vocab_size(), len(table)))
    ]
    whole = np.array([i for i, ids in enumerate(pieces(entries)) if ids == [i]], np.int64)
    kept, vocabulary = _distinct_words([entries[i] for i in whole])
    return Pretrained(source, vocabulary, table[whole[kept]], compose)


# A hub folder never changes, so a grid search need read it only once.
_read_hub_model = functools.lru_cache(maxsize=1)(_read_model)


def _read_text_file(path: Path) -> Pretrained:
    words: list[str] = []
    rows: list[np.ndarray] = []
    number = 0
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
            for number, line in enumerate(lines, 1):
                cells = line.split()
                if not cells or (number == 1 and len(cells) == 2):  # word2vec's header: two sizes.
                    continue
                # Some GloVe entries hold spaces, so the numbers are counted from the right.
                size = len(rows[0]) if rows else len(cells) - 1
                row = np.array(cells[-size:], np.float32)
                if len(cells) <= size or not np.isfinite(row).all():
                    raise ValueError
                words.append(b" ".join(cells[:-size]).decode("utf-8-sig"))
                rows.append(row)
                if len(words) > limits.WORDS:
                    raise GlassgramError(
                        f"vectors: {path} has more than {limits.WORDS:,} words, which is the "
                        "limit. Keep its first lines, which are usually the commonest words."
                    )
        kept, vocabulary = _distinct_words(words)
        vectors = np.stack([rows[i] for i in kept])
    except GlassgramError:
        raise
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error):
        raise GlassgramError(
            f"vectors: cannot read {path}, line {number}. Each line must be UTF-8 text: a word, "
            "then the same count of numbers. Save a binary model in word2vec's text format first."
        ) from None
    return Pretrained(
        path.name,
        vocabulary,
        vectors,
        lambda words: np.zeros((len(words), vectors.shape[1]), np.float32),
    )
