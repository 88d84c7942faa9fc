import gzip
import json
import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from glassgram.cli import predict
from glassgram.cli.compiling import NOTICE
from glassgram.files.writing import check_output

QUIET = (b"", f"{NOTICE}\n".encode())  # A first run may compile.
ESCAPE = "\x1b[31m"


@pytest.fixture
def data(table, tmp_path):
    table.assign(text=table.text + f" é{ESCAPE}").to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def start(*arguments, **options):
    command = [sys.executable, "-m", "glassgram", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, **pipes | options)


def test_an_unknown_ending_is_refused_before_any_work(run):
    assert "--out must end in" in run("predict", "absent", "absent.csv", "--out", "out.xls").err


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "jsonl", "parquet", "xlsx"])
def test_output_can_be_read_again(run, data, model_file, ending, monkeypatch):
    whole = run("predict", model_file, data).out
    monkeypatch.setattr(predict, "_VALUES_AT_ONCE", 600)
    assert run("predict", model_file, data, "--out", f"out.{ending}").code == 0
    assert run("predict", model_file, f"out.{ending}", "--out", "again.csv").code == 0
    Path("whole.csv").write_text(whole)
    columns = ["id", "text", "prediction"]
    again = pd.read_csv("again.csv")
    assert again[columns].equals(pd.read_csv("whole.csv")[columns])
    assert again["prediction_2"].equals(again["prediction"])


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_no_link_leads_the_output_to_an_input(run, data, model_file, link):
    link(data, "a.csv")
    link(model_file, "b.csv")
    for name in ("a.csv", "b.csv"):
        assert "replace the input" in run("predict", model_file, data, "--out", name).err


def test_folders_and_redirections_are_inputs_too(data, monkeypatch):
    with data.open("r+") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", stream)
        patch.setattr(sys, "stdout", stream)
        for out, source in [(data, data.parent), (data, Path("-")), (None, data)]:
            with pytest.raises(ValueError, match="replace the input"):
                check_output(out, source)


def test_escapes_reach_a_pipe_but_no_terminal(run, data, model_file, monkeypatch):
    piped = run("predict", model_file, data)
    assert (ESCAPE in piped.out, piped.err) == (True, "")
    monkeypatch.setattr(sys.stdout.buffer, "isatty", lambda: True)
    assert "é\ufffd[31m" in run("predict", model_file, data).out
    marked = f"é{ESCAPE}"
    for arguments in ([f"--{marked}"], [model_file, data, marked], [model_file, marked]):
        outcome = run("predict", *arguments)
        # The argument is quoted. Click removes the whole sequence, where Typer leaves its tail.
        assert (outcome.code > 0, "é" in outcome.err, "\x1b" in outcome.err) == (1, 1, 0)


def test_progress_shows_on_a_terminal(run, data, model_file, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Predicted 400 rows" in run("predict", model_file, data).err
    assert "Explained 400 rows" in run("explain", model_file, data, "--out", "e.jsonl").err


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [(MemoryError, 1, "Out of memory"), (EOFError, 1, "damaged"), (KeyboardInterrupt, 130, "")],
)
def test_a_failure_leaves_no_draft(run, data, model_file, monkeypatch, error, code, message):
    def fail(*_):
        raise error

    monkeypatch.setattr("glassgram.scoring.columns.score_columns", fail)
    outcome = run("predict", model_file, data, "--out", "out.xlsx")
    assert (outcome.code, message in outcome.err) == (code, True)
    assert os.listdir() == ["data.csv"]


def test_a_truncated_archive_gets_a_message(run, data, model_file):
    Path("cut.csv.gz").write_bytes(gzip.compress(data.read_bytes())[:-99])
    outcome = run("predict", model_file, "cut.csv.gz")
    assert (outcome.code, outcome.err[:6]) == (1, "Error:")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")
def test_a_workbook_that_cannot_be_zipped_gives_one_message(data, model_file):
    out = data.with_name("out.xlsx")
    out.symlink_to("/dev/full")
    with start("predict", model_file, data, "--out", out) as process:
        said = process.communicate()[1].decode().replace(NOTICE + "\n", "")
    assert re.fullmatch(r"Error: Cannot write .*out.xlsx: No space[^\n]*\n", said)


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_a_full_disk_is_named_and_leaves_nothing(run, data, model_file, ending):
    run("predict", model_file, data)  # Compiles the kernels while their cache can be written.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        outcome = run("predict", model_file, data, "--out", f"out.{ending}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (outcome.code, f"Cannot write out.{ending}" in outcome.err) == (1, True)
    assert os.listdir() == ["data.csv"]


def test_termination_removes_the_draft(data, model_file):
    out = data.with_name("out.csv")
    with start("predict", model_file, "-", "--out", out, stdin=subprocess.PIPE) as process:
        while len(os.listdir(data.parent)) == 1:
            process.stdin.write(data.read_bytes())
        process.terminate()
        printed, said = process.communicate()
        assert printed == b""
        assert said in QUIET
    assert process.returncode == 128 + signal.SIGTERM
    assert list(data.parent.iterdir()) == [data]


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_a_closed_pipe_ends_quietly_in_an_ascii_locale(data, model_file, command):
    header, rows = data.read_bytes().split(b"\n", 1)
    data.write_bytes(header + b"\n" + rows * 10)
    with start(
        command, model_file, data, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    ) as process:
        assert len(process.stdout.read(2000)) == 2000
        process.stdout.close()
        assert process.stderr.read() in QUIET
        assert process.wait() == 0


def test_each_predicted_label_is_explained(run, multilabel):
    multilabel.save("m")
    texts = ["We were charged twice and the soup arrived late.", "the soup and a menu"]
    pd.DataFrame({"text": texts * 600}).to_csv("data.csv")

    def explained(*options):
        run("explain", "m", "data.csv", "--out", "e.jsonl", *options)
        records = map(json.loads, Path("e.jsonl").read_text().splitlines())
        return [(r["document"], r["target"], r["predicted"]) for r in records]

    top = multilabel.classes_[multilabel.predict_proba(texts)[1].argmax()]
    assert explained()[-3:] == [
        (1198, "billing", True),
        (1198, "delivery", True),
        (1199, top, False),
    ]
    assert explained("--target", "billing")[:2] == [(0, "billing", True), (1, "billing", False)]
    shown = run("explain", "m", "--say", texts[0], "--say", texts[1]).out
    assert (shown.count("probability"), shown.count("predicted no label; explaining")) == (3, 1)
