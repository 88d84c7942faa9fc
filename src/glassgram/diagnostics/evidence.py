"""What a validation report examines, and the form in which each part of it answers."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from glassgram.explain.explanations import Explanations
from glassgram.explain.methods import explain
from glassgram.model.model import Model
from glassgram.text.texts import Texts
from glassgram.training.examples import Examples

_SAMPLE_DOCUMENTS = 10_000
_SAMPLE_BYTES = 10_000_000
ROW_NOTE = "Row is the position in the data as given: 0 is the first row, not counting a header."

Severity = Literal["high", "medium", "note"]
Format = Literal["percent", "points", "signed", "count", "number"]


@dataclass(frozen=True, eq=False)
class Evidence:
    model: Model
    texts: Texts
    examples: Examples
    training: tuple[Texts, Examples] | None = None
    newer: Texts | None = None  # Later text without labels, for drift.
    slices: Mapping[str, np.ndarray] = field(default_factory=dict)  # One value a document.
    target_accuracy: float = 0.95
    seed: int = 0
    threads: int = 1
    rows: np.ndarray | None = None  # Where each document stands in its file, if some were left out.

    def row_numbers(self, documents: np.ndarray) -> np.ndarray:
        return documents if self.rows is None else self.rows[documents]

    @functools.cached_property
    def scores(self) -> np.ndarray:
        """documents × outputs."""
        return self.model.scores(self.texts, self.threads)

    @functools.cached_property
    def sample(self) -> np.ndarray:
        """Ascending positions of the documents that costly checks use: all, unless many."""
        order = np.random.default_rng(self.seed).permutation(len(self.texts))[:_SAMPLE_DOCUMENTS]
        fitting = np.searchsorted(np.diff(self.texts.offsets)[order].cumsum(), _SAMPLE_BYTES)
        return np.sort(order[: fitting + 1])

    @functools.cached_property
    def explained(self) -> Explanations:
        """The sample's explanations, for the top-scoring class. Its document i is `sample[i]`."""
        return explain(self.model, self.texts.take(self.sample), threads=self.threads)


class Finding(NamedTuple):
    """A plain sentence or two with the evidence and, where there is one, the remedy.

    It stays in a report that leaves out document text, so it may quote only a phrase that stands in
    five or more documents.
    """

    severity: Severity
    size: float  # Ranks findings of one severity: about the share of documents affected.
    sentence: str


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A table of figures. Its size must not grow with the number of documents."""

    name: str  # Unique in the report: the key in its JSON and among its DataFrames.
    title: str
    frame: pd.DataFrame
    note: str = ""  # How to read it, and how it was measured.
    formats: Mapping[str, Format] = field(default_factory=dict)
    # Columns with text from single documents, or with phrases of fewer than five.
    quotations: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    title: str
    summary: str = ""
    exhibits: tuple[Exhibit, ...] = ()
    findings: tuple[Finding, ...] = ()
    skipped: tuple[str, ...] = ()  # A sentence for each part that could not run, saying why.
