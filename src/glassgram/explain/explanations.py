"""What `explain` returns."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from glassgram.errors import GlassgramError, check_choice, check_count
from glassgram.explain.codes import CodeBook, CodedReasons, coded_reasons
from glassgram.explain.highlight import Highlight, highlight
from glassgram.explain.reasons import choose_reasons
from glassgram.explain.rules import by_dimension
from glassgram.explain.spans import Located, Spans, Words, joined, locate, part
from glassgram.model.model import Model, Reading
from glassgram.runtime.threads import in_parallel
from glassgram.text.texts import Texts

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import RenderableType

_SHOWN_IN_NOTEBOOKS = 10
_REASON_BLOCK_BYTES = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """For each document, score = baseline + Σ contributions + unplaced.

    The arrays hold one value a document. `phrases`, `words` and `reasons` are DataFrames with the
    columns document (a position in the input), start, end, text and contribution, where `text` is
    the document's `[start:end]`. Index by position for one document's highlighted text.
    """

    model: Model
    method: str
    texts: Texts
    target: np.ndarray  # The class explained.
    against: np.ndarray | None
    score: np.ndarray
    probability: np.ndarray  # Of the target.
    baseline: np.ndarray
    unplaced: np.ndarray  # What reaches no word.
    unknown_share: np.ndarray  # Of the tokens, those that the vocabulary lacks.
    truncated: np.ndarray  # Whether `max_tokens` cut the document short.
    word_columns: Words
    phrase_columns: Spans
    threads: int = 1

    @functools.cached_property
    def phrases(self) -> "pd.DataFrame":
        """Every window that a filter chose, in reading order. Phrases may overlap."""
        return self.locate(self.phrase_columns).frame()

    @functools.cached_property
    def words(self) -> "pd.DataFrame":
        """Every token, in reading order, with its share of the phrases that hold it."""
        return self.locate(self.word_columns.spans()).frame()

    def reasons(self, k: int = 5, side: str = "both") -> "pd.DataFrame":
        """Each document's `k` weightiest short spans, strongest first. They never overlap.

        `side` is "both", or "for" or "against" the target.
        """
        return self.locate(self.reason_columns(k, side)).frame()

    def reason_columns(self, k: int = 5, side: str = "both") -> Spans:
        check_choice("side", side, ("both", "for", "against"))
        k = min(check_count("The number of reasons", k), 2**31)
        limits = k, k * (side != "against"), k * (side != "for")

        def choose(block: slice) -> Spans:
            words, phrases = part(self.word_columns, block), part(self.phrase_columns, block)
            return choose_reasons(words, phrases, *limits)

        return joined(in_parallel(choose, self.texts.blocks(_REASON_BLOCK_BYTES), self.threads))

    def reason_codes(self, codes: Any, k: int = 4) -> CodedReasons:
        """Each document's `k` strongest codes, given a dict or table of phrases and their codes."""
        return coded_reasons(self, CodeBook.of(codes), check_count("The number of codes", k))

    def locate(self, spans: Spans) -> Located:
        return locate(spans, self.word_columns, self.texts)

    def to_html(self, title: str = "Explanations") -> str:
        """A whole page, which needs no other file."""
        return SideBySide(self).to_html(title)

    def __len__(self) -> int:
        return len(self.score)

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
        block = slice(chosen.start, chosen.start + len(chosen))
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays: dict[str, Any] = {
            k: v[block] for k, v in values.items() if isinstance(v, np.ndarray)
        }
        return replace(
            self,
            texts=self.texts.part(block),
            word_columns=part(self.word_columns, block),
            phrase_columns=part(self.phrase_columns, block),
            **arrays,
        )

    def __repr__(self) -> str:
        return f"<Explanations of {len(self):,} documents, method={self.method!r}>"

    def _repr_html_(self) -> str:
        return SideBySide(self)._repr_html_()


class Explanation:
    """One document's explanation: `Explanations`' fields as single values, and highlighted text."""

    def __init__(self, one: Explanations) -> None:
        self._one = one
        self.method, self.text = one.method, one.texts[0]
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

    def reasons(self, k: int = 5, side: str = "both") -> "pd.DataFrame":
        return self._one.reasons(k, side)

    def dimensions(self) -> np.ndarray:
        """tokens × dimension: each row adds up to that word's contribution."""
        model, task = self._one.model, self._one.model.task
        rival = None if self.against is None else task.codes(self.against, 1)
        direction = task.direction(task.codes(self.target, 1), rival)

        def spread(reading: Reading) -> np.ndarray:
            tokens, values = by_dimension(self.method, model, reading, direction)
            out = np.zeros((len(reading.corpus.rows), values.shape[1]))
            out[tokens] = values
            return out

        return model.read(self._one.texts, spread, 1)[0]

    @functools.cached_property
    def highlight(self) -> Highlight:
        return highlight(self._one)

    def to_html(self) -> str:
        """A piece of HTML that carries its own styles and suits light and dark pages."""
        return self._one._repr_html_()

    _repr_html_ = to_html

    def __rich__(self) -> "RenderableType":
        from glassgram.explain.terminal import styled

        return styled(self.highlight)

    def __repr__(self) -> str:
        from glassgram.explain.terminal import styled

        return styled(self.highlight).plain


class SideBySide:
    """Several explanations of the same documents, by other methods or for other classes."""

    def __init__(self, *explanations: Explanations) -> None:
        alike = all(
            isinstance(ex, Explanations) and len(ex) == len(explanations[0]) for ex in explanations
        )
        if not explanations or not alike:
            raise GlassgramError("SideBySide takes results of explain, all for the same documents.")
        self.explanations = explanations

    def rows(self) -> Iterator[list[Highlight]]:
        return ([one.highlight for one in row] for row in zip(*self.explanations, strict=True))

    def to_html(self, title: str = "Explanations") -> str:
        """A whole page, which needs no other file."""
        from glassgram.explain.html import page

        return "".join(page(self.rows(), title))

    def _repr_html_(self) -> str:
        from glassgram.explain.html import fragment

        shown = list(islice(self.rows(), _SHOWN_IN_NOTEBOOKS))
        return fragment(shown, omitted=len(self.explanations[0]) - len(shown))
