"""Reading a folder: the parts of one table, or a file for each document."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from glassgram import limits
from glassgram.errors import GlassgramError, format_values
from glassgram.files.source import Source, is_data
from glassgram.files.table import Batch, Row, Table, batched, too_long

_PART = re.compile(r"part-\d.*\.(csv|json)(\.gz)?|.*\.(parquet|pq)", re.IGNORECASE)
_SPLIT = re.compile(r"(train|test|dev|val|valid|validation|eval)(?:ing)?(?![a-z])", re.IGNORECASE)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_folder(source: Source, kind: str | None, open_part: Callable[[Path], Table]) -> Table:
    paths = list(_files(source.path))
    inside = {path: path.relative_to(source.path).parts for path in paths}
    # Spark keeps its marks and unfinished parts under names that start with an underscore.
    written = [p for p in paths if not any(n[0] == "_" and "=" not in n for n in inside[p])]
    if parts := [path for path in written if _PART.fullmatch(path.name)]:
        _check_parts(source, parts, written)
        return _read_parts(source, [p for p in parts if p.stat().st_size] or parts, open_part)
    if kind not in (None, "txt"):
        raise GlassgramError(f"{source.name} is a folder, not a {kind} file. Name one file in it.")
    if not paths:
        raise GlassgramError(f"{source.name} has no files. It needs one text file a document.")

    def rows() -> Iterator[Row]:
        for path, names in inside.items():
            if path.stat().st_size > limits.DOCUMENT_BYTES:
                raise too_long(str(path))
            text, file = (
                "".join(replace(source, path=path, name=str(path)).lines()),
                "/".join(names),
            )
            yield file, [file, text, names[0] if len(names) > 1 else None], len(text)

    fault = _mixed_splits(source, (names[0] for names in inside.values() if len(names) > 1))
    batches = batched(rows(), 3, f"{source.name}, file")
    return Table(source.name, ["file", "text", "label"], batches, label_fault=fault)


def _mixed_splits(source: Source, names: Iterable[str]) -> str:
    """A message if these entries of the folder are a training set and a test set."""
    splits = {found[1].lower(): n for n in sorted(set(names)) if (found := _SPLIT.match(n))}
    if "train" not in splits or len(splits) < 2:
        return ""
    return (
        f"{source.name} holds the splits {format_values(list(splits.values()))}, which must not be "
        f"mixed or taken for classes. Name one, as in {source.path / splits['train']}."
    )


def _check_parts(source: Source, parts: list[Path], written: list[Path]) -> None:
    if any((source.path / log).exists() for log in ("_delta_log", "metadata", ".hoodie")):
        raise GlassgramError(
            f"{source.name} is a Delta, Iceberg or Hudi table, whose files also hold deleted rows. "
            "Read it with Spark, and write it as Parquet."
        )
    if others := [path.name for path in sorted(set(written) - set(parts))]:
        raise GlassgramError(
            f"{source.name} holds {format_values(others)} beside the parts of a table. Name one "
            "file, or a folder that holds only the parts."
        )
    names = (name for path in parts for name in path.relative_to(source.path).parts)
    if fault := _mixed_splits(source, names):
        raise GlassgramError(fault)


def _read_parts(source: Source, parts: list[Path], open_part: Callable[[Path], Table]) -> Table:
    """A subfolder called `name=value` gives its rows a column of strings."""

    def widen(path: Path) -> Table:
        table, folders = open_part(path), path.relative_to(source.path).parts[:-1]
        pairs = (name.split("=", 1) for name in folders if "=" in name)
        keys = {unquote(key): unquote(value) for key, value in pairs}
        added = {
            k: None if v == _NULL_PARTITION else v
            for k, v in keys.items()
            if k not in table.columns
        }
        batches = (
            batch._replace(
                columns=batch.columns + [[v] * len(batch.columns[0]) for v in added.values()]
            )
            for batch in table.batches
        )
        return replace(table, columns=[*table.columns, *added], batches=batches)

    def later(path: Path) -> Iterator[Batch]:
        table = widen(path)
        if table.columns != first.columns:
            raise GlassgramError(
                f"{path} has the columns {format_values(table.columns)}, but {parts[0]} has "
                f"{format_values(first.columns)}. Name one file, or write the table again."
            )
        return table.batches

    first = widen(parts[0])
    batches = chain(first.batches, chain.from_iterable(map(later, parts[1:])))
    return replace(first, name=source.name, batches=batches)


def _files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if folder.resolve() in above:  # A link that leads back up.
        return
    for path in sorted(folder.iterdir()):
        if is_data(path.name):
            yield from _files(path, (*above, folder.resolve())) if path.is_dir() else [path]
