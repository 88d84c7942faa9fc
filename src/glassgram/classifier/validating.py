"""The estimator's methods that test a model and mend it."""

from typing import TYPE_CHECKING, Any, Self

from glassgram.classifier.fitted import Fitted
from glassgram.errors import GlassgramError
from glassgram.text.texts import as_texts

if TYPE_CHECKING:
    import pandas as pd

    from glassgram.diagnostics.routing import Routing
    from glassgram.report.assembly import Report


class Validating(Fitted):
    def report(
        self,
        texts: Any,
        labels: Any,
        *,
        training: Any = None,
        newer: Any = None,
        slices: Any = None,
        target_accuracy: float = 0.95,
        include_text: bool = True,
    ) -> "Report":
        """A validation report on documents that the model was not trained on.

        `training` is the pair of training texts and labels, for the challenger and near-duplicates.
        `newer` is later text, for drift. `slices` is a dict or table of columns to compare by.
        Without `include_text`, the report holds no document's text.
        """
        from glassgram.report.assembly import report

        return report(
            self._model, texts, labels, training, newer, slices, target_accuracy, include_text,
            self._threads,
        )  # fmt: skip

    def without(self, words: Any) -> Self:
        """A new classifier that ignores these words, phrases and patterns, with no retraining."""
        fixed = self._around(self._model.without(words))
        fixed.ignore = fixed.model_.encoder.ignored.entries
        return fixed

    def compare(self, other: Fitted, texts: Any, labels: Any = None) -> "pd.DataFrame":
        """This classifier and another, such as one from `without`, as before and after."""
        from glassgram.diagnostics.comparison import before_and_after

        if not isinstance(other, Fitted):
            raise GlassgramError("compare takes another classifier. For a file, use load(path).")
        texts = as_texts(texts)
        examples = None if labels is None else self._examples(labels, len(texts))
        return before_and_after(self._model, other._model, texts, examples, self._threads)

    def routing(self, texts: Any, labels: Any, *, accuracy: float = 0.95) -> "Routing":
        """The confidence threshold that reaches `accuracy` on these unseen documents."""
        from glassgram.diagnostics.routing import routing

        texts = as_texts(texts)
        return routing(self._scores(texts), self._examples(labels, len(texts)), accuracy)

    def review(self, texts: Any, *, below: float = 0.0) -> list[str | None]:
        """Why a person should look at each document, or None: "no text", "mostly unknown words",
        or "low confidence" if that is `below` a threshold, such as one from `routing`."""
        from glassgram.explain.decisions import decisions

        return decisions(self._model, as_texts(texts), 0, self._threads, below)[2].values

    def deletion_curves(self, texts: Any, labels: Any, **options: Any) -> "pd.DataFrame":
        """Accuracy as words are deleted; `diagnostics.deletion.deletion_curves` has the options."""
        from glassgram.diagnostics.deletion import deletion_curves

        texts = as_texts(texts)
        codes = self._examples(labels, len(texts)).labels
        return deletion_curves(self._model, texts, codes, threads=self._threads, **options)

    def faithfulness(self, texts: Any, **options: Any) -> "pd.DataFrame":
        """Comprehensiveness and sufficiency; see `diagnostics.deletion.faithfulness`."""
        from glassgram.diagnostics.deletion import faithfulness

        return faithfulness(self._model, as_texts(texts), threads=self._threads, **options)
