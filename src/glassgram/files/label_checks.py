"""Checks that a file's labels are the classes that its owner means."""

import difflib
import re
import shlex
from collections import Counter
from itertools import chain

import numpy as np

from glassgram.data.labels import check_discrete, read_labels
from glassgram.errors import GlassgramError, format_values, notify
from glassgram.files.label_cells import KEEP_WHOLE
from glassgram.files.labelled import LabelledRows
from glassgram.text.printable import format_count

_JOINERS = "#|;,+/& "
_MARKERS = re.compile(
    r"#?n/?a|<na>|nan|null|none|nil|\\n|\?+|-+|\.|tbd|todo|missing|unknown|unlabell?ed",
    re.IGNORECASE,
)
_ALIKE = 0.8  # As difflib measures it.


def check_trainable(rows: LabelledRows, separator: str | None) -> None:
    """Refuses labels that cannot be right, and mentions those that may not be."""
    counts = count_labels(rows)
    spellings: dict[str, str] = {}
    for label, place in rows.places.items():
        first = spellings.setdefault(label.casefold(), label)
        if first != label:
            raise GlassgramError(
                f"The labels {first!r} ({rows.places[first]}) and {label!r} ({place}) differ only "
                "in letter case. Spell them alike, or rename one."
            )
    if separator is None:
        _check_not_joined(rows)
    try:
        if all(re.fullmatch(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", label, re.I) for label in counts):
            check_discrete(np.array([float(label.replace(",", ".")) for label in counts]))
        read_labels(rows.labels, len(rows.labels))
    except GlassgramError as error:
        raise GlassgramError(f"Column {rows.columns['label']!r} (--label): {error}") from None
    _mention_markers(rows, counts)
    _mention_misspellings(rows, counts)


def count_labels(rows: LabelledRows) -> Counter:
    several = isinstance(rows.labels[0], tuple)
    return Counter(chain.from_iterable(rows.labels) if several else rows.labels)


def _check_not_joined(rows: LabelledRows) -> None:
    """Joined cells are those in which two or more parts are labels in their own right. The levels
    of "card/lost" are not."""
    for joiner in _JOINERS:
        split = {c: [p.strip() for p in c.split(joiner)] for c in rows.places if joiner in c}
        joined = [c for c, parts in split.items() if sum(p in rows.places for p in parts) > 1]
        halves = joiner == "," and all(re.fullmatch(r"\d+,5", cell) for cell in joined)
        if 2 * len(joined) > len(split) and not halves:
            raise GlassgramError(
                f"{rows.places[joined[0]]}: {joined[0]!r} looks like several labels joined by "
                f"{joiner!r}, as {format_count(len(joined), 'label')} of {len(rows.places):,} "
                f"do. To split them, give --label-separator '{joiner}'. To keep each cell whole, "
                f"give --label-separator {KEEP_WHOLE}."
            )


def _mention_markers(rows: LabelledRows, counts: Counter) -> None:
    # -1 is a real class beside 1, or beside 0 and 1, and in a scale that goes lower.
    numbered = {"0", "1", "2"} <= counts.keys() and "-2" not in counts
    for label, count in counts.items():
        if _MARKERS.fullmatch(label) or (label == "-1" and numbered):
            notify(
                f"{label!r} became a class, with {format_count(count, 'row')}. If it marks rows "
                f"without a label, give --missing-label {shlex.quote(label)}."
            )
    single = isinstance(rows.labels[0], tuple) and max(map(len, rows.labels)) == 1
    if single and (empty := rows.labels.count(())):
        listed = isinstance(rows.columns["label"], str)
        fix = "give --missing-label '[]'" if listed else "empty their cells"
        notify(
            f"{format_count(empty, 'row')} had {'[]' if listed else 'only 0s'} and none had two "
            "labels. They are trained as rows to which no label applies, so the task is "
            f"multi-label. If they are unlabelled, {fix}."
        )


def _mention_misspellings(rows: LabelledRows, counts: Counter) -> None:
    common = [label for label, count in counts.items() if count > 1]
    for label in [label for label, count in counts.items() if count == 1]:
        for other in difflib.get_close_matches(label, common, 1, _ALIKE):
            if re.sub(r"\d+", "", label) != re.sub(r"\d+", "", other):
                notify(
                    f"{rows.places[label]}: only this row has the label {format_values([label])}, "
                    f"which nearly equals {format_values([other])} ({counts[other]:,} rows). If it "
                    "is a typo, correct it and train again."
                )
