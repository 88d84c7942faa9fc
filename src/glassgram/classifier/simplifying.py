"""The estimator's methods that open up and simplify the network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from glassgram.classifier.fitted import Fitted
from glassgram.errors import GlassgramError
from glassgram.text.texts import as_texts
from glassgram.training.examples import examples_for

if TYPE_CHECKING:
    import pandas as pd

    from glassgram.diagnostics.filters import FilterProfiles
    from glassgram.regions.unwrapping import Regions


class Simplifying(Fitted):
    def regions(self, texts: Any, labels: Any = None) -> "Regions":
        """Unwrap the head: the regions that these documents fall in, and their linear models."""
        from glassgram.regions.unwrapping import unwrap

        texts = as_texts(texts)
        codes = None if labels is None else self._examples(labels, len(texts)).labels
        return unwrap(self._model, texts, codes, self._threads)

    def merge_regions(self, texts: Any, labels: Any, *, n_regions: int | None = None) -> Self:
        """A new classifier whose similar regions are merged, by default into as few as will do."""
        from glassgram.regions.merging import merge

        texts = as_texts(texts)
        examples = self._examples(labels, len(texts))
        return self._around(
            merge(self._model, texts, examples, n_regions, self._seed, self._threads)
        )

    def flatten(self, texts: Any, labels: Any) -> Self:
        """A new classifier with one hidden layer, grown from a merged model's linear models."""
        from glassgram.regions.flattening import flatten

        texts = as_texts(texts)
        examples = self._examples(labels, len(texts))
        return self._around(flatten(self._model, texts, examples, self._seed, self._threads))

    def l1_path(
        self, texts: Any, labels: Any, penalties: Sequence[float] | None = None, test: Any = None
    ) -> "pd.DataFrame":
        """Accuracy, AUC and regions for each L1 penalty, on held-out rows or on `test`, a pair of
        texts and labels. It trains with these parameters, and leaves this estimator as it is."""
        from glassgram.regions.path import l1_path

        job = self._job(texts, labels)
        if test is not None:
            if not isinstance(test, tuple | list) or len(test) != 2:
                raise GlassgramError("test must be a pair: (texts, labels).")
            test_texts = as_texts(test[0], "test")
            test = test_texts, examples_for(job.examples.task, test[1], len(test_texts))
        return l1_path(job, penalties, test)

    @property
    def l1_path_(self) -> "pd.DataFrame":
        """The path that a fit with `max_regions` chose from."""
        import pandas as pd

        if "l1_path" not in self._model.record:
            raise AttributeError("l1_path_ exists only after a fit with hidden= and max_regions=.")
        return pd.DataFrame(self._model.record["l1_path"])

    def filter_profiles(self, texts: Any) -> "FilterProfiles":
        """What each filter looks for in these documents, and which class it pushes."""
        from glassgram.diagnostics.filters import filter_profiles

        return filter_profiles(self._model, as_texts(texts), self._threads)

    def select_filters(self, k: int, texts: Any, labels: Any) -> Self:
        """A new classifier with the `k` most important filters and a head refitted on these labels,
        which may be another task's."""
        from glassgram.diagnostics.selection import select_filters

        job = self._job(texts, labels, random_state=self._seed)
        return self._around(select_filters(self._model, k, job))
