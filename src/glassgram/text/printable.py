"""Sanitising text and formatting numbers for display."""

import re

# Control characters, direction overrides and lone surrogates; tabs and line breaks are harmless.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text`, at the same length, with nothing that could steer a terminal or break a page."""
    return _UNSAFE.sub("\ufffd", text.replace("\r", " "))


def one_line(text: object, most: int = 120) -> str:
    """`text` as a table cell shows it."""
    line = " ".join(printable(str(text)).split())
    return line if len(line) <= most else line[: most - 1] + "…"


def format_signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−")


def format_percent(probability: float) -> str:
    """Never rounded to certainty."""
    if probability > 0.999:
        return ">99.9%"
    return "<0.1%" if probability < 0.001 else f"{probability:.1%}"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
