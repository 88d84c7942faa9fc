"""Markdown tables on standard output."""

from collections.abc import Iterable, Sequence


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is aligned left, and the rest, which hold figures, right."""
    print(f"{title}\n")
    _print_row(header)
    _print_row(["---", *["---:"] * (len(header) - 1)])
    for row in rows:
        _print_row(row)
    print(flush=True)


def _print_row(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |", flush=True)
