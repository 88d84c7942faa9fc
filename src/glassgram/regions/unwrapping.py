"""Unwrapping a head into its linear regions (Zhao et al. 2021, section 2.2)."""

import functools
import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from glassgram.errors import GlassgramError, listed
from glassgram.model.heads import LinearModels
from glassgram.model.merged import pattern_keys
from glassgram.model.model import Model
from glassgram.text.texts import Texts

if TYPE_CHECKING:
    import pandas as pd

_ID_BYTES = 6


@dataclass(frozen=True, eq=False, repr=False)
class Regions:
    """The regions that some documents fall in, largest first.

    Within region r, scores = `intercepts[r]` + `weights[r]` @ θ.
    """

    model: Model
    texts: Texts
    labels: np.ndarray | None  # Positions in the model's classes.
    scores: np.ndarray  # documents × outputs
    patterns: np.ndarray  # regions × bytes
    counts: np.ndarray
    assignment: np.ndarray  # Each document's position in `ids`.
    threads: int = 1

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"Regions(regions={len(self)}, documents={len(self.assignment)})"

    @functools.cached_property
    def ids(self) -> tuple[str, ...]:
        """Names made from the patterns, so a region keeps its name on any documents."""
        return tuple(_name(pattern.tobytes()) for pattern in self.patterns)

    @property
    def weights(self) -> np.ndarray:
        """regions × outputs × filters, computed when first asked for."""
        return self._models.weights

    @property
    def intercepts(self) -> np.ndarray:
        """regions × outputs."""
        return self._models.intercepts

    def documents(self, region: str) -> np.ndarray:
        """The positions of one region's documents."""
        return np.flatnonzero(self.assignment == self._position(region))

    def linear(self, region: str) -> tuple[np.ndarray, np.ndarray]:
        """One region's weights (outputs × filters) and intercepts (outputs)."""
        models = self.model.head.linear_models(self.patterns[[self._position(region)]])
        return models.weights[0], models.intercepts[0]

    @functools.cached_property
    def table(self) -> "pd.DataFrame":
        """One row a region: its `count`, its labels, and its linear model's AUC, accuracy and F1
        on its own documents (`local_`) and on all (`global_`). Undefined cells are missing.

        With two classes the labels are described by `response_mean` and `response_std`. With more,
        by `majority_class` and `majority_share`, and AUC and F1 are means over the classes for
        which they are defined. Without labels there is only `region` and `count`.

        Past 20,000 documents the global columns use a fixed sample of that size. They are filled
        for the largest regions, as far as 20 million scores go (on 20,000 documents, 1,000 regions
        with two classes and 100 with ten), and always for the first ten.
        """
        from glassgram.regions.table import region_table

        return region_table(self)

    @functools.cached_property
    def _models(self) -> LinearModels:
        return self.model.head.linear_models(self.patterns)

    def _position(self, region: str) -> int:
        if region not in self.ids:
            raise GlassgramError(
                f"These documents have no region {region!r}. Use one of {listed(self.ids)}."
            )
        return self.ids.index(region)


def unwrap(model: Model, texts: Texts, labels: np.ndarray | None, threads: int) -> Regions:
    """`labels` are positions in the model's classes."""
    blocks = model.read(texts, lambda r: model.head.scores_and_patterns(r.activations), threads)
    scores, patterns = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    return Regions(model, texts, labels, scores, *distinct(patterns), threads)


def distinct(patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct patterns, commonest first; their counts; and each row's position among them."""
    _, first, inverse, counts = np.unique(
        pattern_keys(patterns), return_index=True, return_inverse=True, return_counts=True
    )
    order = np.argsort(-counts, kind="stable")
    return patterns[first[order]], counts[order], np.argsort(order)[inverse]


def _name(pattern: bytes) -> str:
    """The letter keeps a spreadsheet from reading the name as a number."""
    if len(pattern) > _ID_BYTES:
        pattern = hashlib.blake2b(pattern, digest_size=_ID_BYTES).digest()
    return "r" + pattern.hex()
