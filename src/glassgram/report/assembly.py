"""Building a report: check the arguments once, then run each section."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassgram.data.documents import as_documents
from glassgram.data.texts import as_column, as_list
from glassgram.errors import GlassgramError, check_length, check_share
from glassgram.model.model import Model
from glassgram.model.unseen import unseen_rows
from glassgram.report.content import ReportContext, Section
from glassgram.report.explorer import build_explorer
from glassgram.report.report import Report
from glassgram.report.sections import (
    drift,
    faithfulness,
    identity,
    learned,
    mistakes,
    performance,
    robustness,
    shortcuts,
    slices,
)

_SECTIONS = (
    performance.section,
    learned.section,
    shortcuts.section,
    mistakes.section,
    slices.section,
    robustness.section,
    drift.section,
    faithfulness.section,
    identity.section,
)


def build_report(
    model: Model,
    texts: Any,
    labels: Any,
    training: Any = None,
    newer: Any = None,
    slices: Any = None,
    target_accuracy: float = 0.95,
    include_text: bool = True,
    threads: int = 1,
    rows: np.ndarray | None = None,
) -> Report:
    texts = as_documents(texts, model.fields, allow_empty=False)
    codes, given = model.task.encode(labels, len(texts)), len(texts)
    training = (
        None if training is None else model.task.encode_pair(training, model.fields, "training")
    )
    newer = None if newer is None else as_documents(newer, model.fields, "newer", allow_empty=False)
    columns = {} if slices is None else _columns(slices, given)
    target_accuracy = check_share("target_accuracy", target_accuracy)
    knowing = model
    if training and model.fingerprints is None:
        knowing = replace(model, fingerprints=np.empty(0, np.uint32)).with_training_texts(
            training[0], threads
        )
    kept = unseen_rows(texts, threads, knowing)
    texts = texts if len(kept) == given else texts.take(kept)
    context = ReportContext(
        model,
        texts,
        codes[kept],
        training,
        threads=threads,
        include_text=include_text,
        newer=newer,
        slices={name: values[kept] for name, values in columns.items()},
        target_accuracy=target_accuracy,
        rows=kept if rows is None else rows[kept],
    )
    sections = [section(context) for section in (*_SECTIONS, learned.appendix)]
    if not include_text:
        sections = [_without_quotations(section) for section in sections]
    return Report(
        documents=len(texts),
        left_out=given - len(texts),
        classes=len(model.task.classes),
        multilabel=model.task.multilabel,
        sections=tuple(sections[:-1]),
        appendix=sections[-1],
        explorer=build_explorer(context) if include_text else None,
        command=_call(context),
    )


def _columns(table: Any, n_documents: int) -> dict[str, np.ndarray]:
    if not isinstance(table, Mapping) and not hasattr(table, "columns"):
        raise GlassgramError(
            "slices must be a dict or a DataFrame of columns, as in slices=table[['state']]."
        )
    names = table if isinstance(table, Mapping) else getattr(table, "column_names", table.columns)
    columns = {}
    for name in names:
        place = f"slices[{name!r}]"
        values = as_list(as_column(table[name], place))
        check_length(place, len(values), n_documents)
        columns[str(name)] = pd.Series(values).to_numpy()
    return columns


def _without_quotations(section: Section) -> Section:
    tables = (
        replace(e, frame=e.frame.drop(columns=list(e.quotations)), quotations=())
        for e in section.tables
    )
    return replace(section, tables=tuple(tables))


def _call(context: ReportContext) -> str:
    given = {
        "training=(training_texts, training_labels)": context.training is not None,
        "newer=newer_texts": context.newer is not None,
        f"slices=table[{list(context.slices)!r}]": bool(context.slices),
        f"target_accuracy={context.target_accuracy!r}": True,
        "include_text=False": not context.include_text,
    }
    arguments = ["texts", "labels", *(argument for argument, used in given.items() if used)]
    return f"classifier.report({', '.join(arguments)})"
