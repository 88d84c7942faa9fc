import io
import re

import pytest
from corpora import AWKWARD
from rich.console import Console

from glassgram.display.highlight import _in_sentence

MIXED = "Really wonderful soup. The menu was really awful."


def test_what_is_shown_adds_up_to_the_score(classifier):
    for one in classifier.explain([*AWKWARD, MIXED]):
        shown = one.highlight
        total = sum(r.value for r in shown.reasons) + sum(value for _, value in shown.remainder)
        assert total == pytest.approx(one.score, abs=1e-4)
        assert len("".join(text for text, _ in shown.pieces())) == len(one.text)


def test_html_escapes_and_shows_the_sign_without_colour(binary):
    ex = binary.explain([*AWKWARD[:-1], MIXED])
    page = ex.to_html().encode().decode()
    assert "<script" not in page
    assert "&lt;" in page
    assert "\x00" not in page
    card = ex[-1].to_html()
    assert card.count("underline solid") > 1
    assert card.count("underline wavy") > 1
    assert "2 more" in ex._repr_html_()


def test_the_terminal_gets_signs_and_no_control_sequences(binary):
    one = binary.explain([MIXED + "\x1b[2J\x9b [red]x[/red]"], target="positive")[0]
    stream = io.StringIO()
    Console(file=stream, width=200).print(one)
    for shown in (stream.getvalue(), repr(one)):
        assert "[+" in shown
        assert "[−" in shown
        assert "\x1b" not in shown
        assert "\x9b" not in shown
        assert "red" in shown


def test_a_page_says_what_it_shows(multiclass):
    ex = multiclass.explain(["Really awful.", "Charged twice.", "Arrived late."], target="delivery")
    page = ex[1:].to_html()
    assert re.findall(r"Row (\d)", page) == ["1", "2"]
    assert re.findall(r"Predicted <strong>(\w+)", page) == ["billing", "delivery"]
    assert page.count("Explaining <strong>delivery") == 1
    assert "log-odds of delivery over the average class" in page
    assert "add up to the score" in page
    assert "own arithmetic" in page


def test_sensitivity_is_shown_as_shares_without_a_sign(binary):
    one = binary.explain([MIXED], method="sensitivity")[0]
    assert not re.search(r"[+−]", repr(one))
    assert not re.search(r"[+−]\d", one.to_html())
    shares = re.findall(r"^ *<?([\d.]+)%  ", repr(one), re.MULTILINE)
    assert sum(map(float, shares)) == pytest.approx(100, abs=0.3)


def test_a_reason_s_context_is_its_own_sentence():
    text = "We sat. The soup was good! We left, then came back."
    assert _in_sentence(text, 0, 8, 26, 1.0, None)[3:6] == ("", "The soup was good!", "")
    assert _in_sentence(text, 0, 27, 34, 1.0, None)[3:6] == ("", "We left", ", then came back")
