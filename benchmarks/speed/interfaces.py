"""The same rows through Python, the command line and Spark."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from benchmarks.speed.workload import GLASSGRAM, Workload, repeated
from benchmarks.tables import print_table
from benchmarks.timing import THREADS, best_seconds, timed
from glassgram import predict_spark

_ROWS, _REASONS = 200_000, 3
_GROUP_ROWS = 10_000


def compare_interfaces(work: Workload) -> None:
    texts = repeated(work.test.texts, work.at_most(_ROWS))
    csv, parquet = work.folder / "rows.csv", work.folder / "rows.parquet"
    table = pd.DataFrame({"text": texts})
    table.to_csv(csv, index=False)
    # A dictionary would store the repeated rows only once.
    table.to_parquet(parquet, row_group_size=_GROUP_ROWS, use_dictionary=False)
    python = partial(work.classifier.predict, texts)
    explained = partial(work.classifier.decide, texts, reasons=_REASONS)
    seconds = {"Python, a list of strings": [work.seconds(python), work.seconds(explained)]}
    for name, path in {"CSV": csv, "Parquet": parquet}.items():
        command = (*GLASSGRAM, "predict", work.model_file, path, "--out", path.with_stem("out"))
        seconds[f"command line, {name} in and out, start-up included"] = [
            best_seconds(partial(work.execute, *command, "--reasons", k), repeats=1)
            for k in (0, _REASONS)
        ]
    if find_spec("pyspark"):
        start, *times = _spark_seconds(work, parquet)
        seconds[f"Spark local[{THREADS}], Parquet in and out, after {start:.0f} s to start"] = times
    else:
        print("Spark is left out, since pyspark is not installed.\n")
    ours = next(iter(seconds.values()))
    print_table(
        f"{len(texts):,} yelp rows through each interface, {THREADS} threads",
        ["interface", "rows/s", "× Python's", f"with {_REASONS} reasons", "× Python's"],
        [
            [
                name,
                *(
                    cell
                    for pair in zip(times, ours, strict=True)
                    for cell in _cells(len(texts), *pair)
                ),
            ]
            for name, times in seconds.items()
        ],
    )


def _cells(n_rows: int, seconds: float, python_seconds: float) -> tuple[str, str]:
    return f"{n_rows / seconds:,.0f}", f"{python_seconds / seconds:.2f}"


def _spark_seconds(work: Workload, path: Path) -> Iterator[float]:
    """Starting the session and its workers; then predicting, without reasons and with them."""
    import pyspark
    from pyspark.sql import SparkSession

    os.environ.update(
        PYSPARK_PYTHON=sys.executable,
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_LOCAL_IP="127.0.0.1",
    )
    builder = SparkSession.builder.master(f"local[{THREADS}]").config("spark.ui.enabled", "false")
    session, starting = timed(builder.config("spark.ui.showConsoleProgress", "false").getOrCreate)

    def score(n_reasons: int, share: float | None = None) -> None:
        rows = session.read.parquet(str(path))
        rows = rows if share is None else rows.sample(share, 0)
        scored = predict_spark(rows, work.classifier, reasons=n_reasons)
        scored.write.parquet(str(work.folder / "spark"), mode="overwrite")

    with session:
        yield starting + timed(partial(score, _REASONS, 0.05))[1]
        yield from (work.seconds(partial(score, k)) for k in (0, _REASONS))
