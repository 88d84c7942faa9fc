"""An estimator's parameters in JSON's types, as the model file records them."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from glassgram.text.ignored import Ignored


def to_record(parameters: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """A random generator cannot be written down, so the seed that it gave stands in for it."""
    plain = dict(parameters)
    if isinstance(plain["random_state"], np.random.RandomState | np.random.Generator):
        plain["random_state"] = seed
    if plain["ignore"] is not None:
        plain["ignore"] = Ignored.of(plain["ignore"]).entries
    return {name: _plain(value) for name, value in plain.items()}


def from_record(record: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _restored(value) for name, value in record.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):  # As pairs, since JSON would turn the label 1 into "1".
        return {"pairs": [_plain(pair) for pair in value.items()]}
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value


def _restored(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(value["pairs"])
    return tuple(value) if isinstance(value, list) else value
