"""The phrases that most often decide for each class."""

import pandas as pd

from glassgram.explain.explanations import Explanations
from glassgram.text.printable import one_line

_REASONS_A_DOCUMENT = 3


def top_reasons(explanations: Explanations, most: int = 10) -> pd.DataFrame:
    """For each target class: label, phrase, documents, contribution (its mean) and example (the
    document where it counts most).

    Phrases are ranked by the documents in which they are a top reason. Ranking by contribution
    favours long one-off phrases and misses the habits that matter.
    """
    reasons = explanations.reasons(_REASONS_A_DOCUMENT, "for")
    reasons["label"] = explanations.target[reasons["document"]]
    reasons["phrase"] = [one_line(text.lower()) for text in reasons["text"]]
    reasons = reasons.sort_values("contribution", ascending=False, kind="stable")
    table = (
        reasons.drop_duplicates(["document", "phrase"])
        .groupby(["label", "phrase"], as_index=False)
        .agg(
            documents=("document", "size"),
            contribution=("contribution", "mean"),
            example=("document", "first"),
        )
        .sort_values(["label", "documents", "contribution"], ascending=[True, False, False])
    )
    return table.groupby("label").head(most).reset_index(drop=True)
