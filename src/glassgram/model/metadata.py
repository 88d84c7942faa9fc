"""How a model was made. Users read it as the dict `model_.record`."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import UNSET, Meta, Struct, UnsetType

from glassgram.text.ignored import Ignored

Share = Annotated[float, Meta(ge=0, le=1)]


class HeldOutMetrics(Struct, frozen=True, omit_defaults=True):
    documents: int
    accuracy: float
    micro_f1: float | None = None
    macro_f1: float | None = None
    interval: list[float] = []  # 95%: of micro_f1 if there is one, or else of accuracy.
    support: list[int] = []  # Each class's documents,
    found: list[int] = []  # and how many of those were given that class.


class PathPoint(Struct, frozen=True):
    """One head on the L1 path."""

    l1: float | None  # None for a fallback.
    l1_on: str
    accuracy: float
    auc: float | None
    regions: int
    units: int
    chosen: bool = False


class HeadChange(Struct, frozen=True):
    """What merging or flattening did, on the documents that it was given."""

    regions_before: int
    regions: int
    agreement: float
    accuracy_before: float
    accuracy: float


class ImportSource(Struct, frozen=True, rename={"library": "from"}):
    library: str
    entries_left_out: int


class Policy(Struct, frozen=True, omit_defaults=True):
    """What is done with a prediction, wherever it is made."""

    # The confidence that spares a review: one for all predictions, or one for each class.
    review_below: Share | list[Share] = 0.0
    codes: list[tuple[str, str]] = []  # Each a phrase and its reason code.


class Metadata(Struct, frozen=True, omit_defaults=True):
    """A field at its default is absent from the record."""

    glassgram: str | None = None
    seed: Annotated[int, Meta(ge=0)] | None = None
    vectors: str | UnsetType | None = UNSET  # Their source; None if training started from none.
    documents: int | None = None
    held_out: HeldOutMetrics | None = None
    l1_path: list[PathPoint] = []
    imported: ImportSource | None = None
    parameters: dict[str, Any] = {}  # From `encode_parameters`.
    # The training table's names for "text" and "label"; a list where there are several.
    columns: dict[str, str | list[str]] = {}
    label_separator: str | None = None
    missing_labels: list[str] = []  # Cells that stand for no label.
    merged: HeadChange | None = None
    flattened: HeadChange | None = None
    filters: list[int] | None = None  # Those that `select_filters` kept.
    without: list[str] = []  # Ignored since training, not in it.
    policy: Policy = Policy()
    other: dict[str, Any] = {}  # Keys that this version does not write, kept as they are.

    def column_names(self, role: str) -> list[str]:
        """Of the "text" or the "label". The default is that word."""
        names = self.columns.get(role, role)
        return [names] if isinstance(names, str) else names

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Metadata":
        other = {k: v for k, v in record.items() if k == "other" or k not in cls.__struct_fields__}
        return msgspec.convert(record | {"other": other}, cls)

    def to_record(self) -> dict[str, Any]:
        record: dict[str, Any] = msgspec.to_builtins(self)
        if self.policy == Policy():  # msgspec omits only the default object itself.
            record.pop("policy", None)
        elif self.policy.codes:
            record["policy"]["codes"] = list(map(list, self.policy.codes))
        other: dict[str, Any] = record.pop("other", {})
        return record | other


def encode_parameters(parameters: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """A random generator cannot be written down, so the seed that it gave stands in for it.
    Parameters that change no result are left out, so that they do not change the file."""
    plain = {k: v for k, v in parameters.items() if k not in ("n_jobs", "verbose")}
    if isinstance(plain["random_state"], np.random.RandomState | np.random.Generator):
        plain["random_state"] = seed
    if plain["ignore"] is not None:
        plain["ignore"] = Ignored.of(plain["ignore"]).entries
    return {name: _to_json(value) for name, value in plain.items()}


def decode_parameters(record: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _from_json(value) for name, value in record.items()}


def _to_json(value: Any) -> Any:
    if isinstance(value, Mapping):  # As pairs, since JSON would turn the label 1 into "1".
        return {"pairs": [_to_json(pair) for pair in value.items()]}
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_to_json(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(value["pairs"])
    return tuple(value) if isinstance(value, list) else value
