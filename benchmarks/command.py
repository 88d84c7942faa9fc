"""The command line that every benchmark shares."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from benchmarks.datasets import DEFAULT_FOLDER
from benchmarks.timing import hardware
from glassgram.errors import GlassgramError


def count(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("must be at least 1")
    return int(text)


def new_parser(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument(
        "--data", type=Path, default=DEFAULT_FOLDER, metavar="DIR", help="the folder of sets"
    )
    parser.add_argument(
        "--rows", type=count, metavar="N", help="use only N rows of each split, as a quick check"
    )
    return parser


def run(benchmark: Callable[[Namespace], None], parser: ArgumentParser) -> None:
    options = parser.parse_args()
    print(f"Hardware: {hardware()}\n", flush=True)
    try:
        benchmark(options)
    except GlassgramError as error:
        sys.exit(str(error))
