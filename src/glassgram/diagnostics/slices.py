"""Slicing documents into groups, and testing which have lower accuracy than the rest."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from glassgram.data.intervals import wilson_interval
from glassgram.data.texts import is_missing
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS, Evaluation
from glassgram.diagnostics.significance import SIGNIFICANCE, fisher_p_value
from glassgram.regions.unwrapping import unwrap
from glassgram.text.identifiers import has_identifier
from glassgram.text.printable import one_line

MISSING, OTHER = "(missing)", "(other)"
MOST_VALUES = 20
MOST_REGIONS = 8
WEAK_GAP = 0.02
_QUANTILES = 5
_FEW_NUMBERS = 10  # So few distinct numbers are categories, such as stars.

Groups = dict[str, np.ndarray]  # The positions of the documents that have each value.


def group_values(values: np.ndarray, sources: np.ndarray, identifiers: bool = True) -> Groups:
    """Numbers and dates by quantile, anything else by value; missing values apart. Without
    `identifiers`, no value that looks like one is named, and numbers keep three digits."""
    column = pd.Series(values, dtype=None if values.dtype.kind in "iufM" else object)
    missing = np.array([is_missing(v) or (isinstance(v, str) and not v.strip()) for v in column])
    present, column = np.flatnonzero(~missing), column[~missing]
    names = np.array([one_line(value, 60) for value in column], object)
    numbers = pd.to_numeric(names, errors="coerce").astype(float)
    many = len(set(names)) > _FEW_NUMBERS
    if many and values.dtype.kind == "M":
        groups = _ranges(values[present], lambda day: str(day.astype("M8[D]")))
    elif many and not np.isnan(numbers).any():
        shown = numbers if identifiers else np.array([float(f"{x:.3g}") for x in numbers])
        groups = _ranges(shown, lambda x: f"{x:,.0f}" if abs(x) >= 1000 else f"{x:.4g}")
    else:
        names = names if identifiers else np.where(has_identifier(names), OTHER, names)
        groups = _categories(names, sources[present], MOST_VALUES)
    groups = {name: present[members] for name, members in groups.items()}
    if missing.any():
        groups[MISSING] = np.append(np.flatnonzero(missing), groups.get(MISSING, present[:0]))
    return groups


def builtin_groups(evaluation: Evaluation) -> list[Groups]:
    """By length, by unknown share and, if there are several, by region."""
    model, texts, threads = evaluation.model, evaluation.texts, evaluation.threads
    blocks = model.map(texts, lambda r: (np.diff(r.corpus.offsets), r.unknown_share()), threads)
    lengths, unknown = map(np.concatenate, zip(*blocks, strict=True))
    groupings = [_ranges(lengths, "{:,}".format), _ranges(unknown, "{:.1%}".format)]
    regions = unwrap(model, texts, None, threads)
    if len(regions) > 1:
        names = np.array(regions.ids, object)[regions.assignment]
        groupings.append(_categories(names, np.arange(len(names)), MOST_REGIONS))
    return groupings


def _ranges(values: np.ndarray, show: Callable[[Any], str]) -> Groups:
    """Equal values stay together, and a range that would be too small joins its neighbour."""
    order = np.argsort(values, kind="stable")
    ranked, cuts = values[order], [0]
    for quantile in range(1, _QUANTILES):
        cut = np.searchsorted(ranked, ranked[(len(order) * quantile - 1) // _QUANTILES], "right")
        if min(cut - cuts[-1], len(order) - cut) >= QUOTABLE_DOCUMENTS:
            cuts.append(int(cut))
    groups: Groups = {}
    for members in np.split(order, cuts[1:]):
        name = " to ".join(dict.fromkeys(show(end) for end in values[members[[0, -1]]]))
        groups[name] = np.append(groups.get(name, order[:0]), members)
    return groups


def _categories(names: np.ndarray, sources: np.ndarray, most: int) -> Groups:
    """A rare value is never named: it could be free text, or point to one person."""
    codes, distinct = pd.factorize(names)
    counts = np.bincount(codes) * (distinct != OTHER)
    writers = np.bincount(np.unique([codes, sources], axis=1)[0])
    counts[writers < QUOTABLE_DOCUMENTS] = 0
    named = [c for c in np.argsort(-counts, kind="stable")[:most] if counts[c]]
    groups = {distinct[code]: np.flatnonzero(codes == code) for code in named}
    others = np.flatnonzero(~np.isin(codes, named))
    return groups | {OTHER: others} if len(others) else groups


def slice_accuracy(groupings: list[tuple[str, Groups]], correct: np.ndarray) -> pd.DataFrame:
    """One row a group: its accuracy and interval, the rest's accuracy, and whether it is weak."""
    rows = [
        (name, v, len(g), correct[g].sum()) for name, groups in groupings for v, g in groups.items()
    ]
    table = pd.DataFrame(rows, columns=["slice", "value", "documents", "hits"])
    hits, size = table.pop("hits").to_numpy(), table["documents"].to_numpy()
    accuracy, low, high = wilson_interval(hits, size)
    rest = (correct.sum() - hits) / (len(correct) - size)
    chance = fisher_p_value(hits, size, correct.sum(), len(correct))
    weak = (chance < SIGNIFICANCE / len(table)) & (rest - accuracy >= WEAK_GAP)
    table = table.assign(accuracy=accuracy, low=low, high=high)
    return table.assign(other_documents=len(correct) - size, rest=rest, weak=weak)
