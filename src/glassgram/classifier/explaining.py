"""The estimator's methods that explain documents."""

from typing import TYPE_CHECKING, Any

import numpy as np

from glassgram.classifier.fitted import Fitted
from glassgram.errors import check_count
from glassgram.text.texts import as_texts

if TYPE_CHECKING:
    import pandas as pd

    from glassgram.explain.explanations import Explanations
    from glassgram.interop.torch_export import TextCNN


class Explaining(Fitted):
    def explain(
        self, texts: Any, *, method: str = "phrases", target: Any = None, against: Any = None
    ) -> "Explanations":
        """Split each document's score into the words and phrases that caused it.

        `method` is "phrases", "lrp", "shap" or "sensitivity".
        `target` is the class to explain, by default the top-scoring one. With `against`, the score
        is the target's lead over that class. Each is one label, or one for each document.
        """
        from glassgram.explain.methods import explain

        return explain(self._model, as_texts(texts), method, target, against, self._threads)

    def what_if(
        self, text: str, edits: Any, *, target: Any = None, together: bool = False
    ) -> "pd.DataFrame":
        """Rescore one text after each edit, or after all `together`. Row 0 is the text as it is.

        An edit is a phrase or (start, end) to remove, or (phrase, replacement) or (start, end,
        replacement). `edits` may also be a dict of replacements, or a table such as `reasons()`.
        """
        from glassgram.explain.what_if import what_if

        return what_if(self._model, text, edits, target, together, self._threads)

    def deletion_effects(
        self, texts: Any, *, target: Any = None, how: str = "remove"
    ) -> "pd.DataFrame":
        """One row a token, whose `effect` is exactly how far the target's score falls without it.

        `how` is "remove", which lets its neighbours meet, or "zero", which leaves a gap.
        """
        from glassgram.explain.what_if import word_effects

        return word_effects(self._model, as_texts(texts), target, how, self._threads)

    def deletion_order(self, texts: Any, *, target: Any = None) -> "pd.DataFrame":
        """One row a token, with its `rank` in the order that lowers the score fastest."""
        from glassgram.explain.what_if import word_order

        return word_order(self._model, as_texts(texts), target, self._threads)

    def flipping_words(self, texts: Any, *, max_words: int = 20) -> "pd.DataFrame":
        """For each document, a few words whose removal is verified to change the prediction."""
        from glassgram.explain.flips import flipping_words

        most = check_count("max_words", max_words)
        return flipping_words(self._model, as_texts(texts), most, self._threads)

    def document_vectors(
        self, texts: Any, *, weighting: str = "lrp", elementwise: bool = False
    ) -> np.ndarray:
        """documents × dimension: word vectors weighted by a method, "uniform" or "tfidf"."""
        from glassgram.diagnostics.document_vectors import document_vectors

        return document_vectors(self._model, as_texts(texts), weighting, elementwise, self._threads)

    def to_torch(self) -> "TextCNN":
        """A plain `torch.nn.Module` that gives the same scores. Needs `glassgram[torch]`."""
        from glassgram.interop.torch_export import to_torch

        return to_torch(self._model)
