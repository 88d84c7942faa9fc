"""Unwrapping a head into its linear regions (Zhao et al. 2021, section 2.2)."""

import functools
import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, format_values
from glassgram.model.heads import LinearModels
from glassgram.model.merged import Head, pattern_keys
from glassgram.model.metadata import HeadChange
from glassgram.model.model import Model
from glassgram.regions.table import METRICS, describe_labels, group_metrics
from glassgram.runtime.matmul import dense
from glassgram.runtime.threads import in_parallel

if TYPE_CHECKING:
    import pandas as pd

_ID_BYTES = 6
_GLOBAL_DOCUMENTS = 20_000
_GLOBAL_SCORES = 20_000_000
_GLOBAL_REGIONS = 10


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
        import pandas as pd

        columns = {"region": list(self.ids), "count": self.counts}
        if self.labels is None or not len(self):
            return pd.DataFrame(columns)
        task, order = self.model.task, np.argsort(self.assignment, kind="stable")
        labels, bounds = self.labels[order], np.concatenate([[0], np.cumsum(self.counts)])
        columns |= describe_labels(task, labels, bounds)
        local = group_metrics(task, self.scores[order], labels, bounds)
        everywhere = self._global_metrics(self.labels)
        for i, name in enumerate(METRICS):
            columns |= {f"local_{name}": local[:, i], f"global_{name}": everywhere[:, i]}
        return pd.DataFrame(columns)

    def _global_metrics(self, labels: np.ndarray) -> np.ndarray:
        task, texts = self.model.task, self.texts
        if len(texts) > _GLOBAL_DOCUMENTS:
            sample = np.random.default_rng(0).choice(len(texts), _GLOBAL_DOCUMENTS, replace=False)
            texts, labels = texts.take(sample), labels[sample]
        activations = self.model.activations(texts, self.threads).astype(float)

        def measure(region: str) -> np.ndarray:
            weights, intercepts = self.linear(region)
            scores = dense(activations, weights) + intercepts
            return group_metrics(task, scores, labels, np.array([0, len(texts)]))[0]

        largest = self.ids[: max(_GLOBAL_REGIONS, _GLOBAL_SCORES // (len(texts) * task.n_outputs))]
        metrics = np.full((len(self), len(METRICS)), np.nan)
        metrics[: len(largest)] = in_parallel(measure, largest, self.threads)
        return metrics

    @functools.cached_property
    def _models(self) -> LinearModels:
        return self.model.head.linear_models(self.patterns)

    def _position(self, region: str) -> int:
        if region not in self.ids:
            raise GlassgramError(
                f"These documents have no region {region!r}. Use one of {format_values(self.ids)}."
            )
        return self.ids.index(region)


def unwrap(model: Model, texts: Texts, labels: np.ndarray | None, threads: int) -> Regions:
    """`labels` are positions in the model's classes."""
    blocks = model.map(texts, lambda f: (f.scores(), model.head.patterns(f.activations)), threads)
    scores, patterns = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    return Regions(model, texts, labels, scores, *unique_patterns(patterns), threads)


def unique_patterns(patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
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


def count_regions(head: Head, activations: np.ndarray) -> int:
    blocks = np.array_split(activations, len(activations) // 2_000 + 1)
    return len(np.unique(pattern_keys(np.concatenate([head.patterns(block) for block in blocks]))))


def compare_heads(
    model: Model, new: Head, activations: np.ndarray, labels: np.ndarray
) -> HeadChange:
    task, before, after = model.task, model.head.scores(activations), new.scores(activations)
    return HeadChange(
        regions_before=count_regions(model.head, activations),
        regions=count_regions(new, activations),
        agreement=task.accuracy(after, task.decide(before)),
        accuracy_before=task.accuracy(before, labels),
        accuracy=task.accuracy(after, labels),
    )
