"""The reasons that a new model gives and an old one did not, and the other way round."""

import numpy as np
import pandas as pd

from glassgram.data.sampling import sample_documents
from glassgram.diagnostics.comparison import Comparison
from glassgram.diagnostics.evaluation import QUOTABLE_DOCUMENTS
from glassgram.diagnostics.significance import SIGNIFICANCE, mcnemar_p_value
from glassgram.diagnostics.top_reasons import TOP_REASONS_SAMPLE, top_reasons
from glassgram.explain.attributions import explain_predicted
from glassgram.explain.code_book import CodeBook
from glassgram.explain.codes import coded_reasons
from glassgram.text.phrases import parse_phrases

_SAMPLE_DOCUMENTS, _PHRASES, _REASONS = 5_000, 300, 5
_LEAST_RATIO = 2
COLUMNS = ["change", "label", "phrase", "documents_before", "documents_after", "examples"]


def reason_changes(comparison: Comparison) -> tuple[pd.DataFrame, int]:
    """The key phrases that stand in a reason for a class twice as often under one model, largest
    change first; and the number of documents. `examples` pairs documents with their reasons."""
    sample = sample_documents(comparison.texts, _SAMPLE_DOCUMENTS, seed=0)
    texts, each = comparison.texts.take(sample), max(3, _PHRASES // len(comparison.task.classes))
    explained = [
        explain_predicted(model, texts, threads=comparison.threads, most=TOP_REASONS_SAMPLE)
        for model in comparison.models
    ]
    tables = pd.concat(top_reasons(own, each) for _, own in explained)
    phrases = set(tables["phrase"][tables["documents"] >= QUOTABLE_DOCUMENTS])
    if not phrases:
        return pd.DataFrame(columns=COLUMNS), len(texts)
    book, uses = _book(sorted(phrases)), []
    for side, (documents, own) in enumerate(explained):
        table = coded_reasons(own, book, _REASONS).table
        at = table["document"].to_numpy()
        uses.append(
            table.assign(
                side=side, label=own.target[at].astype(str), document=sample[documents[at]]
            )
        )
    rows = []
    for (label, phrase), group in pd.concat(uses).groupby(["label", "code"]):
        old, new = (
            np.isin(np.unique(group["document"]), group["document"][group["side"] == s])
            for s in (0, 1)
        )
        fewer, more = sorted([old.sum(), new.sum()])
        if (
            more >= max(_LEAST_RATIO * fewer, QUOTABLE_DOCUMENTS)
            and mcnemar_p_value(old, new) < SIGNIFICANCE
        ):
            alone = group.drop_duplicates("document", keep=False)
            alone = alone[alone["side"] == (new.sum() == more)].nlargest(3, "contribution")
            examples = list(zip(alone["document"], alone["text"], strict=True))
            change = "gained" if new.sum() == more else "lost"
            rows.append((change, label, phrase, old.sum(), new.sum(), examples))
    rows.sort(key=lambda row: -abs(row[3] - row[4]))
    return pd.DataFrame(rows, columns=COLUMNS), len(texts)


def _book(phrases: list[str]) -> CodeBook:
    """Each phrase is its own code. Spellings with the same tokens stand once."""
    distinct = {
        (keys.tobytes(), numbers): p
        for p, (keys, numbers) in zip(phrases, parse_phrases(phrases), strict=True)
        if len(keys)
    }
    return CodeBook.from_pairs([(f" {phrase}", phrase) for phrase in distinct.values()])
