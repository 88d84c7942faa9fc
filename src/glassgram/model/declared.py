"""What a model file's header declares, checked before any tensor is read."""

from itertools import pairwise
from typing import Any, NamedTuple

from glassgram import limits
from glassgram.errors import check_count
from glassgram.model.filters import Layout
from glassgram.model.merged import MAX_CLUSTERS

_TYPES = {"U8": "uint8", "I64": "int64", "U64": "uint64", "F32": "float32", "F64": "float64"}


class Declared(NamedTuple):
    type: str  # As safetensors names it.
    shape: tuple[int, ...]

    def __str__(self) -> str:
        return f"{_TYPES.get(self.type, self.type)} {self.shape}"


def layout_of(description: dict[str, Any]) -> Layout:
    layout = Layout(
        tuple(check_count("a width", w, most=limits.WIDTH) for w in description["widths"]),
        tuple(check_count("a filter count", n) for n in description["counts"]),
        bool(description.get("hanging", True)),
    )
    check_count("the number of filters", layout.n_filters, most=limits.FILTERS)
    check_count("the number of slots", layout.n_slots, most=limits.SLOTS)
    if any(a >= b for a, b in pairwise(layout.widths)):
        raise ValueError("its widths do not ascend")
    return layout


def check_declared(description: dict[str, Any], declared: dict[str, Declared]) -> None:
    """Refuse sizes past the limits, and any tensors but those that the description calls for."""
    layout = layout_of(description)
    expected = _words_and_filters(layout, declared)
    n_classes = len(description["classes"])
    check_count("the number of classes", n_classes, least=2, most=limits.CLASSES)
    multilabel = "labels.thresholds" in declared
    if multilabel:
        expected["labels.thresholds"] = Declared("F64", (n_classes,))
    expected |= _head(
        description, layout.n_filters, n_classes - (n_classes == 2 and not multilabel)
    )
    for name, wanted in expected.items():
        if declared[name] != wanted:
            raise ValueError(f"{name} is {declared[name]}, not {wanted}")
    if extra := declared.keys() - expected.keys():
        raise ValueError(f"it has no use for the tensor {min(extra)!r}")


def _words_and_filters(layout: Layout, declared: dict[str, Declared]) -> dict[str, Declared]:
    words = check_count("the number of words", declared["words.keys"].shape[0], most=limits.WORDS)
    dimension = check_count("dimension", declared["words.vectors"].shape[1], most=limits.DIMENSION)
    layout.check_table(words)
    spelled = declared["words.utf8"].shape[0]
    check_count("the size of words.utf8", spelled, least=0, most=limits.VOCABULARY_BYTES)
    return {
        "words.utf8": Declared("U8", (spelled,)),
        "words.offsets": Declared("I64", (words + 1,)),
        "words.keys": Declared("U64", (words,)),
        "words.vectors": Declared("F32", (words + 1, dimension)),
        "filters.weights": Declared("F32", (layout.n_slots, dimension)),
        "filters.biases": Declared("F32", (layout.n_filters,)),
        "filters.mean": Declared("F64", (layout.n_filters,)),
    }


def _head(description: dict[str, Any], n_filters: int, n_outputs: int) -> dict[str, Declared]:
    hidden, expected = description["hidden"], {}
    for units in hidden:
        check_count("a hidden layer's size", units, most=limits.HIDDEN_UNITS)
    for depth, (inputs, outputs) in enumerate(pairwise([n_filters, *hidden, n_outputs])):
        expected[f"head.{depth}.weights"] = Declared("F64", (outputs, inputs))
        expected[f"head.{depth}.biases"] = Declared("F64", (outputs,))
    if "merged" not in description:
        return expected
    sizes = description["merged"]
    n_regions = check_count("the number of regions", sizes["regions"])
    n_clusters = check_count("the number of clusters", sizes["clusters"], most=MAX_CLUSTERS)
    return expected | {
        "merged.patterns": Declared("U8", (n_regions, max(1, -(-sum(hidden) // 8)))),
        "merged.clusters": Declared("I64", (n_regions,)),
        "merged.centres": Declared("F64", (n_clusters, n_filters)),
        "merged.weights": Declared("F64", (n_clusters, n_outputs, n_filters)),
        "merged.intercepts": Declared("F64", (n_clusters, n_outputs)),
    }
