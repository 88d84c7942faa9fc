"""Downloads by the real hub library, from a mock hub on loopback."""

import hashlib
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from checkpoints import TABLE, save_model, save_shards
from corpora import SMALL, reviews
from huggingface_hub import constants, file_download, hf_hub_url
from huggingface_hub.utils import _http
from numpy.testing import assert_array_equal

from glassgram import GlassgramError, TextClassifier
from glassgram.text.hub import DEFAULT_VECTORS
from glassgram.text.pretrained import load_pretrained

COMMIT = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
NAME = "owner/model"


class Handler(BaseHTTPRequestHandler):
    """Serves the files in `folder` for any model, after the `failures`: (status, error code)."""

    def do_HEAD(self):
        hub = self.server
        hub.asked.append(self.path)
        file = hub.folder / self.path.rpartition("/")[2]
        status, code = (200, "") if file.exists() else (404, "EntryNotFound")
        if hub.failures:
            status, code = hub.failures.pop(0)
        if hub.delays:
            time.sleep(hub.delays.pop(0))
        body = file.read_bytes() if status == 200 else b""
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("Content-Length", len(body))
        if status == 200:
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *message):
        pass


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.folder = save_model(tmp_path / "served")
    server.asked, server.failures, server.delays = [], [], []
    address = f"http://127.0.0.1:{server.server_port}"
    settings = {
        "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
        "ENDPOINT": address,
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(file_download, name, value, raising=False)  # It may hold a copy.
    assert hf_hub_url(NAME, "file").startswith(address), "the library would not ask the mock"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # The library waits for seconds between its tries.
    monkeypatch.setattr(_http, "time", SimpleNamespace(**vars(time) | {"sleep": lambda _: None}))
    monkeypatch.chdir(tmp_path)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def assert_loads(name):
    pretrained = load_pretrained(name)
    assert_array_equal(pretrained.vectors, TABLE[2:])
    assert pretrained.source == f"{name.partition('@')[0]}@{COMMIT}"


@pytest.mark.parametrize("name", [NAME, f"{NAME}@v2", DEFAULT_VECTORS])
def test_a_model_is_downloaded_once(hub, name):
    assert_loads(name)
    hub.asked.clear()
    classifier = TextClassifier(**SMALL | {"vectors": name, "epochs": 1}).fit(*reviews(300))
    assert classifier.model_.record["vectors"].endswith(f"@{COMMIT}")
    assert hub.asked == []


def test_the_weights_come_from_the_tokenizer_s_commit(hub):
    assert_loads(NAME)
    files = {f"/{NAME}/resolve/main/tokenizer.json", f"/{NAME}/resolve/{COMMIT}/model.safetensors"}
    assert {path for path in hub.asked if "/main/" in path or "model." in path} == files


def test_the_default_is_pinned_and_a_folder_named_as_its_owner_does_not_hide_it(hub):
    Path("sentence-transformers").mkdir()
    assert_loads(DEFAULT_VECTORS)
    assert hub.asked[0] == f"/{DEFAULT_VECTORS}/resolve/{COMMIT}/tokenizer.json"


def test_a_model_behind_a_folder_named_as_its_owner_is_reached_by_its_revision(hub):
    Path("owner").mkdir()
    with pytest.raises(GlassgramError, match=f"the hub's model, '{NAME}@main'"):
        load_pretrained(NAME)
    assert hub.asked == []
    assert_loads(f"{NAME}@main")


@pytest.mark.parametrize(
    "name", ["glove", "data/glove.txt", "./owner/model", "a/b/c", "served/typo", Path(NAME)]
)
def test_a_mistyped_path_is_not_a_download(hub, name):
    with pytest.raises(GlassgramError, match="there is no file or folder"):
        load_pretrained(name)
    assert hub.asked == []


def test_a_passing_outage_is_outlasted(hub):
    hub.failures = [(503, "")] * 2
    assert_loads(NAME)
    assert hub.failures == []


def test_a_slow_answer_gets_the_time_that_the_user_allows(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 600)
    hub.delays = [5.5]
    assert_loads(NAME)
    assert len(hub.asked) == 4  # A HEAD and a GET for each file, so no try was given up.


def test_only_the_shard_with_the_embeddings_is_downloaded_and_only_once(hub, tmp_path):
    hub.folder = tmp_path / "sharded"
    other, needed = save_shards(hub.folder)
    assert_loads(NAME)
    assert {other.name, needed.name} & {Path(path).name for path in hub.asked} == {needed.name}
    hub.asked.clear()
    assert_loads(NAME)
    assert hub.asked == []


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [
        (401, "GatedRepo", "is gated.*HF_TOKEN"),
        (403, "GatedRepo", "is gated.*HF_TOKEN"),
        (401, "RepoNotFound", "no such model.*private"),
        (404, "RevisionNotFound", "no such revision"),
        (404, "EntryNotFound", r"has no tokenizer\.json"),
        (503, "", "503.*Check the network"),
    ],
)
def test_a_refusal_is_named_with_the_alternatives(hub, status, code, cause):
    hub.failures = [(status, code)] * 100
    with pytest.raises(GlassgramError, match=f"{cause}.*folder.*GloVe.*--vectors none") as caught:
        load_pretrained(NAME)
    assert ("network" in str(caught.value)) == (status == 503)


def test_a_model_without_safetensors_is_told_so(hub):
    (hub.folder / "model.safetensors").unlink()
    with pytest.raises(GlassgramError, match=r"no model\.safetensors or model\.safetensors\.index"):
        load_pretrained(NAME)


def test_no_connection_blames_the_network(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(GlassgramError, match=r"refused.*Check the network"):
        load_pretrained(NAME)


def test_offline_mode_is_named(hub):
    """In a new process, as the library reads this setting once."""
    settings = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": "cache", "HF_ENDPOINT": constants.ENDPOINT}
    script = f"from glassgram.text.hub import hub_folder; hub_folder({NAME!r})"
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert "Unset HF_HUB_OFFLINE" in done.stderr.splitlines()[-1]
    assert hub.asked == []


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(GlassgramError, match=r"cache cannot be written.*HF_HOME"):
        load_pretrained(NAME)
