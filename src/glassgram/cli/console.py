"""Printing. Results go to standard output, and everything else to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from glassgram.text.printable import format_count, one_line, printable


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show(*items: Any) -> None:
    """Print results. A string is never read as Rich's markup."""
    from rich.console import Console

    class Results(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # Rich would exit as if the command had failed.

    console = Results(markup=False, emoji=False, highlight=False)
    for item in items:
        text = isinstance(item, str)
        console.print(printable(item) if text else item, soft_wrap=text)


def show_table(header: Sequence[Any], rows: Iterable[Sequence[object]], **options: Any) -> None:
    """`header` holds names or Rich's columns."""
    from rich import box
    from rich.table import Column, Table

    columns = (Column(c, overflow="fold") if isinstance(c, str) else c for c in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, **options)
    for row in rows:
        table.add_row(*(one_line(cell, 400) for cell in row))
    show(table)


@contextmanager
def progress(verb: str, to_stdout: bool) -> Iterator[Callable[[int], None]]:
    """Gives a function that adds rows to a count on the terminal, unless results scroll there."""
    visible = sys.stderr.isatty() and not (to_stdout and sys.stdout.isatty())
    done, line = 0, ""

    def advance(rows: int) -> None:
        nonlocal done, line
        done += rows
        if visible:
            line = f"{verb} {format_count(done, 'row')}"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    try:
        yield advance
    finally:
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
