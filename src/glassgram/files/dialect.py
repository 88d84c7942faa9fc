"""How a CSV or TSV file is laid out: its separator, its quoting and its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from glassgram.errors import GlassgramError, format_values
from glassgram.files.table import header_among

_SEPARATORS = ",\t;|"
# No decoded text holds a lone surrogate, so one can stand in for a longer separator.
NO_SEPARATOR, _STAND_IN = "\ud800", "\ud801"
_LONGEST_HEADER = 100_000


class Layout(NamedTuple):
    """What the user said of a file."""

    text_names: Sequence[str]
    header: bool = True
    separator: str | None = None
    format: str | None = None


class Dialect(NamedTuple):
    separator: str
    quoted: bool
    spaced: bool = False  # Whether a space follows each separator.

    def reader(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        options: dict[str, Any] = {"skipinitialspace": self.spaced, "strict": strict}
        options["quoting"] = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        if len(self.separator) == 1:
            return csv.reader(lines, delimiter=self.separator, **options)
        marked = (line.replace(self.separator, _STAND_IN) for line in lines)
        rows = csv.reader(marked, delimiter=_STAND_IN, **options)
        return ([cell.replace(_STAND_IN, self.separator) for cell in row] for row in rows)


def parse_separator(given: str | None) -> str | None:
    if given is not None and (not given or set(given) & set('"\r\n')):
        raise GlassgramError(f"--separator cannot be {given!r}. Name one such as ';' or tab.")
    return "\t" if given in ("tab", r"\t") else given


def declared_separator(line: str) -> str:
    """The separator that a line such as `sep=;` declares."""
    found = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t]*\s*', line, re.IGNORECASE)
    return found[1] if found else ""


def shorten(lines: list[str]) -> list[str]:
    """Enough of each line to judge by."""
    return [line[:_LONGEST_HEADER] for line in lines]


def find_dialect(name: str, head: list[str], layout: Layout) -> tuple[int, Dialect]:
    """The position in `head` of the header or else the first row, and the dialect."""
    quoted, short = layout.format != "plain-tsv", shorten(head)
    starts = [i for i, line in enumerate(short) if line.strip() and not declared_separator(line)]
    if not starts:
        raise GlassgramError(f"{name} is empty. It needs a header row, then one row a document.")
    stated = layout.separator or declared_separator(head[0]) or ("" if quoted else "\t")
    dialects = [Dialect(separator, quoted) for separator in ([stated] if stated else _SEPARATORS)]
    if not layout.header:
        return starts[0], dialects[0] if stated else _by_rows(name, short[starts[0] :], dialects)
    candidates = []
    for start in starts:  # The header alone shows the dialect. The rows below have no say.
        ways = sorted((_parse_header(short[start:], d) for d in dialects), key=lambda w: -len(w[0]))
        # A header of one cell is so under every separator.
        candidates += [(start, *way) for way in ways if len(way[0]) > 1] or [(start, *ways[0])]
    start, _, dialect = candidates[header_among([c[1] for c in candidates], layout.text_names) or 0]
    return start, dialect


def _parse_header(lines: list[str], dialect: Dialect) -> tuple[list[str], Dialect]:
    cells = next(dialect.reader(lines))
    if len(cells) == 1:  # With one column, a comma is part of the text.
        dialect = dialect._replace(separator=NO_SEPARATOR)
    elif [cell[:1] == " " for cell in cells] == [False] + [True] * len(cells[1:]):
        dialect = dialect._replace(spaced=True)
    return next(dialect.reader(lines)), dialect


def _by_rows(name: str, lines: list[str], dialects: list[Dialect]) -> Dialect:
    """The one under which most rows have the same number of cells, and more than one."""
    shares = {}
    for dialect in dialects:
        widths = Counter(len(row) for row in dialect.reader(lines) if row)
        width, count = widths.most_common(1)[0]
        shares[dialect] = count / widths.total() if width > 1 else 0
    best = [d for d, share in shares.items() if share > 0.5 and share == max(shares.values())]
    tabs = [dialect for dialect in best if dialect.separator == "\t"]  # Text seldom holds one.
    if len(tabs or best) > 1:
        found = format_values([dialect.separator for dialect in best])
        raise GlassgramError(f"The rows of {name} could be split at {found}. Give --separator.")
    return (tabs or best or [dialects[0]._replace(separator=NO_SEPARATOR)])[0]
