"""Scoring from many threads, after a fork, and where no cache can be kept."""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from corpora import reviews

import glassgram

TEXTS = reviews(2500, 4, seed=3)[0]  # Several blocks, so that a call uses threads of its own.
KERNEL = """
from glassgram.runtime.matmul import _dot_rows, dense
{}
print(dense([[2.0, 3.0]], [[4.0, 5.0]]).item(), len(_dot_rows.stats.cache_hits))
"""


@pytest.fixture
def path(deep_multiclass, tmp_path):
    deep_multiclass.save(tmp_path / "model")
    return tmp_path / "model"


def results(classifier, texts=TEXTS):
    reasons = classifier.explain(texts).reasons(2)
    return classifier.predict_proba(texts).tolist(), reasons.to_dict("list")


def python(code, **variables):
    inherited = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    environment = inherited | {name: str(value) for name, value in variables.items()}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def test_many_threads_share_a_freshly_loaded_model(deep_multiclass, path):
    shares = [TEXTS[i::8] for i in range(8)]
    expected, start = [results(deep_multiclass, share) for share in shares], threading.Barrier(8)

    def work(classifier, share):
        start.wait()
        return results(classifier, share)

    with ThreadPoolExecutor(8) as pool:
        for _ in range(5):
            assert list(pool.map(work, [glassgram.load(path)] * 8, shares)) == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_scores_as_its_parent_did(path):
    classifier = glassgram.load(path).set_params(n_jobs=2)
    expected, context = results(classifier), multiprocessing.get_context("fork")
    queue = context.Queue()
    child = context.Process(target=lambda: queue.put(results(classifier)), daemon=True)
    child.start()
    assert queue.get(timeout=120) == expected
    child.join()


def test_scoring_needs_no_writable_install_or_home(deep_multiclass, path, tmp_path):
    # Permissions do not bind root, but nobody can make a folder where a file stands.
    copy = tmp_path / "site" / "glassgram"
    shutil.copytree(Path(glassgram.__file__).parent, copy, ignore=lambda *_: ["__pycache__"])
    for module in list(copy.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    code = f"""
import glassgram
assert glassgram.__file__.startswith({str(copy)!r})
print(glassgram.load({str(path)!r}).explain({TEXTS[:5]!r}).score.tolist())
"""
    printed = python(code, PYTHONPATH=copy.parent, HOME=path, XDG_CACHE_HOME=path)
    assert json.loads(printed) == deep_multiclass.explain(TEXTS[:5]).score.tolist()
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(tmp_path, ending):
    assert python(KERNEL.format(""), NUMBA_CACHE_DIR=tmp_path) == "23.0 0"
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:50])
    assert python(KERNEL.format(""), NUMBA_CACHE_DIR=tmp_path) == "23.0 0"
    assert python(KERNEL.format(""), NUMBA_CACHE_DIR=tmp_path) == "23.0 1"


def test_a_cache_that_becomes_unwritable_is_done_without(tmp_path):
    cache = str(tmp_path / "cache")
    block = f"import shutil; shutil.rmtree({cache!r}); open({cache!r}, 'w').close()"
    assert python(KERNEL.format(block), NUMBA_CACHE_DIR=cache) == "23.0 0"
