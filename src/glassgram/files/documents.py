"""Reading documents that have no header: lines of text, fastText files and folders."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from glassgram import limits
from glassgram.errors import GlassgramError
from glassgram.files.source import Source
from glassgram.files.table import Row, Table, batched, too_long

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")


def read_lines(name: str, lines: Iterator[str]) -> Table:
    """Row n is line n, so an empty line is a row, unless only empty lines follow."""

    def rows() -> Iterator[Row]:
        last = 0
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                yield from ((empty, [""], 0) for empty in range(last + 1, number))
                yield number, [line.rstrip("\r\n")], len(line)
                last = number

    return Table(name, ["text"], batched(rows(), 1, f"{name}, line"))


def read_fasttext(name: str, lines: Iterator[str]) -> Table:
    def rows() -> Iterator[Row]:
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                parts = FASTTEXT_LABEL.split(line)
                labels = parts[1::2]
                label = labels if len(labels) > 1 else next(iter(labels), None)
                yield number, ["".join(parts[::2]).strip(), label], len(line)

    return Table(name, ["text", "label"], batched(rows(), 2, f"{name}, line"))


def read_folder(source: Source) -> Table:
    """A file is a document, and its label is the subfolder that it is under."""
    paths = list(_files(source.path))
    if not paths:
        raise GlassgramError(f"{source.name} has no files. It needs one text file a document.")

    def rows() -> Iterator[Row]:
        for path in paths:
            if path.stat().st_size > limits.DOCUMENT_BYTES:
                raise too_long(str(path))
            text = "".join(replace(source, path=path, name=str(path)).lines())
            inside = path.relative_to(source.path)
            label = inside.parts[0] if len(inside.parts) > 1 else None
            yield inside.as_posix(), [inside.as_posix(), text, label], len(text)

    return Table(source.name, ["file", "text", "label"], batched(rows(), 3, f"{source.name}, file"))


def _files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if folder.resolve() in above:  # A link that leads back up.
        return
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and path.name.lower() not in _SYSTEM_FILES:
            yield from _files(path, (*above, folder.resolve())) if path.is_dir() else [path]
