"""The phrases that most often decide for each class."""

import pandas as pd

from glassgram.explain.attributions import Attributions
from glassgram.text.printable import one_line

TOP_REASONS_SAMPLE = 20_000  # Predictions that are enough to explain.
_REASONS_A_DOCUMENT = 3


def top_reasons(explanations: Attributions, most: int = 10) -> pd.DataFrame:
    """For each target class: label, phrase, documents, contribution (its mean) and example (the
    document where it counts most).

    Phrases are ranked by their total contribution where they are a top reason. The mean alone
    favours long one-off phrases, and the count alone weak words such as "my".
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
            total=("contribution", "sum"),
            example=("document", "first"),
        )
        .sort_values(["label", "total"], ascending=[True, False])
        .drop(columns="total")
    )
    return table.groupby("label").head(most).reset_index(drop=True)
