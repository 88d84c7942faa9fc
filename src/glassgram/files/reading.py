"""Opening a user's table, whatever its format."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

import webencodings

from glassgram.errors import GlassgramError, check_choice
from glassgram.files.delimited import read_delimited
from glassgram.files.documents import FASTTEXT_LABEL, read_fasttext, read_folder, read_lines
from glassgram.files.json_lines import read_json_lines
from glassgram.files.source import Source
from glassgram.files.table import TITLE_ROWS, Table, header_among

FORMATS = ("csv", "tsv", "plain-tsv", "jsonl", "parquet", "xlsx", "txt", "fasttext")
_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "xlsx"),
}


def open_table(
    path: Path,
    text_names: Sequence[str] = ("text",),
    encoding: str | None = None,
    sheet: str | None = None,
    format: str | None = None,
) -> Table:
    """`-` is standard input. The header is the first row that holds one of `text_names`."""
    source = _source(path, encoding or "utf-8")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    kind = check_choice("--format", format.lower(), FORMATS) if format else _BY_SUFFIX.get(suffix)
    if sheet is not None and kind != "xlsx":
        raise GlassgramError(f"--sheet is for workbooks, and {source.name} is not one. Drop it.")
    if str(path) != "-" and path.is_dir():
        if kind not in (None, "txt"):
            raise GlassgramError(f"{path} is a folder, not a {kind} file. Name one file in it.")
        return read_folder(source)
    if kind == "parquet":
        from glassgram.files.parquet import read_parquet

        return read_parquet(source)
    if kind == "xlsx":
        from glassgram.files.workbook import read_workbook

        return read_workbook(source, text_names, sheet)
    if kind == "jsonl":
        return read_json_lines(source)
    return _read_text(source, kind, suffix, text_names)


def _source(path: Path, encoding: str) -> Source:
    piped = str(path) == "-"
    if not piped and not path.exists():
        raise GlassgramError(f"There is no file {path}. Check the path.")
    # Python spells some names with a hyphen or suffix that the web's list lacks: latin-1.
    bare = encoding.lower().removesuffix("-sig").replace("-", "").replace("_", "")
    known = webencodings.lookup(encoding) or webencodings.lookup(bare)
    if known is None or known.name == "replacement":
        raise GlassgramError(
            f"--encoding {encoding} is not known. Use a name such as utf-8, utf-16le, "
            "windows-1252, macintosh, shift_jis or gb18030."
        )
    return Source(path, "standard input" if piped else str(path), known.name)


def _read_text(source: Source, kind: str | None, suffix: str, text_names: Sequence[str]) -> Table:
    lines = source.lines()
    if kind is None:
        head = list(islice(lines, TITLE_ROWS))
        kind, lines = _kind_of(head, suffix, text_names), chain(head, lines)
    if kind == "txt":
        return read_lines(source.name, lines)
    if kind == "fasttext":
        return read_fasttext(source.name, lines)
    return read_delimited(source.name, lines, text_names, quoted=kind != "plain-tsv")


def _kind_of(head: list[str], suffix: str, text_names: Sequence[str]) -> str:
    """fastText's files have no suffix of their own, and Excel saves tab-separated text as .txt."""
    if FASTTEXT_LABEL.search(next((line for line in head if line.strip()), "")):
        return "fasttext"
    tabbed = [line.replace('"', "").split("\t") for line in head if "\t" in line]
    return "txt" if suffix == ".txt" and header_among(tabbed, text_names) is None else "csv"
