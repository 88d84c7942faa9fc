"""What the model relies on: its commonest reasons, its regions and its filters."""

import numpy as np
import pandas as pd

from glassgram.diagnostics.edits import QUOTABLE_DOCUMENTS
from glassgram.diagnostics.evidence import ROW_NOTE, Evidence, Exhibit, Format, Section
from glassgram.diagnostics.filters import filter_profiles
from glassgram.diagnostics.top_reasons import top_reasons
from glassgram.explain.methods import explain_predicted
from glassgram.model.merged import MergedHead
from glassgram.regions.unwrapping import unwrap
from glassgram.text.printable import one_line

_MOST_REASONS = 240
_REASONS_A_CLASS = 3, 10  # With many classes, and with few.
_MOST_REGIONS = 20
_MOST_FILTERS = 400
_CONTEXT = 45  # Characters on each side of a phrase.


def section(evidence: Evidence) -> Section:
    exhibits, skipped = _reasons(evidence), []
    if not exhibits:
        skipped.append("There are no top reasons: no phrase here speaks for a prediction.")
    head = evidence.model.head
    if isinstance(head, MergedHead) or len(head.layers) > 1:
        summary, regions = _regions(evidence)
        exhibits.append(regions)
    else:
        summary = "The head is linear: one region, so the same weights score every document."
    summary = f"The phrases that do most to decide for each class. {summary}{_sampled(evidence)}"
    return Section("learned", "What it learned", summary, tuple(exhibits), (), tuple(skipped))


def appendix(evidence: Evidence) -> Section:
    texts = evidence.texts.take(evidence.sample)
    table = filter_profiles(evidence.model, texts, evidence.threads, n_phrases=5).table
    dead, repeats = table["dead"].sum(), table["duplicate_of"].notna().sum()
    used = f"{dead:,} of them had no effect on any score" if dead else "All of them are in use"
    alike = f"{repeats:,} nearly repeat{'s' * int(repeats == 1)}" if repeats else "none repeats"
    summary = (
        f"Each of the {len(table):,} filters looks for one kind of phrase. {used}, and {alike} "
        f"another.{_sampled(evidence)}"
    )
    note = (
        "Most important first. Importance is the mean size of a filter's contribution, and the "
        "label is the class that it favours most."
    )
    if len(table) > _MOST_FILTERS:
        note += f" Only the first {_MOST_FILTERS} are listed."
    columns = ["filter", "width", "label", "importance", "weight", "active_share", "top_phrases"]
    shown = table.nlargest(_MOST_FILTERS, "importance")[columns].reset_index(drop=True)
    formats: dict[str, Format] = {"filter": "count", "width": "count", "importance": "number"}
    formats |= {"weight": "signed", "active_share": "percent"}
    exhibit = Exhibit("filters", "Filter profiles", shown, note, formats, ("top_phrases",))
    return Section("filters", "Appendix: filters", summary, (exhibit,))


def _sampled(evidence: Evidence) -> str:
    whole = len(evidence.sample) == len(evidence.texts)
    return "" if whole else f" Measured on a random {len(evidence.sample):,} documents."


def _reasons(evidence: Evidence) -> list[Exhibit]:
    model, explained, documents = evidence.model, evidence.explained, evidence.sample
    if model.task.multilabel:
        owners, explained = explain_predicted(model, explained.texts, threads=evidence.threads)
        documents = documents[owners]
    each = int(np.clip(_MOST_REASONS // len(model.task.classes), *_REASONS_A_CLASS))
    table = top_reasons(explained, each)
    examples = documents[table.pop("example").to_numpy(int)]
    table["row"] = evidence.row_numbers(examples)
    pairs = zip(examples, table["phrase"], strict=True)
    table["example"] = [_around(evidence.texts[row], phrase) for row, phrase in pairs]
    common = table["documents"] >= QUOTABLE_DOCUMENTS
    rare = table.groupby("label").head(_REASONS_A_CLASS[0])
    rare = rare[rare["documents"] < QUOTABLE_DOCUMENTS]
    exhibits = [
        _exhibit("top_reasons", "Top reasons for each class", table[common], each, ("example",)),
        _exhibit(
            "rare_reasons",
            "Rarer reasons, for classes with few common ones",
            rare,
            _REASONS_A_CLASS[0],
            ("phrase", "example"),
        ),
    ]
    return [exhibit for exhibit in exhibits if len(exhibit.frame)]


def _exhibit(
    name: str, title: str, table: pd.DataFrame, each: int, quotations: tuple[str, ...]
) -> Exhibit:
    note = (
        f"Up to {each} phrases a class, ranked by their total contribution to the documents in "
        f"which they are a top reason for it. The contribution shown is the mean. {ROW_NOTE}"
    )
    if len(table) > _MOST_REASONS:
        note += f" Only the {_MOST_REASONS} commonest are listed."
        table = table.nlargest(_MOST_REASONS, "documents").sort_index()
    formats: dict[str, Format] = {"documents": "count", "contribution": "signed", "row": "count"}
    return Exhibit(name, title, table.reset_index(drop=True), note, formats, quotations)


def _around(text: str, phrase: str) -> str:
    line = one_line(text, len(text))
    at = max(line.lower().find(phrase), 0)
    start, end = max(at - _CONTEXT, 0), at + len(phrase) + _CONTEXT
    return "…" * (start > 0) + line[start:end].strip() + "…" * (end < len(line))


def _regions(evidence: Evidence) -> tuple[str, Exhibit]:
    labels = evidence.examples.labels[evidence.sample]
    regions = unwrap(evidence.model, evidence.explained.texts, labels, evidence.threads)
    table = regions.table.head(_MOST_REGIONS).rename(columns={"count": "documents"})
    summary = (
        f"The documents fall in {len(regions):,} region{'s' * (len(regions) > 1)} of the head, "
        f"each with its own weights; the largest holds {regions.counts[0] / len(labels):.1%}."
    )
    note = (
        f"Up to {_MOST_REGIONS} regions, largest first. Local figures are for a region's own "
        "documents; global ones apply its weights to all."
    )
    formats: dict[str, Format] = {
        name: "number" if name.endswith(("auc", "std")) else "percent"
        for name in table.columns.drop(["region", "majority_class"], errors="ignore")
    }
    formats["documents"] = "count"
    return summary, Exhibit("regions", "Regions", table, note, formats)
