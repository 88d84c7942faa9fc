"""The labelled sets, each kept as NAME/train.parquet and NAME/test.parquet."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from glassgram.errors import GlassgramError

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"
SETS = ("yelp", "20news", "cfpb", "banking77", "sst2", "zh_waimai", "de_germeval18")
VALIDATION_FRACTION = 0.2


@dataclass(frozen=True, eq=False)
class Split:
    texts: list[str]
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> "Split":
        return Split([self.texts[row] for row in rows], self.labels[rows])

    def sample(self, n_rows: int | None, seed: int = 0) -> "Split":
        """At most `n_rows`, at random, because some files are sorted by label. None keeps all."""
        if n_rows is None or n_rows >= len(self):
            return self
        return self.take(np.random.default_rng(seed).permutation(len(self))[:n_rows])


def load(folder: Path, name: str, part: str) -> Split:
    """`part` is "train" or "test"."""
    path = folder / name / f"{part}.parquet"
    if not path.is_file():
        raise GlassgramError(
            f"There is no {path}. Give --data a folder that holds {name}/{part}.parquet, "
            "with the columns text and label."
        )
    table = pq.read_table(path, columns=["text", "label"])
    return Split(table["text"].to_pylist(), np.array(table["label"].to_pylist()))


def validation_split(train: Split, seed: int) -> tuple[Split, Split]:
    """Rows to fit on, and rows to score. Every class keeps most of its rows for fitting."""
    order = np.random.default_rng(seed).permutation(len(train))
    held = np.zeros(len(train), bool)
    for label in np.unique(train.labels):
        rows = order[train.labels[order] == label]
        held[rows[: round(VALIDATION_FRACTION * len(rows))]] = True
    return train.take(order[~held[order]]), train.take(order[held[order]])
