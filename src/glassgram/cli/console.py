"""Printing. Results go to standard output, and everything else to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from glassgram.text.printable import one_line, printable


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show(*items: Any) -> None:
    """Print results. A string is never read as Rich's markup."""
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False)
    for item in items:
        text = isinstance(item, str)
        console.print(printable(item) if text else item, soft_wrap=text)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(one_line(cell, 400) for cell in row))
    show(table)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
