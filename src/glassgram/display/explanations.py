"""What `explain` returns: attributions that can be indexed and shown."""

import functools
from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from glassgram.display.highlight import Highlight, highlight, highlight_rows
from glassgram.display.html import fragment, page
from glassgram.display.terminal import render_terminal
from glassgram.errors import GlassgramError, check_count
from glassgram.explain.attributions import Attributions
from glassgram.explain.code_book import CodeBook
from glassgram.explain.codes import CodedReasons, coded_reasons
from glassgram.explain.rules import attribute_by_dimension
from glassgram.model.features.backward import ByDimension

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import RenderableType

_SHOWN_IN_NOTEBOOKS = 10


class Explanations(Attributions):
    """For each document, score = baseline + Σ contributions + unplaced.

    The arrays hold one value a document. `phrases`, `words` and `reasons` are DataFrames with the
    columns document (a position in the input), start, end, text and contribution, where `text` is
    the document's `[start:end]`. With several text columns, `field` names the cell that those
    offsets are in. Index by position for one document's highlighted text.
    """

    @classmethod
    def of(cls, attributions: Attributions) -> "Explanations":
        return cls(**{f.name: getattr(attributions, f.name) for f in fields(attributions)})

    def reason_codes(self, codes: Any, k: int = 4) -> CodedReasons:
        """Each document's `k` strongest codes, given a dict or table of phrases and their codes."""
        return coded_reasons(self, CodeBook.of(codes), check_count("The number of codes", k))

    def to_html(self, title: str = "Explanations") -> str:
        """A whole page, which needs no other file."""
        return SideBySide(self).to_html(title)

    def __iter__(self) -> Iterator["Explanation"]:
        return (self[i] for i in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> "Explanation": ...
    @overload
    def __getitem__(self, index: slice) -> "Explanations": ...
    def __getitem__(self, index: int | slice) -> "Explanation | Explanations":
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return Explanation(self[chosen : chosen + 1])
        if chosen.step != 1:
            raise GlassgramError("Explanations can be sliced only with a step of 1.")
        return self.part(slice(chosen.start, chosen.start + len(chosen)))

    def __repr__(self) -> str:
        return f"<Explanations of {len(self):,} documents, method={self.method!r}>"

    def _repr_html_(self) -> str:
        return SideBySide(self)._repr_html_()


class Explanation:
    """One document's explanation: `Explanations`' fields as single values, and highlighted text."""

    def __init__(self, one: Explanations) -> None:
        self._one = one
        self._by_dimension: ByDimension | None = None
        self.method, self.text = one.method, one.texts.as_given(0)
        self.target = one.target.item()
        self.against = None if one.against is None else one.against.item()
        self.score, self.probability = one.score.item(), one.probability.item()
        self.baseline, self.unplaced = one.baseline.item(), one.unplaced.item()
        self.unknown_share, self.truncated = one.unknown_share.item(), one.truncated.item()

    @property
    def phrases(self) -> "pd.DataFrame":
        return self._one.phrases

    @property
    def words(self) -> "pd.DataFrame":
        return self._one.words

    @property
    def corrections(self) -> "pd.DataFrame":
        return self._one.corrections

    def reasons(self, k: int = 5, side: str = "both") -> "pd.DataFrame":
        return self._one.reasons(k, side)

    def dimensions(self) -> np.ndarray:
        """tokens × dimension: each row adds up to that word's contribution."""
        tokens, values = self._split_by_dimension()
        out = np.zeros((len(self._one.word_columns.values), values.shape[1]))
        out[tokens] = values
        return out

    def _split_by_dimension(self) -> ByDimension:
        if self._by_dimension is not None:
            return self._by_dimension
        model, task = self._one.model, self._one.model.task
        rival = None if self.against is None else task.codes(self.against, 1)
        direction = task.direction(task.codes(self.target, 1), rival)
        return model.map(
            self._one.texts, lambda f: attribute_by_dimension(self.method, f, direction), 1
        )[0]

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the one result that needs the model, and not the model."""
        absent: Any = None
        rows = self._one.word_columns.read_as
        spellings = {row: self._one.spellings[row] for row in rows[rows > 0].tolist()}
        return vars(self) | {
            "_one": replace(self._one, model=absent, spellings=spellings),
            "_by_dimension": self._split_by_dimension(),
        }

    @functools.cached_property
    def highlight(self) -> Highlight:
        return highlight(self._one)

    def to_html(self) -> str:
        """A piece of HTML that carries its own styles and suits light and dark pages."""
        return self._one._repr_html_()

    _repr_html_ = to_html

    def __rich__(self) -> "RenderableType":
        return render_terminal(self.highlight)

    def __repr__(self) -> str:
        return render_terminal(self.highlight).plain


class SideBySide:
    """Several explanations of the same documents, by other methods or for other classes."""

    def __init__(self, *explanations: Explanations) -> None:
        alike = all(
            isinstance(ex, Explanations) and len(ex) == len(explanations[0]) for ex in explanations
        )
        if not explanations or not alike:
            raise GlassgramError("SideBySide takes results of explain, all for the same documents.")
        self.explanations, self._methods = explanations, [ex.method for ex in explanations]

    def to_html(self, title: str = "Explanations") -> str:
        """A whole page, which needs no other file."""
        return "".join(page(highlight_rows(self.explanations), self._methods, title))

    def _repr_html_(self) -> str:
        shown = list(islice(highlight_rows(self.explanations), _SHOWN_IN_NOTEBOOKS))
        return fragment(shown, self._methods, omitted=len(self.explanations[0]) - len(shown))
