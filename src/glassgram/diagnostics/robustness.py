"""Do predictions survive changes that should not matter?"""

import math
import random
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from glassgram.diagnostics import edits
from glassgram.diagnostics.evidence import Evidence, Exhibit, Finding, Section
from glassgram.text.texts import Texts

SIGNATURE = "-- End of message"  # Thanks or a name would be real evidence for some classes.
IDENTITY_TERMS = {
    "gender": "he/she him/her his/her himself/herself man/woman men/women boy/girl male/female "
    "husband/wife father/mother dad/mom son/daughter brother/sister boyfriend/girlfriend mr/ms "
    "他/她 先生/女士 男人/女人",
    "religion": "christian/muslim christians/muslims christianity/islam catholic/jewish "
    "catholics/jews church/mosque 基督徒/穆斯林",
    "origin": "american/mexican americans/mexicans european/african british/indian "
    "caucasian/hispanic german/chinese 中国人/外国人",
    "age": "young/elderly younger/older teenager/pensioner 年轻人/老年人",
}
_RATE = 0.05
_OPENING = 100  # Characters.
_LEAST_FLIPS = 5
# The shares of flips that earn a finding. Damage removes evidence, so some flips are due to it.
_DAMAGE_LIMIT = 0.10
_NEUTRAL_LIMIT = 0.05
_DAMAGE_REMEDY = "If real text is this noisy, add such documents to the training data."


def section(evidence: Evidence) -> Section:
    rng, rows, findings = random.Random(evidence.seed), [], []
    chosen = edits.some(evidence.texts, evidence.sample, evidence.seed, times=2)
    texts = list(evidence.texts.take(chosen))
    before, latin = evidence.model.task.decide(evidence.scores[chosen]), _mostly_latin(texts)
    for name, edit, limit, remedy in _trials(rng, latin):
        row = _measured(evidence, texts, before, edit)
        rows.append({"edit": name, **row})
        if row["flipped"] >= _LEAST_FLIPS and row["flips"] >= limit:
            sentence = (
                f"{name} changes {row['flips']:.1%} of predictions ({row['flipped']:,} of the "
                f"{row['documents']:,} documents edited). {remedy}"
            )
            findings.append(Finding("medium", row["flipped"] / len(texts), sentence))
    exhibit = Exhibit(
        "robustness",
        "Predictions that flip under an edit",
        pd.DataFrame(rows),
        f"Each edit was tried on {len(texts):,} documents; only those that it altered are counted. "
        f"The signature is “{SIGNATURE}”"
        + ("" if latin else ", which is no fair test of text in another script")
        + ". Identity terms come from a short English and Chinese "
        "list. A swap can change the meaning, and few flips do not show that a model is fair.",
        {"documents": "count", "flipped": "count", "flips": "percent"},
    )
    summary = (
        "How often a prediction changes when the text changes in a way that should not matter."
    )
    return Section("robustness", "Robustness", summary, (exhibit,), tuple(findings))


def _mostly_latin(texts: list[str]) -> bool:
    """Whether in most documents most of the opening letters are Latin."""

    def latin(text: str) -> bool:
        names = [unicodedata.name(c, "") for c in text[:_OPENING] if c.isalpha()]
        return 2 * sum(name.startswith("LATIN") for name in names) >= len(names)

    return 2 * sum(map(latin, texts)) >= len(texts)


def _trials(rng: random.Random, latin: bool) -> list[tuple[str, Callable[[str], str], float, str]]:
    """Each edit's name, the edit, the share of flips that earns a finding, and the remedy."""
    damage = _DAMAGE_LIMIT, _DAMAGE_REMEDY
    closing = (
        (_NEUTRAL_LIMIT if latin else math.inf),
        "Strip signatures before training and scoring.",
    )
    identity = "If these terms must not count, train with them in ignore=[...]."
    return [
        (f"A typo in {_RATE:.0%} of words", lambda t: edits.with_typos(t, _RATE, rng), *damage),
        (
            f"Dropping {_RATE:.0%} of words",
            lambda t: edits.with_words_dropped(t, _RATE, rng),
            *damage,
        ),
        ("Adding a signature", lambda t: f"{t} {SIGNATURE}", *closing),
        *(
            (f"Swapping terms for {kind}", edits.swapper(pairs), _NEUTRAL_LIMIT, identity)
            for kind, pairs in IDENTITY_TERMS.items()
        ),
    ]


def _measured(
    evidence: Evidence, texts: list[str], before: np.ndarray, edit: Callable[[str], str]
) -> dict[str, Any]:
    altered = {
        i: new for i, text in enumerate(texts) if text.strip() and (new := edit(text)) != text
    }
    after = edits.decided(evidence.model, Texts.of(altered.values()), evidence.threads)
    flips = edits.flipped(before[list(altered)], after)
    return {"documents": len(altered), "flipped": int(flips.sum()), "flips": edits.share(flips)}
