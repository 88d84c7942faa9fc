"""How many planted shortcuts the report's audit finds, and what it finds with none planted."""

import sys
from argparse import Namespace

import numpy as np
import pandas as pd

from benchmarks.command import new_parser, run
from benchmarks.datasets import Split, load
from benchmarks.planting import MEASURED, TUNING, Kind, plant
from benchmarks.tables import print_table
from glassgram import TextClassifier
from glassgram.data.texts import Texts
from glassgram.diagnostics.evaluation import Evaluation
from glassgram.diagnostics.shortcuts import Audit, Shortcut

TUNING_SETS = "yelp", "cfpb", "banking77", "20news"
MEASURED_SETS = "sst2", "de_germeval18", "zh_waimai"
RATES = 0.02, 0.06, 0.2
AT_ONCE, TRAINING_ROWS, PROBED = 4, 8_000, 1_000
SERIOUS = 0.05


def audit(classifier: TextClassifier, train: Split, test: Split, alone: bool) -> list[Shortcut]:
    model = classifier.model_
    tested, training = (
        (Texts.of(s.texts), model.task.encode(s.labels, len(s))) for s in (test, train)
    )
    return Audit(Evaluation(model, *tested, None if alone else training, threads=-1)).shortcuts()


def flips(classifier: TextClassifier, clean: Split, kind: Kind) -> float:
    """The share of clean texts whose prediction changes when the shortcut is planted in them."""
    texts = Split(clean.texts, np.zeros(len(clean)))
    return np.mean(
        classifier.predict(plant(texts, [kind], 0, 1, 2).texts) != classifier.predict(clean.texts)
    )


def trials(train: Split, test: Split, kinds: dict[str, Kind], rate: float) -> list[dict]:
    """A shortcut is found if the suggested fixes together remove two thirds of its flips."""
    label, clean = pd.Series(train.labels).mode()[0], test.sample(PROBED)
    sets = [
        plant(s, list(kinds.values()), label, rate, seed) for seed, s in enumerate((train, test))
    ]
    classifier = TextClassifier(random_state=0).fit(sets[0].texts, sets[0].labels)
    rows = [{"kind": k, "rate": rate, "flips": flips(classifier, clean, kinds[k])} for k in kinds]
    for name, alone in ("found", False), ("found without training rows", True):
        entries = [
            entry for found in audit(classifier, *sets, alone) for entry in found.remedy.entries
        ]
        for row in rows:
            left = flips(classifier.without(entries), clean, kinds[row["kind"]])
            row[name] = left < row["flips"] / 3
    return rows


def main(options: Namespace) -> None:
    kinds, rows, alarms = list((TUNING if options.tuning else MEASURED).items()), [], []
    for name in options.sets or (TUNING_SETS if options.tuning else MEASURED_SETS):
        train = load(options.data, name, "train").sample(options.rows or TRAINING_ROWS)
        test = load(options.data, name, "test").sample(options.rows)
        classifier = TextClassifier(random_state=0).fit(train.texts, train.labels)
        found = audit(classifier, train, test, alone=False)
        named = (
            f"{s.family.name or s.members[0].shown[:30]!r} {s.appended.flips:.0%}" for s in found
        )
        alarms.append([name, str(len(found)), ", ".join(named)])
        print(*alarms[-1], file=sys.stderr)
        for rate in () if options.clean else RATES:
            for first in range(0, len(kinds), AT_ONCE):
                own = trials(train, test, dict(kinds[first : first + AT_ONCE]), rate)
                rows += [row | {"set": name} for row in own]
                print(*own, sep="\n", file=sys.stderr)
    print_table(
        "Findings with nothing planted", ["set", "findings", "which, and their flips"], alarms
    )
    if rows:
        table = pd.DataFrame(rows).query("flips >= @SERIOUS").assign(planted=1, all="all")
        columns = ["planted", "found", "found without training rows"]
        for by in "kind", "rate", "set", "all":
            sums = table.groupby(by, sort=False)[columns].sum().reset_index().astype(str)
            print_table(
                f"Those of {len(rows)} that flip 5% or more", [by, *columns], sums.values.tolist()
            )


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument(
        "--tuning", action="store_true", help="the sets and spellings of development"
    )
    parser.add_argument("--sets", nargs="+", choices=TUNING_SETS + MEASURED_SETS)
    parser.add_argument("--clean", action="store_true", help="plant nothing")
    run(main, parser)
