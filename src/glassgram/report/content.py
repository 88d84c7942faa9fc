"""What a section is given, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from glassgram.data.texts import Texts
from glassgram.diagnostics.evaluation import Evaluation

ROW_NOTE = "Row is the position in the data as given: 0 is the first row, not counting a header."
Severity = Literal["high", "medium", "note"]


@dataclass(frozen=True, eq=False)
class ReportContext(Evaluation):
    newer: Texts | None = None  # Later text without labels, for drift.
    slices: Mapping[str, np.ndarray] = field(default_factory=dict)  # One value a document.
    target_accuracy: float = 0.95
    rows: np.ndarray | None = None  # Where each document stands in its file, if some were left out.

    def row_numbers(self, documents: np.ndarray) -> np.ndarray:
        return documents if self.rows is None else self.rows[documents]


class Finding(NamedTuple):
    """A plain sentence or two with the evidence and, where there is one, the remedy.

    It stays in a report that leaves out document text, so it may quote only a phrase that stands in
    five or more documents.
    """

    severity: Severity
    size: float  # Ranks findings of one severity: about the share of documents affected.
    sentence: str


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
