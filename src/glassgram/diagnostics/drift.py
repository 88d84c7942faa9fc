"""Prediction drift between two sets of texts, and its attribution to words."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from glassgram.data.sampling import sample_documents
from glassgram.data.texts import Texts
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS, Evaluation
from glassgram.explain.attributions import explain
from glassgram.scoring.decisions import review_flags
from glassgram.text.characters import UNSPACED
from glassgram.text.tokeniser import spelling

_SIGNIFICANCE = 0.01  # For all the measures together.
_SAMPLE_DOCUMENTS = 5_000
MOST_WORDS = 15


class Period(NamedTuple):
    texts: Texts
    positions: np.ndarray  # Of this sample, among the texts that were given.
    measures: np.ndarray  # documents × (each class predicted, confidence, review, unknown share).
    rows: np.ndarray  # Of every token.
    documents: np.ndarray  # Of every token.
    unknown: pd.DataFrame  # By key: word, documents.


def measure_period(evaluation: Evaluation, texts: Texts, among: np.ndarray | None = None) -> Period:
    model, task = evaluation.model, evaluation.task
    positions = sample_documents(texts, _SAMPLE_DOCUMENTS, evaluation.seed, among)
    texts = texts.take(positions)
    tokens, (rows, offsets, *_) = model.encoder.encode(texts)
    scores, lengths = model.scores(texts, evaluation.threads), np.diff(offsets)
    documents, unknown = (
        np.repeat(np.arange(len(texts)), lengths),
        rows == model.encoder.unknown_row,
    )
    predicted = task.indicators(task.decide(scores))
    unknown_share = np.bincount(documents, unknown, len(texts)) / np.maximum(lengths, 1)
    reviewed = review_flags(model, texts, evaluation.threads).astype(bool)
    measures = np.column_stack([predicted, task.confidence(scores), reviewed, unknown_share])

    at = np.flatnonzero(unknown & (tokens.kinds <= UNSPACED))
    uses = pd.DataFrame({"key": tokens.keys[at], "document": documents[at], "at": at})
    words = uses.groupby("key").agg(documents=("document", "nunique"), at=("at", "first"))
    at = words.pop("at").to_numpy()
    words.insert(0, "word", list(map(spelling, tokens.quote(texts, at, at))))
    return Period(texts, positions, measures, rows, documents, words)


def compare_periods(names: list[str], before: np.ndarray, newer: np.ndarray) -> pd.DataFrame:
    """Welch's t-test on each measure, with Bonferroni's correction."""
    # The floor keeps a measure that never varies from dividing by zero.
    old, new = ((m.mean(axis=0), np.sqrt(m.var(axis=0) + 1e-12), len(m)) for m in (before, newer))
    p_value = stats.ttest_ind_from_stats(*old, *new, equal_var=False).pvalue
    table = pd.DataFrame({"measure": names, "before": old[0], "newer": new[0]})
    beyond = p_value < _SIGNIFICANCE / len(names)
    return table.assign(shift=new[0] - old[0], p_value=p_value, beyond_noise=beyond)


def attribute_shift(
    evaluation: Evaluation, before: Period, newer: Period, code: int
) -> pd.DataFrame:
    """The shift in class `code`'s mean score, split by word. The last row has no word: it
    adds up all other words and the baselines."""
    model, encoder = evaluation.model, evaluation.model.encoder
    size, target = len(encoder.vocabulary) + 2, model.task.classes.tolist()[code]
    means, counts, baselines = [], [], []
    for period in before, newer:
        explained = explain(model, period.texts, target=target, threads=evaluation.threads)
        words = explained.word_columns
        baselines.append(explained.baseline.mean())
        means.append(np.bincount(period.rows, words.values, size) / len(period.texts))
        counts.append(
            np.bincount(pd.unique(period.documents * size + period.rows) % size, None, size)
        )
    shift = means[1] - means[0]
    named = (np.maximum(*counts) >= QUOTABLE_DOCUMENTS) & (shift != 0)
    named[[0, encoder.unknown_row]] = False
    rows = np.flatnonzero(named)
    both = Texts.concatenate([before.texts, newer.texts])
    rows = rows[evaluation.quotable(encoder.vocabulary.words.take(rows - 1), both)]
    rows = rows[np.argsort(-np.abs(shift[rows]), kind="stable")[:MOST_WORDS]]
    rest = np.delete(shift, rows).sum() + baselines[1] - baselines[0]
    columns = {
        "word": [*encoder.vocabulary.words.take(rows - 1), None],
        "before": [*counts[0][rows] / len(before.texts), np.nan],
        "newer": [*counts[1][rows] / len(newer.texts), np.nan],
        "shift": [*shift[rows], rest],
    }
    return pd.DataFrame(columns)


def new_words(evaluation: Evaluation, before: Period, newer: Period) -> pd.DataFrame:
    words = newer.unknown[~newer.unknown.index.isin(before.unknown.index)]
    words = words[words["documents"] >= QUOTABLE_DOCUMENTS]
    words = words[evaluation.quotable(words["word"], newer.texts)]
    words = words.sort_values(["documents", "word"], ascending=[False, True], ignore_index=True)
    return words.assign(share=words["documents"] / len(newer.texts)).head(MOST_WORDS)
