"""A fit's parameters, checked once."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from glassgram import limits
from glassgram.errors import (
    GlassgramError,
    check_amount,
    check_choice,
    check_count,
    check_optional_count,
)
from glassgram.model.features.filters import Layout
from glassgram.runtime.threads import check_jobs
from glassgram.text.ignored import Ignored
from glassgram.training.penalty import SIDES, Penalty
from glassgram.training.recipe import MOST_FILTERS


@dataclass(frozen=True)
class Settings:
    """`TextClassifier` documents the parameters that these come from."""

    widths: tuple[int, ...]
    n_filters: int | None
    hidden: tuple[int, ...]
    vectors: str | os.PathLike[str] | None
    dimension: int
    freeze_vectors: bool
    counts: bool | None
    correct_typos: bool
    penalty: Penalty
    recipe_sparsity: bool  # Whether the recipe chooses the penalty on activations.
    max_regions: int | None
    epochs: int | None
    max_tokens: int | None
    ignored: Ignored
    class_weight: Mapping[Any, float] | str | None
    validation_fraction: float
    seed: int
    threads: int
    verbose: bool

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Settings":
        if not isinstance(given["vectors"], str | os.PathLike | None):
            raise GlassgramError("vectors must be a hub model's name, a folder, a file or None.")
        if not isinstance(given["class_weight"], Mapping | None):
            check_choice("class_weight, if not a dict,", given["class_weight"], ["balanced"])
        if not isinstance(given["counts"], bool | np.bool_ | None):
            raise GlassgramError(f"counts must be True, False or None, not {given['counts']!r}.")
        if given["counts"] and given["max_regions"] and np.size(given["hidden"]):
            raise GlassgramError(
                "The counting term adds hidden units, so it cannot keep to max_regions. Leave out "
                "counts=True, or merge the regions afterwards."
            )
        hidden = _sizes("hidden", given["hidden"], limits.HIDDEN_UNITS)
        widths = tuple(sorted(_sizes("widths", given["widths"], limits.WIDTH)))
        n_filters = check_optional_count("n_filters", given["n_filters"])
        Layout.even(widths, n_filters or MOST_FILTERS).check()
        return cls(
            widths=widths,
            n_filters=n_filters,
            hidden=hidden,
            vectors=given["vectors"],
            dimension=check_count("dimension", given["dimension"], most=limits.DIMENSION),
            freeze_vectors=bool(given["freeze_vectors"]),
            counts=None if given["counts"] is None else bool(given["counts"]),
            correct_typos=bool(given["correct_typos"]),
            penalty=Penalty(
                check_amount("head_l1", given["head_l1"]),
                check_amount("head_l2", given["head_l2"]),
                check_choice("l1_on", given["l1_on"], SIDES),
                check_amount(
                    "activation_l1", 0 if given["activation_l1"] is None else given["activation_l1"]
                ),
            ),
            recipe_sparsity=given["activation_l1"] is None and not hidden,
            max_regions=check_optional_count("max_regions", given["max_regions"]),
            epochs=check_optional_count("epochs", given["epochs"]),
            max_tokens=check_optional_count("max_tokens", given["max_tokens"]),
            ignored=Ignored.of(given["ignore"]),
            class_weight=given["class_weight"],
            validation_fraction=check_amount(
                "validation_fraction", given["validation_fraction"], below=1
            ),
            seed=seed_of(given["random_state"]),
            threads=check_jobs(given["n_jobs"]),
            verbose=bool(given["verbose"]),
        )


def seed_of(random_state: Any) -> int:
    """A seed that can be written down, so that even an unseeded fit can be repeated."""
    if random_state is None:
        return secrets.randbits(31)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4)) >> 1
    return check_count("random_state", random_state, least=0)


def _sizes(name: str, value: Any, most: int) -> tuple[int, ...]:
    values = value if isinstance(value, list | tuple | range | np.ndarray) else [value]
    return tuple(check_count(f"Each of {name}", size, most=most) for size in values)
