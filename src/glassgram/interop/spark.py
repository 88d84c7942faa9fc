"""Scoring a Spark DataFrame where its rows are."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from glassgram.data.texts import Texts, as_texts
from glassgram.errors import GlassgramError, check_count, format_values
from glassgram.explain.code_book import CodeBook
from glassgram.model.model import Model
from glassgram.model.storage import load_model
from glassgram.runtime.atomic import PathLike
from glassgram.scoring import score_columns, unused_names

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from glassgram.estimator import TextClassifier

_SIGNED = {"uint64": "int64"}  # Spark has no unsigned integers.


def predict_spark(
    dataframe: "DataFrame",
    model: "TextClassifier | PathLike",
    text: str = "text",
    reasons: int = 0,
    review_below: float = 0.0,
    codes: Any = None,
) -> "DataFrame":
    """`dataframe` with columns added: prediction, probability, review and that many `reasons`,
    then the reason `codes` if there is a list of them.

    `model` is a fitted classifier, or a model file on the driver. A row whose `text` column is
    null or has no token gets nulls.
    """
    position, n_reasons = _text_position(dataframe, text), check_count("reasons", reasons, least=0)
    from pyspark.sql.pandas.types import from_arrow_type

    trained = _as_model(model)
    book = None if codes is None else CodeBook.of(codes)
    # Spark already runs one task a core.
    decide = partial(
        score_columns, n_reasons=n_reasons, threads=1, review_below=review_below, book=book
    )
    added = decide(trained, Texts.of([""]))
    names = [*dataframe.columns, *unused_names((c.name for c in added), dataframe.columns)]
    # mapInArrow finds columns by name, which fails on names that repeat or hold a dot.
    numbered = dataframe.toDF(*map(str, range(len(dataframe.columns))))
    schema = type(numbered.schema)(list(numbered.schema))
    for column in added:
        schema.add(str(len(schema)), from_arrow_type(_arrow_type(column.type, pa.string())))
    shared = dataframe.sparkSession.sparkContext.broadcast(trained)
    return numbered.mapInArrow(partial(_score_batches, shared, position, decide), schema).toDF(
        *names
    )


def _score_batches(
    shared: Any, position: int, decide: Any, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Runs on a worker, which unpickles `shared.value` once and keeps it from task to task."""
    for batch in batches:
        strings = batch.column(position)
        texts = as_texts(strings.fill_null("") if strings.null_count else strings, "a Spark batch")
        for column in decide(shared.value, texts):
            values = pa.array(column.values, _arrow_type(column.type, strings.type))
            batch = batch.append_column(str(batch.num_columns), values)
        yield batch


def _arrow_type(alias: str, string: pa.DataType) -> pa.DataType:
    """`string` is the one of Arrow's string types that this Spark session exchanges."""
    return string if alias == "string" else pa.type_for_alias(_SIGNED.get(alias, alias))


def _text_position(dataframe: Any, text: str) -> int:
    if not hasattr(dataframe, "mapInArrow"):
        raise GlassgramError(
            f"dataframe must be a Spark DataFrame, not {type(dataframe).__name__}. Use the "
            'classifier\'s predict for other tables, or get Spark: pip install "glassgram[spark]"'
        )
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


def _as_model(model: Any) -> Model:
    if isinstance(model, str | os.PathLike):
        return load_model(model)
    trained = getattr(model, "model_", None)
    if not isinstance(trained, Model):
        raise GlassgramError("model must be a fitted TextClassifier or the path of a model file.")
    return trained
