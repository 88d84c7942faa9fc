"""From a user's arguments to a report: check them once, then ask each section for its part."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassgram.diagnostics import (
    drift,
    exactness,
    identity,
    learned,
    mistakes,
    performance,
    robustness,
    shortcuts,
    slices,
)
from glassgram.diagnostics.evidence import Evidence, Section
from glassgram.diagnostics.routing import check_target
from glassgram.errors import GlassgramError
from glassgram.model.model import Model
from glassgram.model.task import check_length
from glassgram.report.explorer import explorer
from glassgram.report.record import Report
from glassgram.text.texts import Texts, as_column, as_list, as_texts
from glassgram.training.examples import Examples, examples_for

_SECTIONS = (
    performance.section,
    learned.section,
    shortcuts.section,
    mistakes.section,
    slices.section,
    robustness.section,
    drift.section,
    exactness.section,
    identity.section,
)


def report(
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
    texts = _some_texts(texts, "texts")
    evidence = Evidence(
        model,
        texts,
        examples_for(model.task, labels, len(texts)),
        training=None if training is None else _training(model, training),
        newer=None if newer is None else _some_texts(newer, "newer"),
        slices={} if slices is None else _columns(slices, len(texts)),
        target_accuracy=check_target(target_accuracy, "target_accuracy"),
        threads=threads,
        rows=rows,
    )
    sections = [section(evidence) for section in (*_SECTIONS, learned.appendix)]
    if not include_text:
        sections = [_without_quotations(section) for section in sections]
    return Report(
        documents=len(texts),
        classes=len(model.task.classes),
        multilabel=model.task.multilabel,
        sections=tuple(sections[:-1]),
        appendix=sections[-1],
        explorer=explorer(evidence) if include_text else None,
        command=_call(evidence, include_text),
    )


def _some_texts(given: Any, name: str) -> Texts:
    texts = as_texts(given, name)
    if not len(texts):
        raise GlassgramError(f"{name} is empty. Give at least one document.")
    return texts


def _training(model: Model, pair: Any) -> tuple[Texts, Examples]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise GlassgramError("training must be a pair, as in training=(texts, labels).")
    texts = _some_texts(pair[0], "training[0]")
    try:
        return texts, examples_for(model.task, pair[1], len(texts))
    except GlassgramError as error:
        raise GlassgramError(f"In training: {error}") from None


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
    exhibits = (
        replace(e, frame=e.frame.drop(columns=list(e.quotations)), quotations=())
        for e in section.exhibits
    )
    return replace(section, exhibits=tuple(exhibits))


def _call(evidence: Evidence, include_text: bool) -> str:
    given = {
        "training=(training_texts, training_labels)": evidence.training is not None,
        "newer=newer_texts": evidence.newer is not None,
        f"slices=table[{list(evidence.slices)!r}]": bool(evidence.slices),
        f"target_accuracy={evidence.target_accuracy!r}": True,
        "include_text=False": not include_text,
    }
    arguments = ["texts", "labels", *(argument for argument, used in given.items() if used)]
    return f"classifier.report({', '.join(arguments)})"
