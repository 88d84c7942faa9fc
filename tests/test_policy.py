"""One policy, saved in the model, and the same columns from `decide` and `predict`."""

import numpy as np
import pandas as pd
import pytest
from corpora import AWKWARD, CODES, mixed_texts

from glassgram import GlassgramError, load
from glassgram.cli.main import main
from glassgram.model.model import Model


def test_decide_gives_the_predictions_reasons_and_codes_of_the_other_methods(multiclass):
    texts, ready = (
        mixed_texts() + AWKWARD[2:],
        multiclass.with_policy(review_below=0.9, codes=CODES),
    )
    found, ex = ready.decide(texts, reasons=2), ready.explain(texts)
    filled = found.prediction.notna().to_numpy()
    assert found.prediction[filled].tolist() == ready.predict(texts)[filled].tolist()
    assert found.probability[filled].tolist() == ex.probability[filled].tolist()
    assert found.review.tolist() == multiclass.review(texts, below=0.9) == ready.review(texts)
    second = ex.reasons(2, "for").groupby("document").nth(1).set_index("document")
    assert found.reason_2.dropna().to_dict() == second.text.to_dict()
    assert found.reason_2_contribution.dropna().to_dict() == second.contribution.to_dict()
    coded = ex.reason_codes(CODES).table.groupby("document").first()
    assert found.code_1.dropna().to_dict() == coded.code.to_dict() != {}


def test_each_predicted_label_gets_its_own_reasons(multilabel):
    text = "Wrong invoice. The parcel went missing."
    reasons = [
        multilabel.explain([text], target=c).reasons(1, "for").text[0]
        for c in ("billing", "delivery")
    ]
    found = multilabel.decide(["soup", text], reasons=1)
    assert found.reason_1.tolist() == [None, "billing: {} | delivery: {}".format(*reasons)]


@pytest.mark.parametrize("kind", ["multiclass", "multilabel"])
def test_it_takes_one_forward_pass_and_the_command_agrees(kind, request, tmp_path, monkeypatch):
    ready = request.getfixturevalue(kind).with_policy(review_below=0.9, codes=CODES)
    table = pd.DataFrame({"id": 1, "text": [None, *mixed_texts()]}).rename(lambda i: i + 5)
    passes, featurise = [], Model.featurise
    monkeypatch.setattr(Model, "featurise", lambda *a: passes.append(1) or featurise(*a))
    expected = ready.decide(table, reasons=2)
    assert (passes, expected.index.tolist()) == ([1], table.index.tolist())
    monkeypatch.chdir(tmp_path)
    ready.save("m")
    table.to_parquet("d.parquet", index=False)
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["predict", "m", "d.parquet", "--reasons", "2", "--out", "o.parquet"])
    scored = pd.read_parquet("o.parquet").drop(columns=["id", "text"])
    assert scored.to_json(orient="records") == expected.to_json(orient="records")


def test_a_policy_is_saved_changed_in_part_and_removed(multiclass, tmp_path):
    texts = mixed_texts()[2:]
    ready = multiclass.with_policy(review_below=0.5, codes=CODES).with_policy(
        review_below={"billing": 1}
    )
    ready.without(["menu"]).save(tmp_path / "m")
    found = load(tmp_path / "m").decide(texts)
    unsure = (found.prediction == "billing") | (found.probability < 0.5)
    np.testing.assert_array_equal(found.review.notna(), unsure)
    assert "code_4" in found
    assert (
        ready.with_policy(review_below=0, codes={}).decide(texts).equals(multiclass.decide(texts))
    )
    assert "policy" not in multiclass.model_.record
    assert ready.decide([]).columns.tolist() == found.columns.tolist()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"review_below": 80}, "0 to 1"),
        ({"review_below": {"x": 0.5}}, "'x'"),
        ({"codes": {"": "A"}}, "phrase"),
    ],
)
def test_a_bad_policy_is_refused(multiclass, policy, message):
    with pytest.raises(GlassgramError, match=message):
        multiclass.with_policy(**policy)
