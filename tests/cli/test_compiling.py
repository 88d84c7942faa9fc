import subprocess
import sys

import numba

from glassgram.cli.compiling import NOTICE, announce_compiling


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    double = numba.njit(lambda x: 2 * x)
    with announce_compiling():
        assert (double(1), double(1.5)) == (2, 3.0)
    assert tuple(capsys.readouterr()) == ("", NOTICE + "\n")
    with announce_compiling():
        assert double(2) == 4
    assert tuple(capsys.readouterr()) == ("", "")


def test_a_command_s_help_does_not_import_numba():
    code = "from glassgram.cli.main import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", code, "predict", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "typer" in done.stderr
    assert "numba" not in done.stderr
