"""Add predictions and two reasons to every row of a Parquet table.

spark-submit examples/spark_parquet.py model.glassgram reviews.parquet scored.parquet
"""

import argparse

from pyspark.sql import SparkSession

import glassgram

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", help="a model file on this machine")
parser.add_argument("source", help="the Parquet table to read")
parser.add_argument("destination", help="a new folder to write")
parser.add_argument("--text", default="text", help="the column to score")
arguments = parser.parse_args()

spark = SparkSession.builder.getOrCreate()
rows = spark.read.parquet(arguments.source)
scored = glassgram.predict_spark(rows, arguments.model, text=arguments.text, reasons=2)
scored.write.parquet(arguments.destination)
