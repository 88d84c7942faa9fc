"""LIME, SHAP and Captum, each giving one relevance a token of a two-class glassgram model.

They are set up to do their best. They explain the log-odds, which do not saturate as probabilities
do. They hide a token by zeroing its vector, just as the deletion tests do. LIME and SHAP call
glassgram's own prediction, which is much faster than PyTorch's.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import shap
from captum.attr import InputXGradient, IntegratedGradients
from lime.lime_text import LimeTextExplainer

from glassgram import TextClassifier

# An unknown word has a zero vector, and keeps its neighbours apart.
_HIDDEN = "unkwordz"

# From a document's tokens to their relevances for the second class.
Explainer = Callable[[list[str]], np.ndarray]


def lime(classifier: TextClassifier) -> Explainer:
    """Each position is a feature, and all are kept. The default sample count is 5,000."""
    explainer = LimeTextExplainer(
        bow=False, split_expression=" ", mask_string=_HIDDEN,
        feature_selection="none", random_state=0,
    )  # fmt: skip

    def scores(texts: list[str]) -> np.ndarray:
        return classifier.decision_function(texts)[:, None]

    def explain(tokens: list[str]) -> np.ndarray:
        result = explainer.explain_instance(" ".join(tokens), scores, [0])
        return np.array([weight for _, weight in sorted(result.local_exp[0])])

    return explain


def partition_shap(classifier: TextClassifier) -> Explainer:
    """What the shap package chooses for text, with its default of 500 evaluations."""
    masker = shap.maskers.Text(r" ", mask_token=_HIDDEN, collapse_mask_token=False)
    explainer = shap.PartitionExplainer(classifier.decision_function, masker)
    return lambda tokens: explainer([" ".join(tokens)], batch_size=500, silent=True).values[0]


def kernel_shap(classifier: TextClassifier) -> Explainer:
    """Each position is a player. The default sample count is 2,048 and two for each token."""

    def explain(tokens: list[str]) -> np.ndarray:
        words = np.array(tokens, object)

        def scores(masks: np.ndarray) -> np.ndarray:
            rows = np.where(masks, words, _HIDDEN).tolist()
            return classifier.decision_function([" ".join(row) for row in rows])

        explainer = shap.KernelExplainer(scores, np.zeros((1, len(tokens))))
        # The default penalty would give all but ten tokens a relevance of zero.
        return explainer.shap_values(np.ones(len(tokens)), l1_reg=False, silent=True)

    return explain


def captum(attribution: type, classifier: TextClassifier) -> Explainer:
    """One document at a time. Integrated gradients takes its default of 50 steps from zero."""
    network = classifier.to_torch().requires_grad_(False)
    method = attribution(network.from_embeddings)

    def explain(tokens: list[str]) -> np.ndarray:
        rows, lengths = network.encode([" ".join(tokens)])
        vectors = network.embedding(rows).requires_grad_()
        values = method.attribute(vectors, target=0, additional_forward_args=lengths)
        return values.detach().sum(dim=2)[0].numpy()

    return explain


PEERS: dict[str, Callable[[TextClassifier], Explainer]] = {
    "LIME": lime,
    "SHAP, partition": partition_shap,
    "SHAP, kernel": kernel_shap,
    "Captum integrated gradients": partial(captum, IntegratedGradients),
    "Captum gradient × input": partial(captum, InputXGradient),
}
