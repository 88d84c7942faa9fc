"""Robustness: predictions that flip under edits that should not matter."""

import math
import random
from collections.abc import Callable

import pandas as pd

from glassgram.diagnostics.perturbations import (
    PROBE_DOCUMENTS,
    is_mostly_latin,
    term_swapper,
    with_typos,
    with_words_dropped,
)
from glassgram.diagnostics.probes import Probe
from glassgram.report.content import Finding, ReportContext, ReportTable, Section
from glassgram.report.examples import from_trial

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
_LEAST_FLIPS = 5
# The shares of flips that earn a finding. Damage removes evidence, so some flips are due to it.
_DAMAGE_LIMIT = 0.10
_NEUTRAL_LIMIT = 0.05
_DAMAGE_REMEDY = "If real text is this noisy, add such documents to the training data."


def section(context: ReportContext) -> Section:
    rng, rows, findings = random.Random(context.seed), [], []
    probe = Probe.of(context, context.sample, 2 * PROBE_DOCUMENTS)
    chosen, latin = probe.documents, is_mostly_latin(list(probe.texts))
    for name, edit, limit, remedy in _perturbations(rng, latin):
        trial = probe.edit(edit)
        row = {
            "documents": len(trial.documents),
            "flipped": trial.flipped.sum(),
            "flips": trial.flips,
        }
        rows.append({"edit": name, **row})
        if row["flipped"] >= _LEAST_FLIPS and row["flips"] >= limit:
            sentence = (
                f"{name} changes {row['flips']:.1%} of predictions ({row['flipped']:,} of the "
                f"{row['documents']:,} documents edited). {remedy}"
            )
            size, examples = (
                row["flipped"] / len(chosen),
                from_trial(context, trial, "after the edit"),
            )
            findings.append(Finding("medium", size, sentence, "robustness", tuple(examples)))
    result = ReportTable(
        "robustness",
        "Predictions that flip under an edit",
        pd.DataFrame(rows),
        f"Each edit was tried on {len(chosen):,} documents; only those that it altered are "
        f"counted. The signature is “{SIGNATURE}”"
        + ("" if latin else ", which is no fair test of text in another script")
        + ". Identity terms come from a short English and Chinese "
        "list. A swap can change the meaning, and few flips do not show that a model is fair.",
    )
    summary = (
        "How often a prediction changes when the text changes in a way that should not matter."
    )
    return Section("robustness", "Robustness", summary, (result,), tuple(findings))


def _perturbations(
    rng: random.Random, latin: bool
) -> list[tuple[str, Callable[[str], str], float, str]]:
    """Each edit's name, the edit, the share of flips that earns a finding, and the remedy."""
    damage = _DAMAGE_LIMIT, _DAMAGE_REMEDY
    closing = (
        (_NEUTRAL_LIMIT if latin else math.inf),
        "Strip signatures before training and scoring.",
    )
    identity = "If these terms must not count, train again with them ignored."
    return [
        (f"A typo in {_RATE:.0%} of words", lambda t: with_typos(t, _RATE, rng), *damage),
        (
            f"Dropping {_RATE:.0%} of words",
            lambda t: with_words_dropped(t, _RATE, rng),
            *damage,
        ),
        ("Adding a signature", lambda t: f"{t} {SIGNATURE}", *closing),
        *(
            (f"Swapping terms for {kind}", term_swapper(pairs), _NEUTRAL_LIMIT, identity)
            for kind, pairs in IDENTITY_TERMS.items()
        ),
    ]
