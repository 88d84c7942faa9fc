"""Opening a user's table."""

from pathlib import Path
from typing import Any, NamedTuple

from glassgram.errors import GlassgramError
from glassgram.files.delimited import read_delimited
from glassgram.files.table import Table
from glassgram.text.texts import Texts, as_list, is_missing


class Labelled(NamedTuple):
    texts: Texts
    labels: list[Any]
    columns: dict[str, str]  # The file's own names for "text" and "label".
    left_out: dict[str, int]  # Rows that lack a "text" or a "label".


def open_table(path: Path) -> Table:
    if not path.is_file():
        raise GlassgramError(f"There is no file {path}. Check the path.")
    if path.suffix.lower() in (".parquet", ".pq"):
        from glassgram.files.parquet import read_parquet

        return read_parquet(path)
    return read_delimited(path)


def read_labelled(table: Table, text: str, label: str) -> Labelled:
    """The rows that have both a text and a label."""
    text_at, label_at = table.find(text, "--text"), table.find(label, "--label")
    labels: list[Any] = []
    left_out = {"text": 0, "label": 0}

    def complete_rows() -> Any:
        for batch in table.batches:
            for document, cell in zip(
                batch.texts(text_at), as_list(batch.columns[label_at]), strict=True
            ):
                value = cell.strip() if isinstance(cell, str) else cell
                if is_missing(value) or value == "":
                    left_out["label"] += 1
                elif not document.strip():
                    left_out["text"] += 1
                else:
                    labels.append(value)
                    yield document

    texts = Texts.of(complete_rows())
    columns = {"text": table.columns[text_at], "label": table.columns[label_at]}
    return Labelled(texts, labels, columns, left_out)
