"""Writing a table a batch at a time, to a file that appears whole or to standard output."""

import codecs
import gzip
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TextIO

from glassgram.data.texts import as_list
from glassgram.errors import GlassgramError
from glassgram.files.cells import to_json, unique_names, utf8
from glassgram.files.delimited_output import delimited_lines
from glassgram.runtime.atomic import atomic_write, check_writable
from glassgram.scoring.columns import Column
from glassgram.text.printable import printable

_TEXT_ENDINGS = (".csv", ".tsv", ".jsonl", ".ndjson")
_ENDINGS = (*_TEXT_ENDINGS, *(f"{e}.gz" for e in _TEXT_ENDINGS), ".parquet", ".pq", ".xlsx")


def check_output(out: Path | None, *inputs: Path | None) -> None:
    """Refuse an output that cannot be written or is an input. `-` is standard input."""
    target = _status(sys.stdout if out is None else check_writable(out))
    if target is None or not stat.S_ISREG(target.st_mode):
        return
    for path in filter(None, inputs):
        sources: Iterable[Path | TextIO] = [sys.stdin if str(path) == "-" else path]
        if out is not None and path.is_dir():
            # The second pattern reaches into class folders that are links.
            sources = chain(path.rglob("*"), path.glob("*/*"))
        if any(os.path.samestat(target, found) for found in filter(None, map(_status, sources))):
            raise GlassgramError(
                f"The output would replace the input {out or path}. Choose another name."
            )


def _status(file: Path | TextIO) -> os.stat_result | None:
    with suppress(OSError, ValueError):
        return os.stat(file if isinstance(file, Path) else file.fileno())
    return None


def table_ending(out: Path | None) -> str:
    """The ending that chooses the format. Standard output, devices and pipes get CSV."""
    if out is None:
        return ".csv"
    ending = next((ending for ending in _ENDINGS if out.name.lower().endswith(ending)), None)
    if ending is None and not (out.is_char_device() or out.is_fifo()):
        raise GlassgramError(
            "--out must end in .csv, .tsv or .jsonl (each may add .gz), .parquet or .xlsx, "
            f"but it is {out}."
        )
    return ending or ".csv"


def write_table(batches: Iterator[list[Column]], out: Path | None) -> None:
    """There is at least one batch. A column with an empty `type` may hold cells of any type."""
    ending = table_ending(out)
    if out is None:
        sys.stdout.flush()
        _write_lines(delimited_lines(batches, ","), sys.stdout.buffer)
        return
    # The system's temporary folder may be held in memory, so big scratch files avoid it.
    folder = out.expanduser().resolve().parent
    with atomic_write(out) as stream:
        if ending in (".parquet", ".pq"):
            from glassgram.files.parquet_output import write_parquet

            write_parquet(batches, stream, folder)
        elif ending == ".xlsx":
            from glassgram.files.xlsx_output import write_xlsx

            write_xlsx(batches, stream, folder)
        elif ending.endswith(".gz"):
            with gzip.GzipFile("", "wb", 1, stream, mtime=0) as packed:
                packed.writelines(map(utf8, _lines(batches, ending.removesuffix(".gz"))))
        else:
            if ending in (".csv", ".tsv") and stream.seekable():
                stream.write(codecs.BOM_UTF8)  # Without it, Excel garbles accents.
            _write_lines(_lines(batches, ending), stream)


def _lines(batches: Iterator[list[Column]], ending: str) -> Iterator[str]:
    if ending in (".csv", ".tsv"):
        return delimited_lines(batches, "," if ending == ".csv" else "\t")
    return _json_lines(batches)


def _json_lines(batches: Iterator[list[Column]]) -> Iterator[str]:
    for batch in batches:
        names = unique_names([column.name for column in batch])
        for row in zip(*(as_list(column.values) for column in batch), strict=True):
            yield to_json(dict(zip(names, row, strict=True))) + "\n"


def _write_lines(lines: Iterator[str], stream: BinaryIO) -> None:
    if stream.isatty():
        # In another encoding, the bytes of UTF-8 could themselves be control codes.
        encoding = sys.stdout.encoding
        stream.writelines(printable(line).encode(encoding, "backslashreplace") for line in lines)
    else:
        stream.writelines(map(utf8, lines))
    stream.flush()
