"""Families of text that is not ordinary language: ratings, dates, masks, sign-offs and the like."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glassgram.diagnostics.association import LabelledTokens
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.diagnostics.stray_phrases import Wording
from glassgram.text.patterns import PATTERN_PREFIX
from glassgram.text.spans import run_positions

# Each pattern is also the fix that a reader is given. Where two match, the earlier wins. They use
# [A-Za-z0-9] rather than \w and \b, since Chinese has no spaces around them.
_START, _END = "(?<![A-Za-z0-9])", "(?![A-Za-z0-9])"
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
SHAPES = {
    "links": r"(?:https?://|www\.)[!-~]+",
    "e-mail addresses": rf"{_START}[A-Za-z0-9._+-]{{1,64}}@[A-Za-z0-9-]+\.[A-Za-z0-9.-]+",
    "dates": rf"{_START}(?:[\dXx]{{1,4}}(?:/[\dXx]{{1,2}}/|-[\dXx]{{1,2}}-)[A-Za-z0-9]+>?"
    r"|\d\d?\.\d\d?\.\d{4})",
    "dates in words": rf"{_START}(?:\d\d? )?{_MONTH}(?: \d\d?,?)? \d{{4}}",
    "times": rf"{_START}\d\d?:\d\d(?::\d\d)?",
    "ratings": r"(?i:(?<![\d/])\d\d?(?:[.,]\d)?"
    r"(?: ?(?:/|out of) ?(?:100|10|5)(?![\d/])|[ -]stars?))",
    "masks": rf"{_START}(?:X{{2,}}|x{{3,}}){_END}|[*#_█]{{3,}}",
    "reference numbers": rf"{_START}(?:[A-Za-z]{{1,10}}[-#_]?\d{{4}}|\d{{5}})[A-Za-z0-9-]*"
    rf"|#\d{{3,}}",
    "handles": rf"{_START}@\w+",
    "hashtags": r"(?<![\w&])#[^\W\d]\w*",
    "HTML tags": r"</?[A-Za-z][A-Za-z0-9]{0,9}(?: [^<>\n]{0,80})?/?>|&#?[A-Za-z0-9]{2,8};",
}
# Any other markup is a family with the spellings that differ from it only in their digits. Emoji,
# tildes and faces such as ^_^ are left out: they are part of what a writer means.
_MARKUP = (
    r"(?<![!-~])[!-~]{0,30}?(?:[<>{}\[\]|\\=]|[_^](?=[A-Za-z]))"
    r"(?:[!-~]{0,30}[^\s.,;:!?\x80-\U0010ffff])?"
)
_ANY = re.compile("|".join(f"({pattern})" for pattern in (*SHAPES.values(), _MARKUP)))
# Only the lines that hold one of these are searched, which is several times faster.
_HINT = re.compile(r"[\d@#&*<>{}\[\]|\\=_^█]|XX|xxx|://|www\.")
_NUMBER = r"[A-Za-z0-9]*\d[A-Za-z0-9]*"


class Family(NamedTuple):
    name: str  # Empty for a single phrase.
    sign: str  # Why a single phrase does not look like language.
    fix: str  # As `without` takes it.
    spellings: list[str]  # For each use,
    documents: np.ndarray  # and its document.
    by_shape: bool = False


def find_families(data: LabelledTokens) -> list[Family]:
    """Those of several writers. Shapes come first."""
    families = [*_by_shape(data), *_stray_phrases(data)]
    return [f for f in families if len(set(data.sources[f.documents])) >= QUOTABLE_DOCUMENTS]


def mask_digits(text: str) -> str:
    return re.sub(r"\d", "0", text)


def _by_shape(data: LabelledTokens) -> Iterator[Family]:
    names, uses = [*SHAPES, ""], defaultdict(list)
    for document, text in enumerate(data.texts):
        for line in filter(_HINT.search, text.split("\n")):
            for found in _ANY.finditer(line):
                name = names[(found.lastindex or 0) - 1]
                uses[name, SHAPES.get(name) or _entry(found[0])].append((found[0], document))
    for (name, fix), own in uses.items():
        spellings, documents = zip(*own, strict=True)
        sign = "" if name else "looks like markup"
        fix = PATTERN_PREFIX + fix if name else fix
        yield Family(name, sign, fix, list(spellings), np.array(documents), by_shape=True)


def _stray_phrases(data: LabelledTokens) -> Iterator[Family]:
    tokens = data.tokens
    taken = np.zeros(len(tokens.keys), bool)
    for repeat in Wording.of(data).repeats():
        sign = repeat.sign()
        if sign and np.mean(taken[repeat.firsts] | taken[repeat.lasts]) < 0.5:
            taken[run_positions(repeat.firsts, repeat.lasts + 1)] = True
            spellings = tokens.quote(data.texts, repeat.firsts, repeat.lasts)
            fix = _entry(Counter(map(mask_digits, spellings)).most_common(1)[0][0])
            if re.search(r"[^\W\d]|[^\x00-\x7f]", re.sub(_NUMBER, "", spellings[0])):
                yield Family("", sign, fix, spellings, tokens.documents(repeat.firsts))


def _entry(spelling: str) -> str:
    """The phrase itself or, if it holds numbers, a pattern that takes any others."""
    parts = re.split(_NUMBER, " ".join(spelling.split()))
    if len(parts) == 1:
        return " " + parts[0] if parts[0].startswith(PATTERN_PREFIX) else parts[0]
    pattern = r"[A-Z\d]*\d[A-Z\d]*".join(map(re.escape, parts))
    start = "" if parts[0] else _START  # Or a long run of letters would be searched many times.
    return PATTERN_PREFIX + "(?i)" + start + pattern.replace(r"\ ", r"\s*")
