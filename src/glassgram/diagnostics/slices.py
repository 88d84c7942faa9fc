"""Groups of documents on which the model does worse than on the rest."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from glassgram.diagnostics.edits import QUOTABLE_DOCUMENTS
from glassgram.diagnostics.evidence import Evidence, Exhibit, Finding, Format, Section
from glassgram.diagnostics.uncertainty import SIGNIFICANCE, chance_of_so_few, share_with_interval
from glassgram.regions.unwrapping import unwrap
from glassgram.text.printable import one_line
from glassgram.text.texts import is_missing

MISSING, OTHER = "(missing)", "(other)"
_MOST_VALUES = 20
_MOST_REGIONS = 8
_QUANTILES = 5
_FEW_NUMBERS = 10  # So few distinct numbers are categories, such as stars.
_WEAK_GAP, _MEDIUM_GAP, _HIGH_GAP = 0.02, 0.05, 0.2
_LENGTH, _UNKNOWN, _REGION = "length in tokens", "share of unknown words", "region of the model"
_WORDINGS = {
    _LENGTH: "that are {value} tokens long",
    _UNKNOWN: "in which {value} of the words are unknown",
    _REGION: "in its region {value}",
}

Groups = dict[str, np.ndarray]  # The positions of the documents that have each value.


def section(evidence: Evidence) -> Section:
    correct = evidence.examples.correct(evidence.scores)
    rows, skipped = [], []
    for name, groups in _groupings(evidence):
        if len(groups) > 1:
            rows += [(name, value, len(g), correct[g].sum()) for value, g in groups.items()]
        else:
            skipped.append(
                f"There are no slices by “{name}”: it does not divide these documents into groups "
                f"of {QUOTABLE_DOCUMENTS} or more."
            )
    if not rows:
        return Section("slices", "Weak slices", skipped=tuple(skipped))
    table = _tested(pd.DataFrame(rows, columns=["slice", "value", "documents", "hits"]), correct)
    note = (
        f"A slice is weak if its accuracy is at least {100 * _WEAK_GAP:.0f} points below the "
        f"rest's, and beyond noise after allowing for {len(table):,} comparisons (Fisher's exact "
        f"test, Bonferroni). Values beyond the {_MOST_VALUES} commonest ({_MOST_REGIONS} for "
        f"regions), or of fewer than {QUOTABLE_DOCUMENTS} documents, are pooled as {OTHER}."
    )
    formats: dict[str, Format] = dict.fromkeys(("accuracy", "low", "high", "rest"), "percent")
    exhibit = Exhibit("slices", "Accuracy by slice", table, note, formats | {"documents": "count"})
    summary = (
        f"The documents were grouped into {len(table)} slices. The model does clearly worse on "
        f"{table['weak'].sum() or 'none'} of them."
    )
    findings = _findings(table, len(correct))
    return Section("slices", "Weak slices", summary, (exhibit,), findings, tuple(skipped))


def grouped(values: np.ndarray) -> Groups:
    """Numbers and dates by quantile, anything else by value; missing values apart."""
    column = pd.Series(values, dtype=None if values.dtype.kind in "iufM" else object)
    missing = np.array([is_missing(v) or (isinstance(v, str) and not v.strip()) for v in column])
    present, column = np.flatnonzero(~missing), column[~missing]
    names = np.array([one_line(value, 60) for value in column], object)
    numbers = pd.to_numeric(names, errors="coerce").astype(float)
    many = len(set(names)) > _FEW_NUMBERS
    if many and values.dtype.kind == "M":
        groups = _ranges(values[present], lambda day: str(day.astype("M8[D]")))
    elif many and not np.isnan(numbers).any():
        groups = _ranges(numbers, lambda x: f"{x:,.0f}" if abs(x) >= 1000 else f"{x:.4g}")
    else:
        groups = _categories(names, _MOST_VALUES)
    groups = {name: present[members] for name, members in groups.items()}
    if missing.any():
        groups[MISSING] = np.append(np.flatnonzero(missing), groups.get(MISSING, present[:0]))
    return groups


def _groupings(evidence: Evidence) -> list[tuple[str, Groups]]:
    model, texts, threads = evidence.model, evidence.texts, evidence.threads
    blocks = model.read(texts, lambda r: (np.diff(r.corpus.offsets), r.unknown_share()), threads)
    lengths, unknown = map(np.concatenate, zip(*blocks, strict=True))
    groupings = [
        (_LENGTH, _ranges(lengths, "{:,}".format)),
        (_UNKNOWN, _ranges(unknown, "{:.1%}".format)),
    ]
    regions = unwrap(model, texts, None, threads)
    if len(regions) > 1:
        names = np.array(regions.ids, object)[regions.assignment]
        groupings.append((_REGION, _categories(names, _MOST_REGIONS)))
    return groupings + [(one_line(name), grouped(v)) for name, v in evidence.slices.items()]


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


def _categories(names: np.ndarray, most: int) -> Groups:
    """A rare value is never named: it could be free text, or point to one person."""
    codes, distinct = pd.factorize(names)
    counts = np.bincount(codes) * (distinct != OTHER)
    named = [
        c for c in np.argsort(-counts, kind="stable")[:most] if counts[c] >= QUOTABLE_DOCUMENTS
    ]
    groups = {distinct[code]: np.flatnonzero(codes == code) for code in named}
    others = np.flatnonzero(~np.isin(codes, named))
    return groups | {OTHER: others} if len(others) else groups


def _tested(table: pd.DataFrame, correct: np.ndarray) -> pd.DataFrame:
    hits, size = table.pop("hits").to_numpy(), table["documents"].to_numpy()
    accuracy, low, high = share_with_interval(hits, size)
    rest = (correct.sum() - hits) / (len(correct) - size)
    chance = chance_of_so_few(hits, size, correct.sum(), len(correct))
    weak = (chance < SIGNIFICANCE / len(table)) & (rest - accuracy >= _WEAK_GAP)
    return table.assign(accuracy=accuracy, low=low, high=high, rest=rest, weak=weak)


def _findings(table: pd.DataFrame, n_documents: int) -> tuple[Finding, ...]:
    """One for each way of slicing, about its weakest slice."""
    findings = []
    for name, weak in table[table["weak"]].groupby("slice", sort=False):
        worst = weak.loc[(weak["rest"] - weak["high"]).idxmax()]
        wording = _WORDINGS.get(str(name), "that have “{value}” in the column “{name}”")
        described = wording.format(name=name, value=worst["value"])
        sentence = (
            f"The model is right on {worst['accuracy']:.1%} of the {worst['documents']:,} "
            f"documents {described}, against {worst['rest']:.1%} of the rest."
        )
        if len(weak) > 1:
            sentence += f" It is also weak on {len(weak) - 1} more of these slices."
        share, gap = float(worst["documents"] / n_documents), worst["rest"] - worst["accuracy"]
        # A region near the decision boundary is bound to be weak, and routing catches it.
        if gap < _MEDIUM_GAP or name == _REGION:
            findings.append(Finding("note", share, sentence))
        else:
            sentence += " Review such documents, or train on more of them."
            grave = worst["rest"] - worst["high"] >= _HIGH_GAP
            findings.append(Finding("high" if grave else "medium", share, sentence))
    return tuple(findings)
