"""Checks on an English quotation. They share no list or rule with the code that chooses reasons."""

import re

_FUNCTION = (
    "a an the this my your our their his its of to in on at for with from by about as than into "
    "and or but so if that which when because is are was were be been am has have had do does did "
    "will would can could very really i we he she they"
)
_FUNCTION_WORDS = frozenset(_FUNCTION.split())
_NEGATION = r"(?:\b(?:not|no|never|without|cannot|nothing|hardly|nor)|n['’]t)\b"
# Up to three words back, with no mark or "but" between.
_NEGATED = re.compile(rf"{_NEGATION}(?: +(?!but\b)[\w'’]+){{0,3}} +$", re.IGNORECASE)
_OWN_CLAUSE = re.compile(r"(?:but|because|although)\b", re.IGNORECASE)


def is_ragged(text: str, start: int, end: int) -> bool:
    """Whether it has only function words or marks, ends on a function word while the clause goes
    on, cuts a compound, or crosses a sentence's end."""
    before, quoted, after = text[:start], text[start:end], text[end:]
    words = re.findall(r"[\w'’]+", quoted.lower())
    return bool(
        set(words) <= _FUNCTION_WORDS
        or (words[-1] in _FUNCTION_WORDS and quoted[-1].isalnum() and re.match(r" +\w", after))
        or re.search(r"\w[-/]$", before[-2:])
        or re.match(r"[-/]\w", after)
        or re.search(r"[a-z]{4}[.!?]\s+[A-Z]", quoted)
    )


def drops_negation(text: str, start: int, end: int) -> bool:
    """Whether a negation stands just before it, or just after it."""
    if re.match(rf" *{_NEGATION}", text[end:], re.IGNORECASE) and text[end - 1].isalnum():
        return True
    return bool(_NEGATED.search(text[max(start - 80, 0) : start])) and not _OWN_CLAUSE.match(
        text, start
    )
