"""A text classifier that splits every score exactly into the phrases that caused it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from glassgram.version import __version__ as __version__

if TYPE_CHECKING:
    from glassgram.display.explanations import Explanations, SideBySide
    from glassgram.errors import GlassgramError, TrainingRowsWarning
    from glassgram.estimator import TextClassifier, load
    from glassgram.interop.spark import predict_spark
    from glassgram.interop.torch_import import from_torch

__all__ = [
    "Explanations",
    "GlassgramError",
    "SideBySide",
    "TextClassifier",
    "TrainingRowsWarning",
    "from_torch",
    "load",
    "predict_spark",
]

# Imported on first use, so that commands which only score never load scikit-learn.
_HOMES = {
    "Explanations": "display.explanations",
    "GlassgramError": "errors",
    "SideBySide": "display.explanations",
    "TextClassifier": "estimator",
    "TrainingRowsWarning": "errors",
    "from_torch": "interop.torch_import",
    "load": "estimator",
    "predict_spark": "interop.spark",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'glassgram' has no attribute {name!r}")
    return getattr(import_module(f"glassgram.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
