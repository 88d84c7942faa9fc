"""A file or standard input, as bytes or as lines."""

import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import webencodings

from glassgram import limits
from glassgram.errors import GlassgramError, format_values
from glassgram.files.table import too_long

_CHUNK_BYTES = 2**17
_LINE_DOCUMENTS = 2  # A line also holds quotes, escapes and other cells.
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")
_NOTES = re.compile(r"(read_?me|licen[cs]e)\b", re.IGNORECASE)
READABLE = (
    "glassgram reads CSV and TSV, JSON and JSON Lines, Parquet, Excel and ODS workbooks, lines of "
    "text and fastText's format; each also in a .gz or .zip file."
)


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # As messages call it.
    encoding: str = "utf-8"  # A byte-order mark overrules it.
    member: str | None = None  # The table's name inside a zip file.

    @classmethod
    def of(cls, path: Path, encoding: str) -> "Source":
        """`-` is standard input."""
        piped = str(path) == "-"
        if not piped and not path.exists():
            raise GlassgramError(f"There is no file {path}. Check the path.")
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise GlassgramError(
                f"--encoding {encoding} is not known. Use a name such as utf-8, utf-16le, "
                "windows-1252, latin-1, macintosh, shift_jis or gb18030."
            ) from None
        member = _only_member(path) if path.suffix.lower() == ".zip" and path.is_file() else None
        return cls(path, "standard input" if piped else str(path), encoding, member)

    @property
    def suffix(self) -> str:
        """Of the file once it is unpacked."""
        return Path((self.member or self.path.name).lower().removesuffix(".gz")).suffix

    @property
    def gzipped(self) -> bool:
        return (self.member or self.path.name).lower().endswith(".gz")

    @contextmanager
    def stream(self) -> Iterator[Any]:
        with ExitStack() as stack:
            piped = str(self.path) == "-"
            file: Any = sys.stdin.buffer if piped else stack.enter_context(self.path.open("rb"))
            if self.member:
                file = stack.enter_context(_open_member(file, self.member, self.name))
            try:
                yield gzip.GzipFile(fileobj=file) if self.gzipped else file
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise GlassgramError(
                    f"{self.name} is not a whole gzip file ({error}). Copy or compress it again."
                ) from None

    @contextmanager
    def on_disk(self) -> Iterator["Source"]:
        """The same bytes in a plain file, for formats that cannot be read in one pass."""
        if str(self.path) != "-" and self.path.is_file() and not (self.gzipped or self.member):
            yield self
            return
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "data")
            with self.stream() as stream, path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield replace(self, path=path, member=None)

    def lines(self) -> Iterator[str]:
        """Lines with their ends, which are LF, CRLF and CR alone."""
        return chain.from_iterable(self._runs_of_lines())

    def _runs_of_lines(self) -> Iterator[list[str]]:
        done, unfinished = 0, ""
        try:
            for text in self._decode():
                if not done and not unfinished and "\0" in text[:8]:
                    raise GlassgramError(
                        f"{self.name}, line 1: this is not {self.encoding} text. Name its "
                        "encoding, as in --encoding utf-16le, or its kind with --format. "
                        f"{READABLE}"
                    )
                # A final CR may be the first half of a CRLF.
                cut = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
                if cut:
                    lines = io.StringIO(unfinished + text[:cut], newline="").readlines()
                    done, unfinished = done + len(lines), ""
                    yield lines
                unfinished += text[cut:]
                if len(unfinished) > _LINE_DOCUMENTS * limits.DOCUMENT_BYTES:
                    raise too_long(f"{self.name}, line {done + 1}")
        except UnicodeDecodeError as error:
            before = unfinished + error.object[: error.start].decode(error.encoding, "replace")
            line = done + len(io.StringIO(before + ".", newline="").readlines())
            raise GlassgramError(
                f"{self.name}, line {line}: this is not {error.encoding} text. Name its encoding, "
                "as in --encoding windows-1252, or save it as UTF-8."
            ) from None
        except UnicodeError as error:
            raise GlassgramError(
                f"{self.name} is not {self.encoding} text ({error}). Name another --encoding, such "
                "as utf-16le."
            ) from None
        yield io.StringIO(unfinished, newline="").readlines()

    def _decode(self) -> Iterator[str]:
        with self.stream() as stream:
            chunks = iter(lambda: stream.read(_CHUNK_BYTES), b"")
            # By the web's own list of names, latin-1 would be Windows-1252.
            encoding = webencodings.Encoding(self.encoding, codecs.lookup(self.encoding))
            yield from webencodings.iter_decode(chunks, encoding, errors="strict")[0]


def is_data(name: str) -> bool:
    """False for hidden files, and those that an operating system leaves behind."""
    return not name.startswith(".") and name.lower() not in _SYSTEM_FILES


def _only_member(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
    except zipfile.BadZipFile as error:
        raise GlassgramError(f"{path} is not a whole zip file ({error}). Copy it again.") from None
    tables = [
        n for n in names if all(map(is_data, n.split("/"))) and not _NOTES.match(Path(n).name)
    ]
    if len(tables) != 1:
        found = f"several files: {format_values(tables)}" if tables else "no table"
        raise GlassgramError(f"{path} holds {found}. Unpack it, and name one file or folder.")
    return tables[0]


def _open_member(file: Any, member: str, name: str) -> Any:
    try:
        return zipfile.ZipFile(file).open(member)
    except RuntimeError as error:  # A password, or a rare compression.
        raise GlassgramError(f"Cannot unpack {name} ({error}). Unpack it first.") from None
