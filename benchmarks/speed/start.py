"""How long a new process takes, with compiled kernels in Numba's cache and without."""

import pickle
import sys
from functools import partial
from tempfile import mkdtemp

import pandas as pd

from benchmarks.speed.workload import GLASSGRAM, Workload
from benchmarks.tables import print_table
from benchmarks.timing import best_seconds, timed

_SCRIPT = """
import csv, pickle, sys
with open(sys.argv[1], "rb") as model, open(sys.argv[2], newline="", encoding="utf-8") as rows:
    print(pickle.load(model).predict([row["text"] for row in csv.DictReader(rows)]))
"""
_TRAINING_ROWS = 1_000


def compare_start(work: Workload) -> None:
    one, some, pickled = (work.folder / name for name in ("one.csv", "some.csv", "tfidf.pickle"))
    sample = work.train.sample(_TRAINING_ROWS)
    pd.DataFrame({"text": work.test.texts[:1]}).to_csv(one, index=False)
    pd.DataFrame({"text": sample.texts, "label": sample.labels}).to_csv(some, index=False)
    pickled.write_bytes(pickle.dumps(work.pipeline))
    predict = (*GLASSGRAM, "predict", work.model_file, one)
    train = (*GLASSGRAM, "train", some, "--out", work.folder / "some.glassgram")
    peer = "a script with a pickled TF-IDF pipeline, one row"
    commands: dict[str, tuple[object, ...]] = {
        "`glassgram --help`": (*GLASSGRAM, "--help"),
        "`glassgram predict`, one row": predict,
        peer: (sys.executable, "-c", _SCRIPT, pickled, one),
    }
    seconds = {
        n: best_seconds(partial(work.execute, *c), work.repeats) for n, c in commands.items()
    }
    print_table(
        "A whole process",
        ["command", "seconds", "× the script's speed"],
        [[name, f"{s:.2f}", f"{seconds[peer] / s:.2f}"] for name, s in seconds.items()],
    )
    firsts = {
        "`glassgram predict`, one row": predict,
        f"`glassgram train`, {len(sample):,} rows": train,
    }
    print_table(
        "The first run, which compiles into an empty cache",
        ["command", "seconds"],
        ([name, f"{_first_run(work, command):.1f}"] for name, command in firsts.items()),
    )


def _first_run(work: Workload, command: tuple[object, ...]) -> float:
    work.execute(*command)  # Leaves Python's bytecode ready.
    return timed(partial(work.execute, *command, NUMBA_CACHE_DIR=mkdtemp(dir=work.folder)))[1]
