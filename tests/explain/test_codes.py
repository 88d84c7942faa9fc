import re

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


def codes_of(classifier, text, codes, target="billing"):
    return classifier.explain([text], target=target).reason_codes(codes).table["code"].tolist()


@pytest.mark.parametrize(
    ("text", "coded"),
    [
        ("I got the wrong invoice", True),
        ("No soup, and we got the wrong invoice", True),
        ("Not cold but the wrong invoice", True),
        ("I never got a wrong invoice", False),
        ("I don't think that it was the wrong invoice", False),
        ("It was without a wrong invoice", False),
        ("Ich habe die wrong invoice nicht", False),
        ("I got the invoice", False),
        ("It was wrong\n\ninvoice", False),
    ],
)
def test_a_code_needs_its_whole_phrase_not_negated(multiclass, text, coded):
    assert multiclass.explain([text], target="billing").reasons(1, "for").size
    assert codes_of(multiclass, text, {"wrong invoice": "B"}) == ["B"] * coded


def test_a_phrase_may_hold_its_own_negation(multiclass):
    codes = {"never came": "LOST", "came": "CAME"}
    assert codes_of(multiclass, "The courier never came", codes, "delivery") == ["LOST"]


def test_plural_and_tense_match_and_the_exact_spelling_wins(multiclass):
    assert codes_of(multiclass, "I was charged twice", {"charges twice": "A"}) == ["A"]
    assert codes_of(multiclass, "the wrong invoice", {"wrong invoices": "A"}) == ["A"]
    assert codes_of(multiclass, "parcel went missing", {"go missing": "A"}, "delivery") == ["A"]
    assert codes_of(multiclass, "I was charged twice", {"charge": "A", "charged": "B"}) == ["B"]


def test_patterns(multiclass):
    for entry in r"re:(?i)charged\s+tw\w+", re.compile(r"charged\s+tw", re.I):
        assert codes_of(multiclass, "Café. Charged  twice", {entry: "A", "soup": "B"}) == ["A"]
        assert codes_of(multiclass, "Never charged twice", {entry: "A"}) == []
    with pytest.raises(GlassgramError, match="codes: 're:\\(' is not a regular expression"):
        codes_of(multiclass, "a", {"re:(": "A"})


def test_the_quotation_holds_a_phrase_that_spans_two_clauses(multiclass):
    text, phrase = "We were charged twice but the wrong invoice was there", "twice but the wrong"
    ex = multiclass.explain([text], target="billing")
    assert phrase not in ex.reasons(1)["text"].item()
    assert phrase in ex.reason_codes({phrase: "A"}).table["text"].item()
