"""Which model was examined, on which data, with which software."""

import hashlib
import json
import platform
from typing import Any

import numba
import numpy as np
import pandas as pd

from glassgram import __version__
from glassgram.diagnostics.evidence import Evidence, Exhibit, Section
from glassgram.model.merged import MergedHead
from glassgram.model.model import Model
from glassgram.model.storage import FORMAT_VERSION, model_bytes
from glassgram.text.printable import one_line
from glassgram.text.texts import Texts
from glassgram.text.tokeniser import TOKENISER_VERSION
from glassgram.training.examples import Examples

_LONGEST_VALUE = 2_000


def section(evidence: Evidence) -> Section:
    model = evidence.model
    versions = {
        "glassgram": __version__,
        "Python": platform.python_version(),
        "NumPy": np.__version__,
        "Numba": numba.__version__,
        "model format": FORMAT_VERSION,
        "tokeniser": TOKENISER_VERSION,
    }
    facts = _model_facts(model) | {"seed of this report": evidence.seed}
    exhibits = (
        _listing("model", "The model", facts),
        _data(evidence),
        _listing("parameters", "Parameters", model.record.get("parameters", {})),
        _listing("versions", "Software that made this report", versions),
    )
    summary = (
        f"A model of {len(model.task.classes):,} {'labels' if model.task.multilabel else 'classes'}"
        f", examined on {len(evidence.texts):,} labelled documents."
    )
    return Section("identity", "Identity", summary, exhibits)


def data_hash(texts: Texts, examples: Examples | None = None) -> str:
    """SHA-256 of the texts' number and lengths, their UTF-8 bytes, and their labels as JSON."""
    digest = hashlib.sha256(np.append(len(texts), np.diff(texts.offsets)).astype("<i8").tobytes())
    digest.update(texts.data[texts.offsets[0] : texts.offsets[-1]].data)
    if examples is not None:
        digest.update(json.dumps(examples.task.named(examples.labels), default=str).encode())
    return digest.hexdigest()


def _model_facts(model: Model) -> dict[str, Any]:
    record = model.record
    facts = {
        "SHA-256 of the model file": hashlib.sha256(model_bytes(model)).hexdigest(),
        "labels a document": "any number" if model.task.multilabel else "one",
        "classes": len(model.task.classes),
        "filters": model.bank.layout.n_filters,
        "head": _head(model),
        "pretrained vectors": record.get("vectors"),
        "training documents": record.get("documents", "not recorded"),
        "training seed": record.get("seed", "not recorded"),
        "made with glassgram": record.get("glassgram", "not recorded"),
        "ignored": ", ".join(model.encoder.ignored.entries) or "nothing",
    }
    if record.get("without"):
        facts["ignored only since training"] = ", ".join(record["without"])
    return facts


def _head(model: Model) -> str:
    if isinstance(model.head, MergedHead):
        return f"merged into {len(model.head.weights):,} regions"
    hidden = [str(len(layer.biases)) for layer in model.head.layers[:-1]]
    return f"hidden layers of {', '.join(hidden)} units" if hidden else "linear"


def _data(evidence: Evidence) -> Exhibit:
    rows = [("examined", len(evidence.texts), data_hash(evidence.texts, evidence.examples))]
    if evidence.training is not None:
        rows.append(("training", len(evidence.training[0]), data_hash(*evidence.training)))
    if evidence.newer is not None:
        rows.append(("newer", len(evidence.newer), data_hash(evidence.newer)))
    return Exhibit(
        "data",
        "The data",
        pd.DataFrame(rows, columns=["data", "documents", "sha256"]),
        "Each hash covers the texts and their labels, in order, whatever file they came from.",
        {"documents": "count"},
    )


def _listing(name: str, title: str, facts: dict[str, Any]) -> Exhibit:
    rows = [
        (item, "none" if value is None else one_line(value, _LONGEST_VALUE))
        for item, value in facts.items()
    ]
    return Exhibit(name, title, pd.DataFrame(rows, columns=["item", "value"]))
