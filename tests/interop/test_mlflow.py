"""Against a real local store."""

import pandas as pd
import pytest
from corpora import CODES, mixed_texts

mlflow = pytest.importorskip("mlflow")

from glassgram.interop.mlflow import log_model, save_model  # noqa: E402

TABLE = pd.DataFrame({"id": 7, "text": [None, *mixed_texts()]})


@pytest.fixture(autouse=True)
def _store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/store.db")


def test_a_registered_model_agrees_with_decide(multiclass):
    ready = multiclass.with_policy(review_below=0.9, codes=CODES)
    with mlflow.start_run():
        log_model(ready, reasons=2, registered_model_name="triage")
    loaded = mlflow.pyfunc.load_model("models:/triage/1")
    expected = ready.decide(TABLE, reasons=2)
    pd.testing.assert_frame_equal(loaded.predict(TABLE), expected)
    assert loaded.metadata.signature.outputs.input_names() == list(expected)
    pd.testing.assert_frame_equal(loaded.predict(TABLE, {"reasons": 0}), ready.decide(TABLE))


def test_a_saved_model_holds_no_pickle(multilabel, tmp_path):
    save_model(multilabel, tmp_path / "saved")
    endings = {path.suffix for path in (tmp_path / "saved").rglob("*.*")}
    assert endings == {".glassgram", ".yaml", ".txt"}
    loaded = mlflow.pyfunc.load_model(str(tmp_path / "saved"))
    pd.testing.assert_frame_equal(loaded.predict(TABLE), multilabel.decide(TABLE))
