"""Speed beside PyTorch, fastText, TF-IDF and Captum, through every interface."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.command import count, new_parser, run
from benchmarks.speed import bandwidth, interfaces, scoring, sizes, start, training
from benchmarks.speed.workload import Workload
from benchmarks.timing import THREADS, timed

PARTS = {
    "predict": scoring.compare_predict,
    "explain": scoring.compare_explain,
    "epoch": training.compare_epoch,
    "fit": training.compare_fit,
    "single": scoring.compare_single,
    "start": start.compare_start,
    "scaling": sizes.show_scaling,
    "matrix": sizes.show_matrix,
    "bandwidth": bandwidth.show_bandwidth,
    # Last, since Spark's Java process stays until this one ends.
    "interfaces": interfaces.compare_interfaces,
}


def main(options: Namespace) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(THREADS)
    with TemporaryDirectory() as folder:
        work = Workload(options.data, options.rows, options.repeats, Path(folder))
        for name in options.only:
            _, seconds = timed(partial(PARTS[name], work))
            print(f"({name} took {seconds:.0f} s)\n", file=sys.stderr)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--repeats", type=count, default=3, metavar="N", help="report the best of up to N runs"
    )
    run(main, parser)
