import os
import subprocess
import sys
from pathlib import Path

from numba.core.registry import cpu_target

from glassgram.runtime import simd

TESTS = Path(__file__).parents[1]
SCRIPT = """
import sys, pytest
from glassgram.runtime.simd import CAPACITY
assert CAPACITY == 64, CAPACITY
sys.exit(pytest.main(["-qx", "-p", "no:cacheprovider", "-p", "no:hypothesispytest", *sys.argv[1:]]))
"""


def test_the_kernels_are_right_on_a_cpu_without_wide_vectors():
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic"}
    environment.pop("NUMBA_CPU_FEATURES", None)
    files = ["runtime/test_matmul.py", "model/test_filters.py", "training/test_gradients.py"]
    command = [sys.executable, "-c", SCRIPT, *files]
    result = subprocess.run(command, cwd=TESTS, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_lanes_follow_the_features_that_numba_keys_its_cache_on():
    """Otherwise one CPU could load another's kernels, compiled for other numbers of lanes."""
    *_, features = cpu_target.target_context.codegen().magic_tuple()
    assert features == simd._FEATURES
