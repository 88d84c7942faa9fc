import pandas as pd
import pytest

from glassgram import GlassgramError

CODES = {"charged twice": "B1", "wrong invoice": "B2", "refund my money": "B1", "late": "D1"}
TEXTS = ["Charged twice. The soup. Wrong invoice. We said. Refund my money", "", "really awful"]


def test_codes_add_up_their_reasons_and_the_rest_is_unmapped(multiclass):
    ex = multiclass.explain(TEXTS, target="billing")
    coded, total = ex.reason_codes(CODES), ex[0].reasons(10, "for")["contribution"].sum()
    table = coded.table
    assert sorted(table["code"]) == ["B1", "B2"]
    assert table["contribution"].is_monotonic_decreasing
    assert table["text"].tolist() == [
        TEXTS[0][a:b] for a, b in zip(table["start"], table["end"], strict=True)
    ]
    assert coded.unmapped_share == pytest.approx([1 - table["contribution"].sum() / total, 1, 1])
    frame = pd.DataFrame({"phrase": list(CODES), "code": list(CODES.values())})
    assert ex.reason_codes(frame, k=1).table.equals(table[:1])
    assert ex[1:].reason_codes(CODES).table.empty


def test_the_longer_phrase_wins(multiclass):
    coded = multiclass.explain(["charged twice"]).reason_codes(
        {"charged twice": 1, "twice": 2, "charged": 3}
    )
    assert coded.table["code"].tolist() == ["1"]


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        ({}, "no reason codes"),
        ({"a": 1, "A": 2}, "two codes"),
        ({"a": None}, "needs"),
        (["a"], "dict"),
    ],
)
def test_bad_codes(binary, codes, message):
    with pytest.raises(GlassgramError, match=message):
        binary.explain(["a"]).reason_codes(codes)
