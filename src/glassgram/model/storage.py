"""The model file: safetensors, with a JSON description in its header. See `docs/model-file.md`."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from glassgram import limits
from glassgram.errors import GlassgramError, check_count
from glassgram.model.filters import FilterBank, Layout
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.merged import MAX_CLUSTERS, Head, MergedHead, Router, pattern_keys
from glassgram.model.model import Model
from glassgram.model.task import Task
from glassgram.runtime.atomic import PathLike, whole_file
from glassgram.text.encoder import Encoder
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
                tensors = {name: content.get_tensor(name) for name in content.keys()}  # noqa: SIM118
                if description.pop("sha256") != _digest(description, tensors):
                    raise ValueError("its checksum does not match")
                return _put_together(description, tensors)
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
    layout = Layout(
        tuple(check_count("a width", w, most=limits.WIDTH) for w in description["widths"]),
        tuple(check_count("a filter count", n) for n in description["counts"]),
        bool(description.get("hanging", True)),
    )
    check_count("the number of filters", layout.n_filters, most=limits.FILTERS)
    check_count("the number of slots", layout.n_slots, most=limits.SLOTS)
    vocabulary, task = _vocabulary(tensors), _task(description, tensors)
    dimension = check_count("dimension", tensors["words.vectors"].shape[1], most=limits.DIMENSION)
    bank = FilterBank(
        layout,
        _checked(tensors, "words.vectors", "f4", len(vocabulary) + 1, dimension),
        _checked(tensors, "filters.weights", "f4", layout.n_slots, dimension),
        _checked(tensors, "filters.biases", "f4", layout.n_filters),
    )
    return Model(
        _encoder(description, vocabulary),
        bank,
        _head(description, tensors, layout.n_filters, task.n_outputs),
        task,
        _checked(tensors, "filters.mean", "f8", layout.n_filters),
        dict(description["record"]),
    )


def _encoder(description: dict[str, Any], vocabulary: Vocabulary) -> Encoder:
    max_tokens, unknown_row = description["max_tokens"], description.get("unknown_row", 0)
    return Encoder(
        vocabulary,
        max_tokens and check_count("max_tokens", max_tokens, most=2**31),
        check_count("unknown_row", unknown_row, least=0, most=len(vocabulary)),
    )


def _vocabulary(tensors: Tensors) -> Vocabulary:
    size = check_count("the number of words", len(tensors["words.keys"]), most=limits.WORDS)
    offsets = _checked(tensors, "words.offsets", "i8", size + 1)
    if offsets[0] != 0 or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("words.offsets do not ascend from 0")
    words = Texts(_checked(tensors, "words.utf8", "u1", offsets[-1]), offsets)
    return Vocabulary(words, _checked(tensors, "words.keys", "u8", size))


def _task(description: dict[str, Any], tensors: Tensors) -> Task:
    labels, dtype = description["classes"], np.dtype(description["class_dtype"])
    check_count("the number of classes", len(labels), least=2, most=limits.CLASSES)
    if dtype.kind not in "biufO" or not all(isinstance(c, str | int | float) for c in labels):
        raise ValueError("its classes are not strings or numbers")
    multilabel = "labels.thresholds" in tensors
    thresholds = _checked(tensors, "labels.thresholds", "f8", len(labels)) if multilabel else None
    return Task(np.array(list(labels), dtype), thresholds)


def _head(description: dict[str, Any], tensors: Tensors, n_filters: int, n_outputs: int) -> Head:
    network = _network(tensors, [n_filters, *description["hidden"], n_outputs])
    if "merged" not in description:
        return network
    sizes = description["merged"]
    n_regions = check_count("the number of regions", sizes["regions"])
    n_clusters = check_count("the number of clusters", sizes["clusters"], most=MAX_CLUSTERS)
    n_bytes = max(1, -(-sum(description["hidden"]) // 8))
    patterns = _checked(tensors, "merged.patterns", "u1", n_regions, n_bytes)
    keys = pattern_keys(patterns)
    if (keys[1:] <= keys[:-1]).any():
        raise ValueError("merged.patterns do not ascend")
    clusters = _checked(tensors, "merged.clusters", "i8", n_regions)
    if clusters.min() < 0 or clusters.max() >= n_clusters:
        raise ValueError("merged.clusters names a cluster that does not exist")
    centres = _checked(tensors, "merged.centres", "f8", n_clusters, n_filters)
    return MergedHead(
        Router(network, patterns, clusters, centres),
        _checked(tensors, "merged.weights", "f8", n_clusters, n_outputs, n_filters),
        _checked(tensors, "merged.intercepts", "f8", n_clusters, n_outputs),
    )


def _network(tensors: Tensors, sizes: list[int]) -> NetworkHead:
    for units in sizes[1:-1]:
        check_count("a hidden layer's size", units, most=limits.HIDDEN_UNITS)
    return NetworkHead(
        tuple(
            Layer(
                _checked(tensors, f"head.{depth}.weights", "f8", sizes[depth + 1], sizes[depth]),
                _checked(tensors, f"head.{depth}.biases", "f8", sizes[depth + 1]),
            )
            for depth in range(len(sizes) - 1)
        )
    )


def _checked(tensors: Tensors, name: str, dtype: str, *shape: int) -> np.ndarray:
    array = tensors[name]
    if array.dtype != dtype or array.shape != shape:
        raise ValueError(f"{name} is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
    if array.dtype.kind == "f" and not (math.isfinite(array.min()) and math.isfinite(array.max())):
        raise ValueError(f"{name} holds a value that is not finite")
    return array
