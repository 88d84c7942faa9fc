"""The service on loopback, with three reasons, beside the same server around TF-IDF with none."""

import http.client
import json
import pickle
import re
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.command import count, new_parser, run
from benchmarks.datasets import load
from benchmarks.tables import print_table
from glassgram import TextClassifier

SETS, BATCHES, REQUESTS, ROUNDS = ("yelp", "cfpb", "banking77"), (1, 32), 200, 5


class Client:
    """One connection, and one request at a time."""

    def __init__(self, pid: int, port: int) -> None:
        self.pid, self.port = pid, port

    def seconds(self, bodies: list[bytes]) -> float:
        connection, start = http.client.HTTPConnection("127.0.0.1", self.port), time.perf_counter()
        for body in bodies:
            connection.request("POST", "/predict", body)
            response = connection.getresponse()
            assert (response.status, bool(response.read())) == (200, True)
        return time.perf_counter() - start

    def mebibytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024


@contextmanager
def started(*arguments: object) -> Iterator[Client]:
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if "http://" in line)
            yield Client(process.pid, int(line.rpartition(":")[2]))
        finally:
            process.terminate()


def bodies(texts: list[str], size: int, requests: int) -> list[bytes]:
    source = cycle(texts)
    batches = ({"texts": list(islice(source, size)), "reasons": 3} for _ in range(requests))
    return [json.dumps(batch).encode() for batch in batches]


def measure(name: str, folder: Path, options: Namespace) -> Iterator[list[str]]:
    train, test = (load(options.data, name, p).sample(options.rows) for p in ("train", "test"))
    TextClassifier(random_state=0).fit(train.texts, train.labels).save(model := folder / "model")
    weighting = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    pipeline = make_pipeline(weighting, LogisticRegression(C=10)).fit(train.texts, train.labels)
    pipeline[-1].coef_ = pipeline[-1].coef_.copy(order="F")  # Or each call would copy it.
    (peer := folder / "peer").write_bytes(pickle.dumps(pipeline))
    with (
        started("glassgram", "serve", model, "--port", 0) as ours,
        started("benchmarks.service.peer", model, peer) as theirs,
    ):
        for size in BATCHES:
            sent = bodies(test.texts, size, REQUESTS)
            rounds = [[client.seconds(sent) for client in (ours, theirs)] for _ in range(ROUNDS)]
            own, other = (size * REQUESTS / min(times) for times in zip(*rounds, strict=True))
            yield [name, str(size), f"{own:,.0f}", f"{other:,.0f}", f"{own / other:.2f}"]
        if name == options.sets[-1]:
            sent, sizes = bodies(test.texts, 1, options.requests // 10), []
            for _ in range(10):
                ours.seconds(sent)
                sizes.append(f"{ours.mebibytes():.1f}")
            print(f"MiB after each tenth of {options.requests:,} requests: {', '.join(sizes)}\n")


def main(options: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for name in options.sets for row in measure(name, Path(folder), options)]
    print_table("Documents a second", ["set", "batch", "glassgram", "TF-IDF", "ratio"], rows)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--requests", type=count, default=100_000, help="for the test of memory")
    run(main, parser)
