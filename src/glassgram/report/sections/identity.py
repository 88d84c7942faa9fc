"""Identity: hashes and versions of the model, the data and the software."""

import hashlib
import json
import platform
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import pandas as pd

from glassgram.data.texts import Texts
from glassgram.model.migrations import FORMAT_VERSION
from glassgram.model.model import Model
from glassgram.model.storage import model_sha256
from glassgram.report.content import ReportContext, ReportTable, Section
from glassgram.text.identifiers import has_identifier
from glassgram.text.printable import format_count, one_line
from glassgram.text.tokeniser import TOKENISER_VERSION
from glassgram.version import __version__

_LONGEST_VALUE = 2_000
_SHORT_HASH = 12
_UNKNOWN = "not recorded"


def section(context: ReportContext) -> Section:
    model = context.model
    versions = {
        "glassgram": __version__,
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "Numba": numba.__version__,
        "model format": FORMAT_VERSION,
        "tokeniser": TOKENISER_VERSION,
    }
    parameters = dict(model.metadata.parameters)
    if parameters.get("ignore"):
        parameters["ignore"] = _entries(parameters["ignore"], context)
    facts = _model_facts(context) | {"seed of this report": context.seed}
    tables = (
        _listing("model", "The model", facts),
        _data(context),
        _listing("parameters", "Parameters", parameters),
        _listing("versions", "Software that made this report", versions),
    )
    summary = (
        f"A model of {len(model.task.classes):,} {'labels' if model.task.multilabel else 'classes'}"
        f", examined on {len(context.texts):,} labelled documents."
    )
    return Section("identity", "Identity", summary, tables)


def describe_model(model: Model) -> str:
    kind = "labels, any number a document" if model.task.multilabel else "classes"
    return f"{len(model.task.classes):,} {kind}; SHA-256 {model_sha256(model)[:_SHORT_HASH]}"


def describe_data(texts: Texts, labels: list[Any] | None = None) -> str:
    documents = format_count(len(texts), "document" if labels is None else "labelled document")
    return f"{documents}; SHA-256 {data_hash(texts, labels)[:_SHORT_HASH]}"


def data_hash(texts: Texts, labels: list[Any] | None) -> str:
    """SHA-256 of the texts' number and lengths, their UTF-8 bytes, and their labels as JSON."""
    digest = hashlib.sha256(np.append(len(texts), np.diff(texts.offsets)).astype("<i8").tobytes())
    digest.update(texts.data[texts.offsets[0] : texts.offsets[-1]].data)
    if labels is not None:
        digest.update(json.dumps(labels, default=str).encode())
    return digest.hexdigest()


def _entries(entries: Sequence[str], context: ReportContext) -> list[str]:
    hidden = has_identifier(entries) & (not context.include_text)
    return [
        "(an identifier)" if hide else entry for entry, hide in zip(entries, hidden, strict=True)
    ]


def _model_facts(context: ReportContext) -> dict[str, Any]:
    model, metadata = context.model, context.model.metadata
    facts: dict[str, Any] = {
        "SHA-256 of the model file": model_sha256(model),
        "labels a document": "any number" if model.task.multilabel else "one",
        "classes": len(model.task.classes),
        "filters": len(model.filter_widths),
        "counted features": 0 if model.counts is None else len(model.counts.weights) - 1,
        "reads typos": "yes" if model.encoder.typo_words else "no",
        "head": _head(model),
        "pretrained vectors": metadata.vectors or None,
        "training documents": metadata.documents or _UNKNOWN,
        "training seed": _UNKNOWN if metadata.seed is None else metadata.seed,
        "made with glassgram": metadata.glassgram or _UNKNOWN,
        "ignored": ", ".join(_entries(model.encoder.ignored.entries, context)) or "nothing",
    }
    if metadata.policy.review_below:
        facts["review below a confidence of"] = metadata.policy.review_below
    if metadata.policy.codes:
        facts["phrases with a reason code"] = len(metadata.policy.codes)
    if metadata.without:
        facts["ignored only since training"] = ", ".join(_entries(metadata.without, context))
    return facts


def _head(model: Model) -> str:
    if model.n_clusters:
        return f"merged into {model.n_clusters:,} regions"
    hidden = ", ".join(map(str, model.network.hidden))
    return f"hidden layers of {hidden} units" if hidden else "linear"


def _data(context: ReportContext) -> ReportTable:
    sets = {"examined": (context.texts, context.labels), "training": context.training}
    rows = [
        (name, len(s[0]), data_hash(s[0], context.task.decode(s[1])))
        for name, s in sets.items()
        if s
    ]
    if context.newer is not None:
        rows.append(("newer", len(context.newer), data_hash(context.newer, None)))
    return ReportTable(
        "data",
        "The data",
        pd.DataFrame(rows, columns=["data", "documents", "sha256"]),
        "Each hash covers the texts and their labels, in order, whatever file they came from.",
    )


def _listing(name: str, title: str, facts: dict[str, Any]) -> ReportTable:
    rows = [
        (item, "none" if value is None else one_line(value, _LONGEST_VALUE))
        for item, value in facts.items()
    ]
    return ReportTable(name, title, pd.DataFrame(rows, columns=["item", "value"]))
