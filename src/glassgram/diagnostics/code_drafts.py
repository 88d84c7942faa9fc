"""Drafting a list of reason codes from a model's own reasons."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassgram.data.sampling import sample_documents
from glassgram.data.texts import Texts
from glassgram.diagnostics.top_reasons import TOP_REASONS_SAMPLE, top_reasons
from glassgram.explain.attributions import Attributions, explain_predicted
from glassgram.explain.code_book import CodeBook
from glassgram.explain.codes import coded_reasons
from glassgram.model.model import Model
from glassgram.text.patterns import PATTERN_PREFIX

_CODES = 40


class Coverage(NamedTuple):
    coded: float  # The share of predictions that get a code.
    unmapped: float  # Their mean `unmapped_share`.


def explain_sample(model: Model, texts: Texts, threads: int) -> Attributions:
    """The predictions for as many documents as a draft needs."""
    sample = texts.take(sample_documents(texts, TOP_REASONS_SAMPLE, 0))
    return explain_predicted(model, sample, threads=threads, most=TOP_REASONS_SAMPLE)[1]


def draft_codes(
    explanations: Attributions, most: int | None, book: CodeBook | None
) -> pd.DataFrame:
    """phrase, code, class, and the documents in which it is a top reason; by class, best first.

    Each class's best phrase is taken before any other, and then those that gain most. With `book`,
    they come from the reasons that it misses.
    """
    most = most or max(_CODES, len(explanations.task.classes))
    table = top_reasons(explanations, most, book)
    # A mark is no reason to give a customer, and a spreadsheet may take it for a formula.
    plain = [p[0].isalnum() and not p.startswith(PATTERN_PREFIX) for p in table["phrase"]]
    table = table[np.array(plain, bool)].sort_values("gain", ascending=False, kind="stable")
    table["code"] = list(map(_name, table["phrase"]))
    table = table.drop_duplicates("code")
    table["later"] = table["label"].duplicated() | (book is not None)
    table = table.sort_values("later", kind="stable").head(most)
    if book is None:
        table = table.sort_values("label", kind="stable")
    table = table.rename(columns={"label": "class"}).reset_index(drop=True)
    return table[["phrase", "code", "class", "documents"]]


def _name(phrase: str) -> str:
    return "_".join(re.findall(r"\w+", re.sub("['’]", "", phrase))).upper()


def measure_coverage(explanations: Attributions, book: CodeBook) -> Coverage:
    coded = coded_reasons(explanations, book, 1)
    return Coverage(float(np.diff(coded.offsets).mean()), float(coded.unmapped_share.mean()))
