"""The model file's schema: its header and its tensors. `docs/model-file.md` describes both."""

from itertools import pairwise
from typing import Any, NamedTuple

from msgspec import Struct

from glassgram import limits
from glassgram.errors import check_count
from glassgram.model.features.filters import Layout
from glassgram.model.merged import MAX_CLUSTERS


class MergedSizes(Struct, frozen=True):
    regions: int
    clusters: int


class CountedSizes(Struct, frozen=True):
    words: int
    padding: int
    combinations: int
    subwords: int


class Header(Struct, frozen=True, omit_defaults=True):
    format: int
    tokeniser: int
    max_tokens: int | None
    widths: tuple[int, ...]
    counts: tuple[int, ...]
    hidden: tuple[int, ...]
    classes: list[str | bool | int | float]
    class_dtype: str
    record: dict[str, Any]
    ignore: tuple[str, ...] = ()
    hanging: bool = True
    unknown_row: int = 0
    merged: MergedSizes | None = None
    fingerprints: int | None = None
    cut_first: bool = False
    typo_words: int = 0
    counted: CountedSizes | None = None

    @property
    def layout(self) -> Layout:
        return Layout(self.widths, self.counts, self.hanging)


class Tensor(NamedTuple):
    type: str  # As safetensors names it.
    shape: tuple[int, ...]
    owner: str  # The path from a `Model` to the object that holds it.
    field: str


def tensor_schema(
    header: Header, multilabel: bool, words: int, spelled: int, dimension: int
) -> dict[str, Tensor]:
    """Every tensor of a file with this header, and with `words` words in `spelled` bytes."""
    n_filters, n_classes = header.layout.n_filters, len(header.classes)
    n_outputs = 1 if n_classes == 2 and not multilabel else n_classes
    n_inputs = n_filters + (n_outputs if header.counted else 0)
    schema = {
        "words.utf8": Tensor("U8", (spelled,), "encoder.vocabulary.words", "data"),
        "words.offsets": Tensor("I64", (words + 1,), "encoder.vocabulary.words", "offsets"),
        "words.keys": Tensor("U64", (words,), "encoder.vocabulary", "keys"),
        "words.vectors": Tensor("F32", (words + 1, dimension), "bank", "vectors"),
        "filters.weights": Tensor("F32", (header.layout.n_slots, dimension), "bank", "weights"),
        "filters.biases": Tensor("F32", (n_filters,), "bank", "biases"),
        "filters.mean": Tensor("F64", (n_inputs,), "", "mean_activations"),
    }
    if sizes := header.counted:
        features = 1 + sizes.words + sizes.combinations + sizes.subwords
        schema |= {
            "counts.roles": Tensor("U8", (sizes.words + 1,), "counts.features", "roles"),
            "counts.combinations": Tensor(
                "U64", (sizes.combinations,), "counts.features.combinations", "keys"
            ),
            "counts.subwords": Tensor("U64", (sizes.subwords,), "encoder.subwords", "keys"),
            "counts.weights": Tensor("F32", (features, n_outputs), "counts", "weights"),
        }
    if header.fingerprints is not None:
        schema["training.fingerprints"] = Tensor("U32", (header.fingerprints,), "", "fingerprints")
    if multilabel:
        schema["labels.thresholds"] = Tensor("F64", (n_classes,), "task", "thresholds")
    for depth, (inputs, outputs) in enumerate(pairwise([n_inputs, *header.hidden, n_outputs])):
        for name, shape in ("weights", (outputs, inputs)), ("biases", (outputs,)):
            schema[f"head.{depth}.{name}"] = Tensor("F64", shape, f"network.layers.{depth}", name)
    if header.merged:
        regions, clusters = header.merged.regions, header.merged.clusters
        pattern_bytes = max(1, -(-sum(header.hidden) // 8))
        schema |= {
            "merged.patterns": Tensor("U8", (regions, pattern_bytes), "head.router", "patterns"),
            "merged.clusters": Tensor("I64", (regions,), "head.router", "clusters"),
            "merged.centres": Tensor("F64", (clusters, n_inputs), "head.router", "centres"),
            "merged.weights": Tensor("F64", (clusters, n_outputs, n_inputs), "head", "weights"),
            "merged.intercepts": Tensor("F64", (clusters, n_outputs), "head", "intercepts"),
        }
    return schema


def check_tensors(
    header: Header, found: dict[str, tuple[str, tuple[int, ...]]]
) -> dict[str, Tensor]:
    """The schema, if the file's types and shapes are exactly its own and within the limits."""
    rows, dimension = found["words.vectors"][1]
    words = check_count("the number of words", rows - 1, most=limits.WORDS)
    spelled = check_count(
        "the size of words.utf8", found["words.utf8"][1][0], 0, limits.VOCABULARY_BYTES
    )
    check_count("dimension", dimension, most=limits.DIMENSION)
    check_count("the number of classes", len(header.classes), least=2, most=limits.CLASSES)
    header.layout.check()
    header.layout.check_table(words)
    for units in header.hidden:
        check_count("a hidden layer's size", units, most=limits.HIDDEN_UNITS)
    check_count("typo_words", header.typo_words, least=0, most=words)
    if sizes := header.counted:
        check_count("the number of counted words", sizes.words, least=0, most=words)
        check_count("padding", sizes.padding, most=limits.DOCUMENT_BYTES)
        for size in sizes.combinations, sizes.subwords:
            check_count("the number of counted features", size, least=0, most=limits.COUNT_WEIGHTS)
    if header.merged:
        check_count("the number of regions", header.merged.regions)
        check_count("the number of clusters", header.merged.clusters, most=MAX_CLUSTERS)
    schema = tensor_schema(header, "labels.thresholds" in found, words, spelled, dimension)
    for name, tensor in schema.items():
        if found[name] != tensor[:2]:
            raise ValueError(f"{name} is {found[name]}, not {tensor[:2]}")
    if extra := found.keys() - schema.keys():
        raise ValueError(f"it has no use for the tensor {min(extra)!r}")
    return schema
