"""Tokens for the peers. Chinese has no spaces, so each of its characters is a token."""

import re

_CHINESE = r"\u3400-\u9fff"
WORDS = rf"[{_CHINESE}]|[^\W{_CHINESE}]+(?:'[a-z]+)?"
WORDS_AND_MARKS = rf"{WORDS}|[^\w\s]"

_TOKEN = re.compile(WORDS_AND_MARKS)


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def spaced(texts: list[str]) -> list[str]:
    """Each text as one line, with a space between tokens."""
    return [" ".join(tokens(text)) for text in texts]
