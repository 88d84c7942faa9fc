"""Scoring a Spark DataFrame where its rows are."""

import pickle
import uuid
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from glassgram.data.texts import Texts, as_texts, check_sizes
from glassgram.errors import GlassgramError, format_values
from glassgram.interop.models import as_model
from glassgram.model.model import Model
from glassgram.runtime.atomic import PathLike
from glassgram.scoring.columns import column_types, score_columns, unused_names
from glassgram.scoring.policy import with_policy
from glassgram.text.printable import format_count

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from glassgram.estimator import TextClassifier

_SIGNED = {"uint64": "int64"}  # Spark has no unsigned integers.
_LAST_MODEL: dict[str, Model] = {}


def predict_spark(
    dataframe: "DataFrame",
    model: "TextClassifier | PathLike",
    text: str | Sequence[str] | None = None,
    reasons: int = 0,
    review_below: Any = None,
    codes: Any = None,
) -> "DataFrame":
    """`dataframe` with columns added: prediction, probability, review and that many `reasons`,
    then any reason codes. `review_below` and `codes` overrule the model's policy.

    `model` is a fitted classifier, or a model file on the driver. `text` names the text column
    ("text" by default), or for a model of several their list (by default those of training). A row
    without a token gets nulls.
    """
    _check_dataframe(dataframe)
    trained = with_policy(as_model(model), review_below, codes)
    positions = {name: _text_position(dataframe, name) for name in _text_names(text, trained)}
    from pyspark.sql.pandas.types import from_arrow_type

    added = column_types(trained, reasons)
    names = [*dataframe.columns, *unused_names(added, dataframe.columns)]
    # mapInArrow finds columns by name, which fails on names that repeat or hold a dot.
    numbered = dataframe.toDF(*map(str, range(len(dataframe.columns))))
    schema = type(numbered.schema)(list(numbered.schema))
    for kind in added.values():
        schema.add(str(len(schema)), from_arrow_type(_arrow_type(kind, pa.string())))
    # The model travels with the function, since Spark Connect cannot broadcast.
    score = partial(_score_batches, pickle.dumps(trained), uuid.uuid4().hex, positions, reasons)
    return numbered.mapInArrow(score, schema).toDF(*names)


def _score_batches(
    pickled: bytes, key: str, positions: dict[str, int], reasons: int,
    batches: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:  # fmt: skip
    """Runs on a worker, which keeps its last model from task to task. It takes one thread, since
    Spark already runs a task for each core."""
    if (model := _LAST_MODEL.get(key)) is None:
        _LAST_MODEL.clear()
        model = _LAST_MODEL[key] = pickle.loads(pickled)
    for batch in batches:
        strings = [batch.column(position) for position in positions.values()]
        cells = [as_texts(s.fill_null("") if s.null_count else s, "a Spark batch") for s in strings]
        texts = check_sizes(Texts.of_columns(cells, list(positions)), "a Spark batch")
        for column in score_columns(model, texts, reasons, 1):
            values = pa.array(column.values, _arrow_type(column.type, strings[0].type))
            batch = batch.append_column(str(batch.num_columns), values)
        yield batch


def _arrow_type(alias: str, string: pa.DataType) -> pa.DataType:
    """`string` is the one of Arrow's string types that this Spark session exchanges."""
    return string if alias == "string" else pa.type_for_alias(_SIGNED.get(alias, alias))


def _check_dataframe(dataframe: Any) -> None:
    if not hasattr(dataframe, "mapInArrow"):
        raise GlassgramError(
            f"dataframe must be a Spark DataFrame, not {type(dataframe).__name__}. Use the "
            'classifier\'s predict for other tables, or get Spark: pip install "glassgram[spark]"'
        )


def _text_names(text: str | Sequence[str] | None, model: Model) -> list[str]:
    trained = list(model.fields) or ["text"]
    names = trained if text is None else [text] if isinstance(text, str) else list(text)
    if not len(names) == len(set(names)) == len(trained):
        raise GlassgramError(
            f"The model reads {format_count(len(trained), 'text column')}, but text= is {text!r}. "
            "Name as many, each once."
        )
    return trained if set(names) == set(trained) else names


def _text_position(dataframe: Any, text: str) -> int:
    names, fields = dataframe.columns, dataframe.schema.fields
    if names.count(text) != 1:
        raise GlassgramError(
            f"The DataFrame has {'several columns' if text in names else 'no column'} {text!r}. "
            f"Its columns are {format_values(names)}. Name one with text=."
        )
    strings = [field.name for field in fields if field.dataType.typeName() == "string"]
    if text not in strings:
        raise GlassgramError(
            f"Column {text!r} holds {fields[names.index(text)].dataType.simpleString()}, not "
            f"strings. Cast it, or name a string column with text= "
            f"({format_values(strings) or 'none'})."
        )
    return int(names.index(text))
