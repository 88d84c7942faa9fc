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
from glassgram.text.checkpoint import NEEDS, TOKENIZER, read_table
from glassgram.text.hub import HUB_NAME, hub_folder, means_hub
from glassgram.text.tokeniser import spelling, word_keys
from glassgram.text.vocabulary import Vocabulary

_FILE_ENDINGS = (".txt", ".vec", ".gz", ".bin", ".zip")
# word2vec's first line: the number of words, and the size of a vector.
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d+)\s+\d+\s*")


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
    if not (isinstance(source, str) and HUB_NAME.fullmatch(name)) or name.endswith(_FILE_ENDINGS):
        raise GlassgramError(
            f"vectors: there is no file or folder {name!r}. Give a path that exists, a hub model "
            "as 'owner/name', or None (--vectors none)."
        )
    if not means_hub(name):
        raise GlassgramError(
            f"vectors: there is no file or folder {path.name!r} in the folder {path.parent}. "
            f"Give a path that exists or, if you mean the hub's model, '{name}@main'."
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
    return single[kept], Vocabulary(keys[kept], Texts.of(spelled[i] for i in kept))


def _read_model(folder: Path, source: str) -> Pretrained:
    from scipy.sparse import csr_array
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        table = read_table(folder)
        if (needed := tokenizer.get_vocab_size(with_added_tokens=False)) > len(table):
            raise ValueError(f"it has {needed:,} tokens, but embeddings for {len(table):,}")
    except Exception as error:  # Both libraries raise plain Exception.
        raise GlassgramError(
            f"vectors: cannot read {source} ({error}). A model's folder needs {NEEDS}."
        ) from None
    special = set(tokenizer.get_added_tokens_decoder())

    def pieces(words: Sequence[str]) -> list[list[int]]:
        spaced = (" " + word.encode("utf-8", "replace").decode() for word in words)
        # encode_batch would start threads, after which every fork of the process prints a warning.
        found = (tokenizer.encode(word, add_special_tokens=False).ids for word in spaced)
        return [ids if special.isdisjoint(ids) else [] for ids in found]

    def compose(words: Sequence[str]) -> np.ndarray:
        found = pieces(words)
        ids = np.fromiter(chain.from_iterable(found), np.int64)
        bounds = np.cumsum([0, *map(len, found)])
        counts = csr_array((np.ones(len(ids), np.float32), ids, bounds), (len(words), len(table)))
        counts.check_format()
        return np.asarray(counts @ table)

    entries = [
        tokenizer.decode([i]).strip() for i in range(min(tokenizer.get_vocab_size(), len(table)))
    ]
    single = word_keys(entries)[0].tolist()
    found = zip(single, pieces([entries[i] for i in single]), strict=True)
    whole = np.array([i for i, ids in found if ids == [i]], np.int64)
    kept, vocabulary = _distinct_words([entries[i] for i in whole])
    return Pretrained(source, vocabulary, table[whole[kept]], compose)


# A hub folder never changes, so a grid search need read it only once.
_read_hub_model = functools.lru_cache(maxsize=1)(_read_model)


def _read_text_file(path: Path) -> Pretrained:
    words, rows = _read_lines(path)
    kept, vocabulary = _distinct_words(words)
    if not len(kept):
        raise GlassgramError(f"vectors: {path} has no vector for a single word. Use another file.")
    vectors = np.stack([rows[i] for i in kept])
    return Pretrained(
        path.name,
        vocabulary,
        vectors,
        lambda words: np.zeros((len(words), vectors.shape[1]), np.float32),
    )


def _read_lines(path: Path) -> tuple[list[str], list[np.ndarray]]:
    words: list[str] = []
    rows: list[np.ndarray] = []
    number = promised = 0
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
            for number, line in enumerate(lines, 1):
                if number == 1 and (header := _HEADER.fullmatch(line)):
                    promised = int(header[1])
                    continue
                if not (cells := line.split()):
                    continue
                # People leave out the last line break, but the programs that write a header do not.
                if rows and not line.endswith(b"\n") and (promised or _ends_in_a_stub(cells[1:])):
                    raise _cut_short(path, f"line {number} has no line break", "add one")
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
                        "limit. Keep its first words, usually the commonest, without any header."
                    )
        if len(words) < promised:
            sign = f"its header says {promised:,} words, but it has {len(words):,}"
            raise _cut_short(path, sign, "delete the header, its first line")
        if not words:
            raise ValueError
    except GlassgramError:
        raise
    except EOFError:
        raise _cut_short(path, "its compressed data ends early", "compress it again") from None
    except (ValueError, gzip.BadGzipFile, zlib.error):
        raise GlassgramError(
            f"vectors: cannot read {path}, line {number}. Each line must be UTF-8 text: a word, "
            "then the same count of numbers. Save a binary model in word2vec's text format first."
        ) from None
    return words, rows


def _ends_in_a_stub(numbers: list[bytes]) -> bool:
    """A number that was cut still reads as one, but is shorter than all before it."""
    *others, last = [len(number.lstrip(b"-")) for number in numbers] or [0]
    return last < min(others, default=0)


def _cut_short(path: Path, sign: str, remedy: str) -> GlassgramError:
    return GlassgramError(
        f"vectors: {path} is cut short: {sign}. Download or copy it again. If it is as you meant "
        f"it to be, {remedy}."
    )
