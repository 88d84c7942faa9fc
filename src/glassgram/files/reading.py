"""Opening a user's table, whatever its format."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

from glassgram.errors import GlassgramError, check_choice
from glassgram.files.delimited import read_delimited
from glassgram.files.dialect import Layout, parse_separator
from glassgram.files.documents import FASTTEXT_LABEL, read_fasttext, read_lines
from glassgram.files.folders import read_folder
from glassgram.files.json_lines import read_json_lines
from glassgram.files.source import READABLE, Source
from glassgram.files.table import TITLE_ROWS, Table, header_among

FORMATS = ("csv", "tsv", "plain-tsv", "jsonl", "parquet", "xlsx", "txt", "fasttext")
_DELIMITED = FORMATS[:3]
_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "xlsx"),
}
_NOT_READ = {
    "a data format": "arff arrow avro db dta duckdb feather h5 hdf5 mat npy npz orc pickle pkl "
    "rda rdata rds sas7bdat sav spacy sql sqlite tfrecord xlsb xml yaml yml",
    "a document format": "doc docx eml htm html mbox msg numbers odt pdf rtf",
    "a kind of archive": "7z bz2 lz4 rar tar tgz xz zst",
}


def open_table(
    path: Path,
    text_names: Sequence[str] = ("text",),
    encoding: str | None = None,
    sheet: str | None = None,
    format: str | None = None,
    header: bool = True,
    separator: str | None = None,
) -> Table:
    """`-` is standard input. The header is the first row that holds one of `text_names`."""
    source = Source.of(path, encoding or "utf-8")
    named = check_choice("--format", format.lower(), FORMATS) if format else None
    kind = named or _BY_SUFFIX.get(source.suffix)
    if sheet is not None and kind != "xlsx":
        raise GlassgramError(f"--sheet is for workbooks, and {source.name} is not one. Drop it.")
    if str(path) != "-" and path.is_dir():
        options = text_names, encoding, sheet, format, header, separator
        return read_folder(source, named, lambda part: open_table(part, *options))
    if kind is None:
        _check_readable(source)
    if separator is not None and kind not in (None, *_DELIMITED):
        raise GlassgramError(
            f"--separator is for CSV, but {source.name} is read as {kind}. Drop it."
        )
    if not header and kind in ("parquet", "jsonl", "fasttext"):
        raise GlassgramError(f"{source.name} has named columns, as {kind}. Drop --no-header.")
    if kind == "parquet":
        from glassgram.files.parquet import read_parquet

        return read_parquet(source)
    if kind == "xlsx":
        from glassgram.files.workbook import read_workbook

        return read_workbook(source, text_names, sheet, header)
    if kind == "jsonl":
        return read_json_lines(source)
    layout = Layout(text_names, header, parse_separator(separator), named)
    return _read_text(source, kind if header and not layout.separator else kind or "csv", layout)


def _check_readable(source: Source) -> None:
    for kind, suffixes in _NOT_READ.items():
        if source.suffix[1:] in suffixes.split():
            raise GlassgramError(
                f"{source.name}: {source.suffix} is {kind} that is not read. {READABLE} Convert or "
                "unpack it; or if its name misleads, give --format."
            )


def _read_text(source: Source, kind: str | None, layout: Layout) -> Table:
    lines = source.lines()
    if kind is None:
        head = list(islice(lines, TITLE_ROWS))
        kind, lines = _kind_of(head, source.suffix, layout.text_names), chain(head, lines)
    if kind == "txt":
        return read_lines(source.name, lines, "text" if layout.header else "1")
    if kind == "fasttext":
        return read_fasttext(source.name, lines)
    return read_delimited(source.name, lines, layout)


def _kind_of(head: list[str], suffix: str, text_names: Sequence[str]) -> str:
    """fastText's files have no suffix of their own, and Excel saves tab-separated text as .txt."""
    if FASTTEXT_LABEL.search(next((line for line in head if line.strip()), "")):
        return "fasttext"
    tabbed = [line.replace('"', "").split("\t") for line in head if "\t" in line]
    return "txt" if suffix == ".txt" and header_among(tabbed, text_names) is None else "csv"
