"""Weak slices: groups of documents on which the model does worse."""

import numpy as np
import pandas as pd

from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.diagnostics.slices import (
    MOST_REGIONS,
    MOST_VALUES,
    OTHER,
    WEAK_GAP,
    Groups,
    builtin_groups,
    group_values,
    slice_accuracy,
)
from glassgram.report.content import Finding, ReportContext, ReportTable, Section
from glassgram.report.examples import from_mistakes
from glassgram.text.printable import one_line

_MEDIUM_GAP, _HIGH_GAP = 0.05, 0.2
_LENGTH, _UNKNOWN, _REGION = "length in tokens", "share of unknown words", "region of the model"
_WORDINGS = {
    _LENGTH: "that are {value} tokens long",
    _UNKNOWN: "in which {value} of the words are unknown",
    _REGION: "in its region {value}",
}


def section(context: ReportContext) -> Section:
    groupings = list(zip(_WORDINGS, builtin_groups(context), strict=False))
    writers = context.sources(context.texts) if context.slices else np.empty(0)
    for name, values in context.slices.items():
        groupings.append((one_line(name), group_values(values, writers, context.include_text)))
    skipped = tuple(
        f"There are no slices by “{name}”: it does not divide these documents into groups "
        f"of {QUOTABLE_DOCUMENTS} or more."
        for name, groups in groupings
        if len(groups) < 2
    )
    if len(skipped) == len(groupings):
        return Section("slices", "Weak slices", skipped=skipped)
    table = slice_accuracy([pair for pair in groupings if len(pair[1]) > 1], context.correct)
    note = (
        f"A slice is weak if its accuracy is at least {100 * WEAK_GAP:.0f} points below the "
        f"rest's, and beyond noise after allowing for {len(table):,} comparisons. Rest is the "
        f"accuracy on the other documents. Values beyond the {MOST_VALUES} commonest "
        f"({MOST_REGIONS} for regions), or of fewer than {QUOTABLE_DOCUMENTS} documents, are "
        f"pooled as {OTHER}."
    )
    result = ReportTable("slices", "Accuracy by slice", table, note)
    summary = (
        f"The documents were grouped into {len(table)} slices. The model does clearly worse on "
        f"{table['weak'].sum() or 'none'} of them."
    )
    findings = _findings(context, table, dict(groupings))
    return Section("slices", "Weak slices", summary, (result,), findings, skipped)


def _findings(
    context: ReportContext, table: pd.DataFrame, groupings: dict[str, Groups]
) -> tuple[Finding, ...]:
    """One for each way of slicing, about its weakest slice."""
    findings = []
    for name, weak in table[table["weak"]].groupby("slice", sort=False):
        worst = weak.loc[(weak["rest"] - weak["high"]).idxmax()]
        wording = _WORDINGS.get(str(name), "that have “{value}” in the column “{name}”")
        described = wording.format(name=name, value=worst["value"])
        sentence = (
            f"The model is right on {worst['accuracy']:.1%} of the {worst['documents']:,} "
            f"documents {described}, against {worst['rest']:.1%} of the other "
            f"{worst['other_documents']:,}."
        )
        if len(weak) > 1:
            sentence += f" It is also weak on {len(weak) - 1} more of these slices."
        share, gap = worst["documents"] / len(context.texts), worst["rest"] - worst["accuracy"]
        evidence = "slices", from_mistakes(context, groupings[str(name)][worst["value"]])
        # A region near the decision boundary is bound to be weak, and routing catches it.
        if gap < _MEDIUM_GAP or name == _REGION:
            findings.append(Finding("note", share, sentence, *evidence))
        else:
            sentence += " Review such documents, or train on more of them."
            grave = worst["rest"] - worst["high"] >= _HIGH_GAP
            findings.append(Finding("high" if grave else "medium", share, sentence, *evidence))
    return tuple(findings)
