"""What the model learned: its top reasons, regions and filters."""

import numpy as np
import pandas as pd

from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.diagnostics.filters import filter_profiles
from glassgram.diagnostics.top_reasons import TOP_REASONS_SAMPLE, top_reasons
from glassgram.explain.attributions import explain_predicted
from glassgram.regions.unwrapping import unwrap
from glassgram.report.content import ROW_NOTE, ReportContext, ReportTable, Section
from glassgram.text.printable import format_count, one_line

_MOST_REASONS = 240
_REASONS_A_CLASS = 3, 10  # With many classes, and with few.
_MOST_REGIONS = 20
_MOST_FILTERS = 400
_CONTEXT = 45  # Characters on each side of a phrase.


def section(context: ReportContext) -> Section:
    tables, skipped = _reasons(context), []
    if not tables:
        skipped.append("There are no top reasons: no phrase here speaks for a prediction.")
    if context.model.network.hidden:
        summary, regions = _regions(context)
        tables.append(regions)
    else:
        summary = "The same weights score every document."
    summary = f"The phrases that do most to decide for each class. {summary}{_sample_note(context)}"
    return Section("learned", "What it learned", summary, tuple(tables), (), tuple(skipped))


def appendix(context: ReportContext) -> Section:
    texts = context.texts.take(context.sample)
    table = filter_profiles(context.model, texts, context.threads, n_phrases=5).table
    dead, repeats = table["dead"].sum(), table["duplicate_of"].notna().sum()
    used = f"{dead:,} of them had no effect on any score" if dead else "All of them are in use"
    alike = f"{repeats:,} nearly repeat{'s' if repeats == 1 else ''}" if repeats else "none repeats"
    summary = (
        f"Each of the {len(table):,} filters looks for one kind of phrase. {used}, and {alike} "
        f"another.{_sample_note(context)}"
    )
    note = (
        "Most important first. Importance is the mean size of a filter's contribution, and the "
        "label is the class that it favours most."
    )
    if len(table) > _MOST_FILTERS:
        note += f" Only the first {_MOST_FILTERS} are listed."
    columns = ["filter", "width", "label", "importance", "weight", "active_share", "top_phrases"]
    shown = table.nlargest(_MOST_FILTERS, "importance")[columns].reset_index(drop=True)
    result = ReportTable("filters", "Filter profiles", shown, note, ("top_phrases",))
    return Section("filters", "Appendix: filters", summary, (result,))


def _sample_note(context: ReportContext) -> str:
    whole = len(context.sample) == len(context.texts)
    return "" if whole else f" Measured on a random {len(context.sample):,} documents."


def _reasons(context: ReportContext) -> list[ReportTable]:
    model, explained, documents = context.model, context.explained, context.sample
    if model.task.multilabel:
        owners, explained = explain_predicted(
            model, explained.texts, threads=context.threads, most=TOP_REASONS_SAMPLE
        )
        documents = documents[owners]
    each = int(np.clip(_MOST_REASONS // len(model.task.classes), *_REASONS_A_CLASS))
    table = top_reasons(explained, each).drop(columns="gain")
    examples = documents[table.pop("example").to_numpy(int)]
    table["row"] = context.row_numbers(examples)
    pairs = zip(examples, table["phrase"], strict=True)
    table["example"] = [_excerpt(context.texts[row], phrase) for row, phrase in pairs]
    common = table["documents"] >= QUOTABLE_DOCUMENTS
    common &= context.quotable(table["phrase"], context.explained.texts)
    rare = table[~common & (table.groupby("label").cumcount() < _REASONS_A_CLASS[0])]
    tables = [
        _reasons_table(
            "top_reasons", "Top reasons for each class", table[common], each, ("example",)
        ),
        _reasons_table(
            "rare_reasons",
            "Rarer reasons, for classes with few common ones",
            rare,
            _REASONS_A_CLASS[0],
            ("phrase", "example"),
        ),
    ]
    return [table for table in tables if len(table.frame)]


def _reasons_table(
    name: str, title: str, table: pd.DataFrame, each: int, quotations: tuple[str, ...]
) -> ReportTable:
    note = (
        f"Up to {each} key phrases a class, those that explain most first. Each stands for the top "
        f"reasons built around it, and the contribution is their mean. {ROW_NOTE}"
    )
    if len(table) > _MOST_REASONS:
        note += f" Only the {_MOST_REASONS} commonest are listed."
        table = table.nlargest(_MOST_REASONS, "documents").sort_index()
    return ReportTable(name, title, table.reset_index(drop=True), note, quotations)


def _excerpt(text: str, phrase: str) -> str:
    line = one_line(text, len(text))
    at = max(line.lower().find(phrase), 0)
    start, end = max(at - _CONTEXT, 0), at + len(phrase) + _CONTEXT
    return ("…" if start else "") + line[start:end].strip() + ("…" if end < len(line) else "")


def _regions(context: ReportContext) -> tuple[str, ReportTable]:
    labels = context.labels[context.sample]
    regions = unwrap(context.model, context.explained.texts, labels, context.threads)
    table = regions.table.head(_MOST_REGIONS).rename(columns={"count": "documents"})
    summary = (
        f"The documents fall in {format_count(len(regions), 'region')} of the head, "
        f"each with its own weights; the largest holds {regions.counts[0] / len(labels):.1%}."
    )
    note = (
        f"Up to {_MOST_REGIONS} regions, largest first. Local figures are for a region's own "
        "documents; global ones apply its weights to all."
    )
    return summary, ReportTable("regions", "Regions", table, note)
