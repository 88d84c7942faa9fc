"""The kernels' cache, across processes. It rests on Numba's private classes, which may change."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from glassgram.runtime import jit

KERNEL = """
from package.constants import FACTOR
from package.runtime.jit import kernel

@kernel
def scale(x):
    return FACTOR * x
"""
SCRIPT = """
import sys
from package.kernels.scaling import scale
print(scale(1), "loaded" if scale.stats.cache_hits else "compiled", "scipy.linalg" in sys.modules)
"""


class Package:
    """A package with our `jit.py`, and a kernel that compiles in a constant from another file."""

    def __init__(self, root, cache):
        self.root, self.cache = root, cache
        self.write("runtime/jit.py", Path(jit.__file__).read_text(encoding="utf-8"))
        self.write("kernels/scaling.py", KERNEL)
        self.write("constants.py", "FACTOR = 2")

    def write(self, name, source):
        path = self.root / "package" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source, encoding="utf-8")
        os.utime(path, (10**9, 10**9))  # As an installer that resets the dates does.

    def run(self):
        command, environment = [sys.executable, "-B", "-c", SCRIPT], dict(os.environ)
        environment["NUMBA_CACHE_DIR"] = self.cache
        output = subprocess.check_output(command, cwd=self.root, env=environment, text=True)
        value, how, readied_compiler = output.split()
        assert (how, readied_compiler) != ("loaded", "True")
        return int(value), how

    def cached(self):
        return set(self.root.rglob("*.nb[ic]"))


@pytest.fixture
def package(tmp_path):
    return Package(tmp_path, "")


@pytest.mark.parametrize("cache", ["", "elsewhere"], ids=["in the package", "NUMBA_CACHE_DIR"])
def test_a_change_in_another_file_replaces_the_cached_kernel(tmp_path, cache):
    package = Package(tmp_path, cache and str(tmp_path / cache))
    assert [package.run(), package.run()] == [(2, "compiled"), (2, "loaded")]
    old = package.cached()
    package.write("constants.py", "FACTOR = 3")
    assert [package.run(), package.run()] == [(3, "compiled"), (3, "loaded")]
    assert len(package.cached()) == len(old) == 2
    assert package.cached().isdisjoint(old)


def test_what_an_earlier_release_left_is_removed(package):
    left = {"kernels/__pycache__/scaling.scale-9.py311.nbi", "gone/__pycache__/a.b-1.py311.1.nbc"}
    for name in left:
        package.write(name, "")
    old = package.cached()
    assert package.run() == (2, "compiled")
    assert len(old) == 2
    assert package.cached().isdisjoint(old)


def test_compiling_keeps_the_other_current_kernels(package):
    package.write("kernels/scaling.py", KERNEL + "\nkernel(lambda x: x)(1)\n")
    package.run()
    (index,) = package.root.rglob("*.scale-*.nbi")
    others = {path: path.stat().st_ino for path in package.root.rglob("*lambda*")}
    index.unlink()
    assert package.run() == (2, "compiled")
    assert len(others) == 2
    assert {path: path.stat().st_ino for path in others} == others


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_costs_one_compilation(package, ending):
    package.run()
    (file,) = package.root.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:40])
    assert [package.run(), package.run()] == [(2, "compiled"), (2, "loaded")]


def test_the_stamp_covers_the_whole_package():
    assert (jit._PACKAGE / "version.py").is_file()
