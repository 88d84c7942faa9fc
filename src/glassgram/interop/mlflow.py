"""An MLflow model that holds the model file, and no pickle."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from glassgram.errors import needs_extra
from glassgram.interop.models import as_model
from glassgram.model import storage
from glassgram.model.model import Model
from glassgram.runtime.atomic import PathLike
from glassgram.scoring.columns import column_types, score_table
from glassgram.version import __version__

with needs_extra("MLflow", "mlflow"):
    import mlflow
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

_TYPES = {"bool": "boolean", "int64": "long", "uint64": "long", "float64": "double"}


def save_model(model: Any, path: PathLike, *, reasons: int = 0, **options: Any) -> None:
    """Write a `python_function` model whose `predict` is the classifier's `decide`.

    `model` is a fitted classifier or a model file. `reasons` is the default of the parameter of
    that name. Other options go to `mlflow.pyfunc.save_model`.
    """
    _write(mlflow.pyfunc.save_model, as_model(model), reasons, path=str(path), **options)


def log_model(model: Any, name: str = "model", *, reasons: int = 0, **options: Any) -> Any:
    """As `save_model`, to the active run. Other options, such as `registered_model_name`, go to
    `mlflow.pyfunc.log_model`, whose `ModelInfo` is returned."""
    name = options.pop("artifact_path", name)
    return _write(mlflow.pyfunc.log_model, as_model(model), reasons, name=name, **options)


def _write(write: Callable[..., Any], model: Model, reasons: int, **options: Any) -> Any:
    types = column_types(model, reasons)
    options.setdefault(
        "signature",
        ModelSignature(
            Schema([ColSpec("string", name) for name in model.metadata.column_names("text")]),
            Schema([ColSpec(_TYPES.get(kind, kind), name, False) for name, kind in types.items()]),
            ParamSchema([ParamSpec("reasons", "long", reasons)]),
        ),
    )
    if not {"conda_env", "pip_requirements"} & options.keys():
        extra = options.pop("extra_pip_requirements", None) or []
        options["pip_requirements"] = [f"glassgram=={__version__}", *extra]
    with tempfile.TemporaryDirectory() as folder:
        storage.save_model(model, file := Path(folder, "model.glassgram"))
        return write(loader_module=__name__, data_path=str(file), **options)


@dataclass(frozen=True)
class _Predictor:
    model: Model

    def predict(self, table: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        return score_table(self.model, table, (params or {}).get("reasons", 0), threads=-1)


def _load_pyfunc(path: str) -> _Predictor:
    """MLflow calls this by name."""
    return _Predictor(storage.load_model(path))
