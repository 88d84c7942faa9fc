"""Reproduce section 4 of Zhao et al. 2021: tables on standard output, figures as PNG files."""

from argparse import Namespace
from pathlib import Path

from benchmarks.command import new_parser, run
from benchmarks.datasets import load
from benchmarks.zhao import future, section4
from benchmarks.zhao.study import Study


def reproduce(options: Namespace) -> None:
    yelp, sst2 = (
        [load(options.data, name, part).sample(options.rows) for part in ("train", "test")]
        for name in ("yelp", "sst2")
    )
    options.out.mkdir(parents=True, exist_ok=True)
    study = Study(*yelp, options.out)
    section4.complexity(study)
    section4.penalties(study)
    network = section4.simplification(study)
    future.selection(network, study, Study(*sst2, options.out))
    future.head_size(study)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("build/zhao"), metavar="DIR", help="where figures go"
    )
    run(reproduce, parser)
