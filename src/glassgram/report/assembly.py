"""Building a report: check the arguments once, then run each section."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassgram.data.documents import as_documents
from glassgram.data.texts import as_column, as_list
from glassgram.display.highlight import join_labels
from glassgram.errors import GlassgramError, check_length, check_share
from glassgram.model.model import Model
from glassgram.model.unseen import encode_known, unseen_rows
from glassgram.report.content import ReportContext, Section, UnseenLabels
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
_CLASS_REASONS = 3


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
    given, numbers = len(texts), np.arange(len(texts)) if rows is None else rows
    codes, strangers = encode_known(model.task, labels, given)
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
    strange = np.isin(kept, list(strangers))
    aside, kept = kept[strange], kept[~strange]
    if not len(kept):
        model.task.encode(labels, given)  # It refuses them, and names the classes.
    names = [join_labels(strangers[i]) for i in aside.tolist()]
    unseen = UnseenLabels(texts.take(aside), names, numbers[aside]) if names else None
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
        unseen=unseen,
        rows=numbers[kept],
    )
    sections = [section(context) for section in _SECTIONS]
    _add_class_reasons(sections, include_text)
    data = identity.describe_data(texts, model.task.decode(context.labels))
    report = Report(
        title="Model validation report",
        about={"Model": identity.describe_model(model), "Data": data},
        documents=len(texts),
        left_out=given - len(texts) - len(aside),
        sections=tuple(sections),
        command=_call(context),
        appendix=learned.appendix(context),
        explorer=build_explorer(context, sections) if include_text else None,
    )
    return report if include_text else report.without_text()


def _add_class_reasons(sections: list[Section], include_text: bool) -> None:
    """A class's top reasons also stand beside its figures."""
    frames = {table.name: table.frame for section in sections for table in section.tables}
    names = ["top_reasons", "rare_reasons"] if include_text else ["top_reasons"]
    found = [frames[name] for name in names if name in frames]
    reasons = pd.concat(found) if found else pd.DataFrame(columns=["label", "phrase"])
    phrases = (
        reasons.groupby("label")
        .head(_CLASS_REASONS)
        .groupby("label")["phrase"]
        .agg(" · ".join)
        .to_dict()
    )
    frames["per_class"]["top_reasons"] = [
        phrases.get(label, "") for label in frames["per_class"]["label"]
    ]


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
