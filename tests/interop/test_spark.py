"""Two executors on loopback, against one process."""

import os
import runpy
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from corpora import AWKWARD, SMALL, reviews, tagged

from glassgram import GlassgramError, TextClassifier, predict_spark
from glassgram.data.texts import Texts
from glassgram.scoring.columns import score_columns

pyspark = pytest.importorskip("pyspark")
pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")

TEXTS = [None, *AWKWARD[:9], AWKWARD[10], *reviews(150, 4, seed=1)[0], *tagged(50, seed=1)[0]]
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.cores.max": "2",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "40",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", os.path.dirname(pyspark.__file__))
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
        session = builder.config(map=SETTINGS).getOrCreate()
        yield session
        session.stop()


@pytest.fixture(scope="module")
def table(spark):
    rows = spark.sparkContext.parallelize(list(enumerate(TEXTS)), 4)
    return spark.createDataFrame(rows, "id long, text string")


def assert_as_in_one_process(rows, classifier, reasons):
    rows = sorted(rows, key=lambda row: row["id"])
    assert [row["text"] for row in rows] == TEXTS
    for column in score_columns(classifier.model_, Texts.of(t or "" for t in TEXTS), reasons, 1):
        assert [row[column.name] for row in rows] == column.values
        empty = "no text" if column.name == "review" else None
        assert [row[column.name] for row in rows[:3]] == [empty] * 3
    expected = classifier.predict_proba(TEXTS[3:]).max(axis=1)
    assert [row["probability"] for row in rows[3:]] == expected.tolist()


def test_two_executors_give_the_bits_of_one_process(table, deep_multiclass):
    # Each executor runs in a folder of its own.
    where = "reflect('java.lang.System', 'getProperty', 'user.dir') AS executor"
    rows = predict_spark(table, deep_multiclass).selectExpr("*", where).collect()
    assert_as_in_one_process(rows, deep_multiclass, 0)
    assert len({row.executor for row in rows}) == 2


def test_a_multi_label_model_gives_reasons_for_each_label(table, multilabel):
    assert_as_in_one_process(predict_spark(table, multilabel, reasons=2).collect(), multilabel, 2)


def test_other_columns_pass_through_and_keep_their_names(spark, binary):
    table = spark.range(1, numPartitions=1).selectExpr(
        "'really wonderful' AS `the.text`", "7 AS Prediction", "1.10BD AS twice", "X'FF' AS twice",
        "array(map('a', named_struct('b', id))) AS nested", "NULL AS nothing",
        "timestamp'2020-03-29 01:30:00.000001' AS moment", "date'1500-01-01' AS day",
    )  # fmt: skip
    scored = predict_spark(table, binary, text="the.text")
    assert scored.columns == [*table.columns, "prediction_2", "probability", "review"]
    assert scored.schema.fields[:-3] == table.schema.fields
    assert scored.collect()[0][:-2] == (*table.collect()[0], "positive")


def test_the_example_scores_parquet(spark, binary, tmp_path, monkeypatch):
    model, source, destination = (str(tmp_path / name) for name in ("model", "in.parquet", "out"))
    binary.save(model)
    pd.DataFrame({"id": range(len(TEXTS)), "text": TEXTS}).to_parquet(source)
    monkeypatch.setattr(sys, "argv", ["spark_parquet.py", model, source, destination])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "spark_parquet.py"))
    assert_as_in_one_process(spark.read.parquet(destination).collect(), binary, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"text": "body"}, "no column 'body'.*'id', 'text'"),
        ({"text": "id"}, "'id' holds bigint, not strings.*'text'"),
        ({"reasons": -1}, "reasons must be a whole number"),
        ({"model": TextClassifier()}, "fitted TextClassifier"),
        ({"dataframe": pd.DataFrame()}, "must be a Spark DataFrame"),
    ],
)
def test_bad_arguments_are_refused_on_the_driver(table, binary, change, message):
    with pytest.raises(GlassgramError, match=message):
        predict_spark(**{"dataframe": table, "model": binary} | change)


def test_several_text_columns(spark):
    texts, labels = reviews(300, 3)
    frame = pd.DataFrame({"subject": texts, "body": [None, "the soup"] * 150})
    classifier = TextClassifier(**SMALL).fit(frame, labels)
    table = spark.createDataFrame(
        list(zip([None, "the soup"] * 150, texts, strict=True)), ["body", "subject"]
    )
    rows = predict_spark(table, classifier, reasons=1).collect()
    assert [row.probability for row in rows] == classifier.predict_proba(frame).max(axis=1).tolist()
    fields = classifier.explain(frame).reasons(1, "for").field.tolist()
    assert [row.reason_1_field for row in rows if row.reason_1] == fields
    with pytest.raises(GlassgramError, match="2 text columns"):
        predict_spark(table, classifier, text="body")
