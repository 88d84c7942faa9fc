"""A real Spark Connect session, in a process of its own: it cannot share one with a classic one."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from corpora import CODES, mixed_texts

pytest.importorskip("pyspark", "4.0")
pytest.importorskip("grpc_status")
pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")

JOB = """
import json, sys
from pyspark.sql import SparkSession
from glassgram import predict_spark

settings = {"spark.ui.enabled": "false", "spark.connect.grpc.binding.address": "127.0.0.1"}
spark = SparkSession.builder.remote("local[1]").config(map=settings).getOrCreate()
table = spark.createDataFrame(list(enumerate(json.load(sys.stdin))), "id long, text string")
assert "connect" in type(table).__module__
rows = predict_spark(table, "model", reasons=2).orderBy("id").drop("id", "text").collect()
json.dump([row.asDict() for row in rows], open("rows.json", "w"))
spark.stop()
"""


def test_it_agrees_with_decide(multiclass, tmp_path):
    ready, texts = multiclass.with_policy(review_below=0.9, codes=CODES), [None, *mixed_texts()]
    ready.save(tmp_path / "model")
    variables = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    command = [sys.executable, "-c", JOB]
    subprocess.run(
        command, input=json.dumps(texts), text=True, cwd=tmp_path, env=variables, check=True
    )
    expected = ready.decide(texts, reasons=2).astype(object)
    rows = expected.where(expected.notna(), None).to_dict("records")
    assert json.loads((tmp_path / "rows.json").read_text()) == rows
