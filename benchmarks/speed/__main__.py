"""Speed beside PyTorch, fastText, TF-IDF and Captum, through every interface."""

import os
import subprocess
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from llvmlite.binding import get_host_cpu_features

from benchmarks.command import count, new_parser, run
from benchmarks.speed import interfaces, scoring, sizes, start, training
from benchmarks.speed.workload import Workload
from benchmarks.timing import THREADS, timed

PARTS = {
    "predict": scoring.compare_predict,
    "decide": scoring.compare_decide,
    "explain": scoring.compare_explain,
    "epoch": training.compare_epoch,
    "fit": training.compare_fit,
    "single": scoring.compare_single,
    "start": start.compare_start,
    "scaling": sizes.show_scaling,
    "matrix": sizes.show_matrix,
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
    if options.both:
        print("Again, without AVX-512:\n", flush=True)
        others = [argument for argument in sys.argv[1:] if argument != "--both"]
        command = [sys.executable, "-m", "benchmarks.speed", *others]
        subprocess.run(command, env=os.environ | _without_avx512(), check=True)


def _without_avx512() -> dict[str, str]:
    """For Numba, NumPy, OpenBLAS and PyTorch. fastText keeps whatever it was built with."""
    features = (
        ("+" if present and not name.startswith(("avx512", "avx10", "evex512")) else "-") + name
        for name, present in get_host_cpu_features().items()
    )
    return {
        "NUMBA_CPU_NAME": "znver3",
        "NUMBA_CPU_FEATURES": ",".join(features),
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
        "OPENBLAS_CORETYPE": "Haswell",
        "ATEN_CPU_CAPABILITY": "avx2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    }


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--repeats", type=count, default=5, metavar="N", help="report the best of up to N runs"
    )
    parser.add_argument("--both", action="store_true", help="then run again with AVX-512 off")
    run(main, parser)
