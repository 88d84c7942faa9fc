"""The model that a user hands to another system."""

import os
from typing import Any

from glassgram.errors import GlassgramError
from glassgram.model.model import Model
from glassgram.model.storage import load_model


def as_model(model: Any) -> Model:
    if isinstance(model, str | os.PathLike):
        return load_model(model)
    trained = getattr(model, "model_", None)
    if not isinstance(trained, Model):
        raise GlassgramError("model must be a fitted TextClassifier or the path of a model file.")
    return trained
