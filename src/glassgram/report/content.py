"""What a section is given, and what it returns."""

import functools
import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from glassgram.data.texts import Texts
from glassgram.diagnostics.evaluation import Evaluation
from glassgram.diagnostics.mistakes import rank_mistakes
from glassgram.text.patterns import PATTERN_PREFIX

ROW_NOTE = "Row is the position in the data as given: 0 is the first row, not counting a header."
Severity = Literal["high", "medium", "note"]


class UnseenLabels(NamedTuple):
    """Documents with a label that is not one of the model's."""

    texts: Texts
    labels: list[str]
    rows: np.ndarray


@dataclass(frozen=True, eq=False)
class ReportContext(Evaluation):
    newer: Texts | None = None  # Later text without labels, for drift.
    slices: Mapping[str, np.ndarray] = field(default_factory=dict)  # One value a document.
    target_accuracy: float = 0.95
    unseen: UnseenLabels | None = None  # Documents that were set aside for their labels.
    rows: np.ndarray | None = None  # Where each document stands in its file, if some were left out.

    @functools.cached_property
    def mistakes(self) -> np.ndarray:
        """The most confident first."""
        return rank_mistakes(self)[0]

    def row_numbers(self, documents: np.ndarray) -> np.ndarray:
        return documents if self.rows is None else self.rows[documents]


class Example(NamedTuple):
    """A document that shows a finding: its prediction before and after a change."""

    row: int
    data: str  # "examined" or "newer".
    label: str | None
    before: str
    change: str
    after: str
    # An excerpt, in pieces that are "added", "removed", "reason" or "". Empty without text.
    pieces: tuple[tuple[str, str], ...]


class Finding(NamedTuple):
    """A plain sentence or two with the evidence and, where there is one, the remedy.

    The sentence stays in a report that leaves out document text, so it may quote only a phrase that
    stands in five or more documents.
    """

    severity: Severity
    size: float  # Ranks findings of one severity: about the share of documents affected.
    sentence: str
    table: str  # The name of the one that holds its figures.
    examples: tuple[Example, ...] = ()
    fix: tuple[str, ...] = ()  # What to give `without`.

    @property
    def commands(self) -> list[str]:
        """The fix, in Python and on the command line."""
        if not self.fix:
            return []
        patterns = [
            e.removeprefix(PATTERN_PREFIX) for e in self.fix if e.startswith(PATTERN_PREFIX)
        ]
        words = [entry for entry in self.fix if not entry.startswith(PATTERN_PREFIX)]
        arguments = [word for pattern in patterns for word in ("--pattern", pattern)]
        # A leading dash would be read as an option.
        arguments += ["--"] if any(word.startswith("-") for word in words) else []
        return [
            f"clf.without({json.dumps(self.fix, ensure_ascii=False)})",
            shlex.join(["glassgram", "without", "MODEL", "--out", "FIXED", *arguments, *words]),
        ]


class Headline(NamedTuple):
    measure: str
    value: str
    detail: str


@dataclass(frozen=True, eq=False)
class ReportTable:
    """A table of figures. Its size must not grow with the number of documents."""

    name: str  # Unique in the report: the key in its JSON and among its DataFrames.
    title: str
    frame: pd.DataFrame
    note: str = ""  # How to read it, and how it was measured.
    # Columns with text from single documents, or with phrases of fewer than five.
    quotations: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    title: str
    summary: str = ""
    tables: tuple[ReportTable, ...] = ()
    findings: tuple[Finding, ...] = ()
    skipped: tuple[str, ...] = ()  # A sentence for each part that could not run, saying why.
    headlines: tuple[Headline, ...] = ()  # For the top of the page.

    @classmethod
    def of(
        cls, name: str, title: str, summary: str, parts: list["Part"], skipped: Sequence[str] = ()
    ) -> "Section":
        tables = tuple(table for part in parts for table in part.tables)
        findings = tuple(finding for part in parts for finding in part.findings)
        headlines = tuple(headline for part in parts for headline in part.headlines)
        return cls(name, title, summary, tables, findings, tuple(skipped), headlines)


class Part(NamedTuple):
    """Some of a section."""

    tables: list[ReportTable]
    findings: list[Finding]
    headlines: tuple[Headline, ...] = ()
