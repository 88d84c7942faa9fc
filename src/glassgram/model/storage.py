"""The model file: safetensors, with a JSON description in its header. See `docs/model-file.md`."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from glassgram import limits
from glassgram.errors import GlassgramError, check_count
from glassgram.model.declared import Declared, check_declared, layout_of
from glassgram.model.filters import FilterBank
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.merged import Head, MergedHead, Router, pattern_keys
from glassgram.model.model import Model
from glassgram.model.task import Task
from glassgram.runtime.atomic import PathLike, whole_file
from glassgram.text.encoder import Encoder
from glassgram.text.ignored import Ignored
from glassgram.text.texts import Texts
from glassgram.text.tokeniser import TOKENISER_VERSION
from glassgram.text.vocabulary import Vocabulary

FORMAT_VERSION = 1
Tensors = dict[str, np.ndarray]


def save_model(model: Model, path: PathLike) -> None:
    content = model_bytes(model)
    with whole_file(path) as stream:
        stream.write(content)


def model_bytes(model: Model) -> bytes:
    """The file's content. The same model always gives the same bytes."""
    description, tensors = _taken_apart(model)
    description["sha256"] = _digest(description, tensors)
    return safetensors.numpy.save(tensors, {"glassgram": json.dumps(description)})


def load_model(path: PathLike) -> Model:
    """Read a model file. Nothing in it is run; every size is checked before a kernel sees it."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise GlassgramError(f"There is no model file {path}. Check the path.")
    file.open("rb").close()  # Lets the system name a lack of permission, which is not damage.
    try:
        with safetensors.safe_open(file, "np") as content:
            description = json.loads(content.metadata()["glassgram"])
            newer = description["format"] > FORMAT_VERSION
            if not newer and description["tokeniser"] <= TOKENISER_VERSION:
                tensors = _read_tensors(description, content)
                if description.pop("sha256") != _digest(description, tensors):
                    raise ValueError("its checksum does not match")
                return _put_together(description, tensors)
    except MemoryError:
        raise GlassgramError(f"There is not enough memory to load {path}. Free some.") from None
    except Exception as error:  # Damage can take any form, and the remedy is the same for all.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise GlassgramError(
            f"{path} is damaged or is not a glassgram model ({cause}). Copy or train it again."
        ) from None
    raise GlassgramError(
        f"{path} was saved by a newer glassgram (format {description['format']}, tokeniser "
        f"{description.get('tokeniser')}; this one reads up to {FORMAT_VERSION} and "
        f"{TOKENISER_VERSION}). Upgrade glassgram."
    )


def _read_tensors(description: dict[str, Any], content: Any) -> Tensors:
    parts = {name: content.get_slice(name) for name in content.keys()}  # noqa: SIM118
    declared = {n: Declared(part.get_dtype(), tuple(part.get_shape())) for n, part in parts.items()}
    check_declared(description, declared)
    return {name: content.get_tensor(name) for name in declared}


def _digest(description: dict[str, Any], tensors: Tensors) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].data)
    return digest.hexdigest()


def _taken_apart(model: Model) -> tuple[dict[str, Any], Tensors]:
    bank, vocabulary = model.bank, model.encoder.vocabulary
    head = model.head
    network = head.router.network if isinstance(head, MergedHead) else head
    description = {
        "format": FORMAT_VERSION,
        "tokeniser": TOKENISER_VERSION,
        "max_tokens": model.encoder.max_tokens,
        "widths": bank.layout.widths,
        "counts": bank.layout.counts,
        "hidden": [len(layer.biases) for layer in network.layers[:-1]],
        "classes": model.task.classes.tolist(),
        "class_dtype": model.task.classes.dtype.name,
        "record": model.record,
    }
    if model.encoder.ignored.entries:
        description["ignore"] = model.encoder.ignored.entries
    if not bank.layout.hanging:
        description["hanging"] = False
    if model.encoder.unknown_row:
        description["unknown_row"] = model.encoder.unknown_row
    tensors = {
        "words.utf8": vocabulary.words.data,
        "words.offsets": vocabulary.words.offsets,
        "words.keys": vocabulary.keys,
        "words.vectors": bank.vectors,
        "filters.weights": bank.weights,
        "filters.biases": bank.biases,
        "filters.mean": model.mean_activations,
    }
    if model.task.thresholds is not None:
        tensors["labels.thresholds"] = model.task.thresholds
    for depth, layer in enumerate(network.layers):
        tensors |= {f"head.{depth}.weights": layer.weights, f"head.{depth}.biases": layer.biases}
    if isinstance(head, MergedHead):
        description["merged"] = {
            "regions": len(head.router.patterns),
            "clusters": len(head.weights),
        }
        tensors |= _merged_tensors(head)
    # JSON turns keys into strings, and the digest must see what a reader will.
    description = json.loads(json.dumps(description))
    return description, {name: np.ascontiguousarray(array) for name, array in tensors.items()}


def _merged_tensors(head: MergedHead) -> Tensors:
    return {
        "merged.patterns": head.router.patterns,
        "merged.clusters": head.router.clusters,
        "merged.centres": head.router.centres,
        "merged.weights": head.weights,
        "merged.intercepts": head.intercepts,
    }


def _put_together(description: dict[str, Any], tensors: Tensors) -> Model:
    """The tensors' types and shapes are known to be right; their values are checked here."""
    for name, array in tensors.items():
        if array.dtype.kind == "f" and not max(array.max(), -array.min()) <= limits.MAGNITUDE:
            raise ValueError(f"{name} holds a value that is not finite, or is too large")
    vectors = tensors["words.vectors"]
    if vectors[0].any():
        raise ValueError("row 0 of words.vectors is not zero")
    weights, biases = tensors["filters.weights"], tensors["filters.biases"]
    return Model(
        _encoder(description, _vocabulary(tensors)),
        FilterBank(layout_of(description), vectors, weights, biases),
        _head(description, tensors),
        _task(description, tensors),
        tensors["filters.mean"],
        _record(description["record"]),
    )


def _record(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict) or not isinstance(record.get("parameters", {}), dict):
        raise ValueError("its record or its parameters are not a JSON object")
    check_count("the seed", record.get("seed", 0), least=0)
    return record


def _encoder(description: dict[str, Any], vocabulary: Vocabulary) -> Encoder:
    max_tokens, unknown_row = description["max_tokens"], description.get("unknown_row", 0)
    return Encoder(
        vocabulary,
        None if max_tokens is None else check_count("max_tokens", max_tokens, most=2**31),
        check_count("unknown_row", unknown_row, least=0, most=len(vocabulary)),
        Ignored.of(description.get("ignore")),
    )


def _vocabulary(tensors: Tensors) -> Vocabulary:
    data, offsets = tensors["words.utf8"], tensors["words.offsets"]
    if offsets[0] != 0 or offsets[-1] != len(data) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("words.offsets do not ascend from 0 to the end of words.utf8")
    vocabulary = Vocabulary(Texts(data, offsets), tensors["words.keys"])
    vocabulary.words.decode(0, len(data))
    if (data[offsets[offsets < len(data)]] >> 6 == 0b10).any():
        raise ValueError("words.offsets cut a character in two")
    if not vocabulary.is_well_hashed():
        raise ValueError("words.keys are not distinct hashes")
    return vocabulary


def _task(description: dict[str, Any], tensors: Tensors) -> Task:
    labels, dtype = description["classes"], np.dtype(description["class_dtype"])
    if dtype.kind not in "biufO" or not all(isinstance(c, str | int | float) for c in labels):
        raise ValueError("its classes are not strings or numbers")
    classes = np.array(list(labels), dtype)
    if classes.tolist() != labels or len(set(labels)) < len(labels):
        raise ValueError(f"its classes are not distinct values of type {dtype}")
    return Task(classes, tensors.get("labels.thresholds"))


def _head(description: dict[str, Any], tensors: Tensors) -> Head:
    network = _network(tensors, len(description["hidden"]) + 1)
    if "merged" not in description:
        return network
    patterns, clusters, centres, weights, intercepts = (
        tensors[f"merged.{name}"]
        for name in ("patterns", "clusters", "centres", "weights", "intercepts")
    )
    keys = pattern_keys(patterns)
    if (keys[1:] <= keys[:-1]).any():
        raise ValueError("merged.patterns do not ascend")
    if clusters.min() < 0 or clusters.max() >= len(centres):
        raise ValueError("merged.clusters names a cluster that does not exist")
    return MergedHead(Router(network, patterns, clusters, centres), weights, intercepts)


def _network(tensors: Tensors, n_layers: int) -> NetworkHead:
    layers = tuple(
        Layer(tensors[f"head.{depth}.weights"], tensors[f"head.{depth}.biases"])
        for depth in range(n_layers)
    )
    largest = limits.MAGNITUDE**2 * limits.DIMENSION * limits.WIDTH  # Of any activation.
    for weights, _ in layers:
        largest = largest * np.abs(weights).sum(axis=1).max() + limits.MAGNITUDE
        if largest > limits.SCORE:
            raise ValueError("its head's weights are so large that scores could overflow")
    return NetworkHead(layers)
