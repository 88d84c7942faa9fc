"""The model file: safetensors, with a JSON description in its header. See `docs/model-file.md`."""

import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from glassgram import limits
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, check_count, check_optional_count
from glassgram.model.features.count_features import FeatureSet
from glassgram.model.features.counts import CountingTerm
from glassgram.model.features.filters import FilterBank
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.merged import Head, MergedHead, Router, pattern_keys
from glassgram.model.metadata import Metadata
from glassgram.model.migrations import FORMAT_VERSION, migrate
from glassgram.model.model import Model
from glassgram.model.schema import CountedSizes, Header, MergedSizes, check_tensors, tensor_schema
from glassgram.model.tasks import make_task
from glassgram.runtime.atomic import PathLike, atomic_write
from glassgram.text.encoder import Encoder
from glassgram.text.ignored import Ignored
from glassgram.text.key_index import KeyIndex
from glassgram.text.subwords import Subwords
from glassgram.text.tokeniser import TOKENISER_VERSION
from glassgram.text.vocabulary import Vocabulary

Tensors = dict[str, np.ndarray]
Fields = defaultdict[str, Tensors]  # By `Tensor.owner`, then by `Tensor.field`.


def save_model(model: Model, path: PathLike) -> None:
    content = model_bytes(model)
    with atomic_write(path) as stream:
        stream.write(content)


def model_bytes(model: Model) -> bytes:
    """The file's content. The same model always gives the same bytes."""
    description, tensors = _serialise(model)
    description["sha256"] = _digest(description, tensors)
    return safetensors.numpy.save(tensors, {"glassgram": json.dumps(description)})


def model_sha256(model: Model) -> str:
    """Of the file that the model was loaded from, or else of the one that saving would write."""
    return model.file_sha256 or hashlib.sha256(model_bytes(model)).hexdigest()


def load_model(path: PathLike) -> Model:
    """Read a model file. Nothing in it is run; every size is checked before a kernel sees it."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise GlassgramError(f"There is no model file {path}. Check the path.")
    stream = file.open("rb")  # Lets the system name a lack of permission, which is not damage.
    try:
        with stream, safetensors.safe_open(file, "np") as content:
            description = json.loads(content.metadata()["glassgram"])
            newer = description["format"] > FORMAT_VERSION
            if not newer and description["tokeniser"] <= TOKENISER_VERSION:
                model = _deserialise(description, content)
                _check_policy(model)
                sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
                object.__setattr__(model, "file_sha256", sha256)
                return model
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


def _check_policy(model: Model) -> None:
    below = model.metadata.policy.review_below
    if isinstance(below, list) and (model.task.multilabel or len(below) != len(model.task.classes)):
        raise GlassgramError("its review thresholds do not match its classes")


def _digest(description: dict[str, Any], tensors: Tensors) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].data)
    return digest.hexdigest()


def _serialise(model: Model) -> tuple[dict[str, Any], Tensors]:
    encoder, layout, head, classes = (
        model.encoder,
        model.bank.layout,
        model.head,
        model.task.classes,
    )
    merged = (
        MergedSizes(len(head.router.patterns), len(head.weights))
        if isinstance(head, MergedHead)
        else None
    )
    counts, subwords, counted = model.counts, encoder.subwords, None
    if counts is not None and subwords is not None:
        counted = CountedSizes(
            subwords.words, counts.padding, len(counts.features.combinations), len(subwords)
        )
    header = Header(
        FORMAT_VERSION, TOKENISER_VERSION, encoder.max_tokens, layout.widths, layout.counts,
        model.network.hidden, classes.tolist(), classes.dtype.name, model.record,
        encoder.ignored.entries, layout.hanging, encoder.unknown_row, merged,
        None if model.fingerprints is None else len(model.fingerprints), encoder.cut_first,
        encoder.typo_words, counted,
    )  # fmt: skip
    sizes = len(encoder.vocabulary), len(encoder.vocabulary.words.data), model.bank.vectors.shape[1]
    tensors = {
        name: np.ascontiguousarray(_follow(model, f"{tensor.owner}.{tensor.field}"))
        for name, tensor in tensor_schema(header, model.task.multilabel, *sizes).items()
    }
    # JSON turns keys into strings, and the digest must see what a reader will.
    return json.loads(json.dumps(msgspec.to_builtins(header))), tensors


def _follow(value: Any, path: str) -> Any:
    for step in filter(None, path.split(".")):
        value = value[int(step)] if step.isdigit() else getattr(value, step)
    return value


def _deserialise(description: dict[str, Any], content: Any) -> Model:
    checksum = description.pop("sha256")
    header = msgspec.convert(migrate(description), Header)
    parts = {name: content.get_slice(name) for name in content.keys()}  # noqa: SIM118
    schema = check_tensors(
        header, {n: (p.get_dtype(), tuple(p.get_shape())) for n, p in parts.items()}
    )
    tensors = {name: content.get_tensor(name) for name in schema}
    if checksum != _digest(description, tensors):
        raise ValueError("its checksum does not match")
    fields: Fields = defaultdict(dict)
    for name, array in tensors.items():
        if array.dtype.kind == "f" and not max(array.max(), -array.min()) <= limits.MAGNITUDE:
            raise ValueError(f"{name} holds a value that is not finite, or is too large")
        fields[schema[name].owner][schema[name].field] = array
    bank = FilterBank(header.layout, **fields["bank"])
    if bank.vectors[0].any():
        raise ValueError("row 0 of words.vectors is not zero")
    return Model(
        _encoder(header, fields),
        bank,
        _head(header, fields),
        make_task(_classes(header), **fields["task"]),
        metadata=Metadata.from_record(header.record),
        counts=_counts(header, fields),
        **fields[""],
    )


def _encoder(header: Header, fields: Fields) -> Encoder:
    spelled = fields["encoder.vocabulary.words"]
    words = Texts(spelled["data"], spelled["offsets"])
    data, offsets = words.data, words.offsets
    if offsets[0] != 0 or offsets[-1] != len(data) or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("words.offsets do not ascend from 0 to the end of words.utf8")
    words.decode(0, len(data))
    if (data[offsets[offsets < len(data)]] >> 6 == 0b10).any():
        raise ValueError("words.offsets cut a character in two")
    vocabulary = Vocabulary(words=words, **fields["encoder.vocabulary"])
    subwords = None
    if header.counted:
        subwords = Subwords(words=header.counted.words, **fields["encoder.subwords"])
        _check_hashed("counts.subwords", subwords)
    _check_hashed("words.keys", vocabulary)
    return Encoder(
        vocabulary,
        check_optional_count("max_tokens", header.max_tokens),
        check_count("unknown_row", header.unknown_row, least=0, most=len(vocabulary)),
        Ignored.of(header.ignore),
        header.cut_first,
        header.typo_words,
        subwords,
    )


def _counts(header: Header, fields: Fields) -> CountingTerm | None:
    if not header.counted:
        return None
    combinations = KeyIndex(**fields["counts.features.combinations"])
    _check_hashed("counts.combinations", combinations)
    features = FeatureSet(combinations=combinations, **fields["counts.features"])
    term = CountingTerm(features, header.counted.padding, **fields["counts"])
    if term.weights[0].any():
        raise ValueError("row 0 of counts.weights is not zero")
    return term


def _check_hashed(name: str, index: KeyIndex) -> None:
    if not index.is_well_hashed():
        raise ValueError(f"{name} are not distinct hashes")


def _classes(header: Header) -> np.ndarray:
    labels, dtype = header.classes, np.dtype(header.class_dtype)
    classes = np.array(labels, dtype)
    if dtype.kind not in "biufO" or classes.tolist() != labels or len(set(labels)) < len(labels):
        raise ValueError(f"its classes are not distinct strings or numbers of type {dtype}")
    return classes


def _head(header: Header, fields: Fields) -> Head:
    depths = range(len(header.hidden) + 1)
    network = NetworkHead(tuple(Layer(**fields[f"network.layers.{depth}"]) for depth in depths))
    largest = limits.MAGNITUDE**2 * limits.DIMENSION * limits.WIDTH  # Of any activation.
    for weights, _ in network.layers:
        largest = largest * np.abs(weights).sum(axis=1).max() + limits.MAGNITUDE
        if largest > limits.SCORE:
            raise ValueError("its head's weights are so large that scores could overflow")
    if not header.merged:
        return network
    router = Router(network, **fields["head.router"])
    keys = pattern_keys(router.patterns)
    if (keys[1:] <= keys[:-1]).any():
        raise ValueError("merged.patterns do not ascend")
    if router.clusters.min() < 0 or router.clusters.max() >= len(router.centres):
        raise ValueError("merged.clusters names a cluster that does not exist")
    return MergedHead(router, **fields["head"])
