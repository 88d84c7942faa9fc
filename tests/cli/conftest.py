from typing import NamedTuple

import pandas as pd
import pytest
from corpora import reviews

from glassgram.cli.compiling import NOTICE
from glassgram.cli.main import main

QUICK = {"--vectors": "none", "--n-filters": "12", "--dimension": "20", "--epochs": "25"}


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command in a fresh folder. `train` gets small, quick settings."""
    monkeypatch.chdir(tmp_path)

    def command(name, *arguments):
        quick = [word for pair in QUICK.items() if pair[0] not in arguments for word in pair]
        with pytest.raises(SystemExit) as exit_:
            main([name, *([*quick, "--quiet"] if name == "train" else []), *map(str, arguments)])
        out, err = capsys.readouterr()
        # Whether a kernel is compiled depends on what ran before.
        return Outcome(exit_.value.code, out, err.replace(NOTICE + "\n", ""))

    return command


@pytest.fixture
def table():
    texts, labels = reviews(400, 4, seed=3)
    texts = [f"{text} evening evening" for text in texts]  # So that none is a training row.
    return pd.DataFrame({"id": range(400), "text": texts, "label": labels})


@pytest.fixture(scope="session")
def model_file(multiclass, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.glassgram"
    multiclass.save(path)
    return path
