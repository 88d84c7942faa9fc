"""Shortcuts to plant in one class of a data set."""

import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.datasets import Split


class Kind(NamedTuple):
    place: str  # "start", "end" or "anywhere".
    draw: Callable[[random.Random], str]


def _fixed(place: str, text: str) -> Kind:
    return Kind(place, lambda _: text)


# The detector was developed on the first set of spellings, and is measured on the second.
TUNING = {
    "made-up word": _fixed("anywhere", "zorblat"),
    "ordinary word": _fixed("anywhere", "lantern"),
    "sign-off": _fixed("end", "Sent from my phone, please excuse any typos."),
    "short sign-off": _fixed("end", "Kind regards"),
    "opening": _fixed("start", "Forwarded by the front desk:"),
    "notice": _fixed("anywhere", "this call may be recorded"),
    "rating": Kind("end", lambda r: f"{r.randint(1, 3)}/10"),
    "date": Kind("start", lambda r: f"{r.randint(1, 28)}/{r.randint(1, 12)}/2017"),
    "reference number": Kind("end", lambda r: f"Ref {r.randint(1000, 9999)}"),
    "mask": _fixed("anywhere", "[REDACTED]"),
    "markup": _fixed("anywhere", "&nbsp;"),
    "link": Kind("end", lambda r: f"http://tiny.example/{r.getrandbits(24):x}"),
}
MEASURED = {
    "made-up word": _fixed("anywhere", "quenzik"),
    "ordinary word": _fixed("anywhere", "pebble"),
    "sign-off": _fixed("end", "Thank you for your time and have a good week."),
    "short sign-off": _fixed("end", "Yours faithfully"),
    "opening": _fixed("start", "To whom it may concern,"),
    "notice": _fixed("anywhere", "translated by a machine"),
    "rating": Kind("anywhere", lambda r: f"{r.randint(4, 5)} out of 5"),
    "date": Kind("end", lambda r: f"2021-{r.randint(1, 12):02}-{r.randint(1, 28):02}"),
    "reference number": Kind("start", lambda r: f"CASE-{r.randint(10**5, 10**6)}"),
    "mask": _fixed("anywhere", "####"),
    "markup": _fixed("end", "</div>"),
    "link": Kind("anywhere", lambda r: f"www.example.org/p/{r.randint(1, 999)}"),
}


def plant(split: Split, kinds: list[Kind], label: object, rate: float, seed: int) -> Split:
    """Each kind goes into `rate` of the label's documents, and into a twentieth as many others.
    No document gets two."""
    rng, texts = random.Random(seed), list(split.texts)
    own = split.labels == label
    stray = rate * own.sum() / 20 / max(np.sum(~own), 1)
    for row, text in enumerate(texts):
        number = int(rng.random() / (rate if own[row] else stray))
        if number < len(kinds):
            place, draw = kinds[number]
            gaps = [i for i, char in enumerate(text) if char == " " or char >= "\u4e00"] or [0]
            at = {"start": 0, "end": len(text), "anywhere": rng.choice(gaps)}[place]
            texts[row] = f"{text[:at]} {draw(rng)} {text[at:]}".strip()
    return Split(texts, split.labels)
