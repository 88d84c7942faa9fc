"""A file or standard input, as bytes or as lines."""

import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import webencodings

from glassgram import limits
from glassgram.errors import GlassgramError
from glassgram.files.table import too_long

_CHUNK_BYTES = 2**17
_LINE_DOCUMENTS = 2  # A line also holds quotes, escapes and other cells.


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # As messages call it.
    encoding: str = "utf-8"  # A byte-order mark overrules it.

    @property
    def gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @contextmanager
    def stream(self) -> Iterator[Any]:
        with ExitStack() as stack:
            piped = str(self.path) == "-"
            file: Any = sys.stdin.buffer if piped else stack.enter_context(self.path.open("rb"))
            try:
                yield gzip.GzipFile(fileobj=file) if self.gzipped else file
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise GlassgramError(
                    f"{self.name} is not a whole gzip file ({error}). Copy or compress it again."
                ) from None

    @contextmanager
    def on_disk(self) -> Iterator["Source"]:
        """The same bytes in a plain file, for formats that cannot be read in one pass."""
        if str(self.path) != "-" and self.path.is_file() and not self.gzipped:
            yield self
            return
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "data")
            with self.stream() as stream, path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield replace(self, path=path)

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
                        "encoding, as in --encoding utf-16le, or its kind with --format."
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
        yield io.StringIO(unfinished, newline="").readlines()

    def _decode(self) -> Iterator[str]:
        with self.stream() as stream:
            chunks = iter(lambda: stream.read(_CHUNK_BYTES), b"")
            yield from webencodings.iter_decode(chunks, self.encoding, errors="strict")[0]
