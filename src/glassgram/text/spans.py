"""Token spans with a value each, stored as columns."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from glassgram.data.texts import Texts, copy_runs
from glassgram.runtime.jit import kernel
from glassgram.text.encoder import concatenate_offsets

if TYPE_CHECKING:
    import pandas as pd


class Words(NamedTuple):
    """Every token and its value. Document i has those from offsets[i] to offsets[i + 1]."""

    offsets: np.ndarray
    starts: np.ndarray  # In bytes from the start of the document.
    ends: np.ndarray
    known: np.ndarray  # Whether the vocabulary has it.
    read_as: np.ndarray  # For a typo, the row of the word that it was read as; otherwise 0.
    values: np.ndarray

    def spans(self, chosen: np.ndarray | None = None) -> "Spans":
        """Every token as a span, or those at these ascending positions."""
        at = np.arange(len(self.values)) if chosen is None else chosen
        offsets = self.offsets if chosen is None else np.searchsorted(at, self.offsets)
        firsts = at - np.repeat(self.offsets[:-1], np.diff(offsets))
        values = self.values if chosen is None else self.values[at]
        return Spans(offsets, firsts.astype("i4"), np.ones(len(at), "u1"), values)


class Spans(NamedTuple):
    """Document i has the spans from offsets[i] to offsets[i + 1]."""

    offsets: np.ndarray
    firsts: np.ndarray  # The first token, counted from the start of the document.
    lengths: np.ndarray  # In tokens.
    values: np.ndarray


Columns = TypeVar("Columns", Words, Spans)


def concatenate(parts: Sequence[Columns]) -> Columns:
    """Several runs of documents laid end to end."""
    if len(parts) == 1:
        return parts[0]
    offsets, *columns = zip(*parts, strict=True)
    return type(parts[0])(concatenate_offsets(list(offsets)), *map(np.concatenate, columns))


def part(columns: Columns, block: slice) -> Columns:
    """A run of documents, without copying their columns."""
    offsets = columns.offsets[block.start : block.stop + 1]
    return type(columns)(offsets - offsets[0], *(c[offsets[0] : offsets[-1]] for c in columns[1:]))


def run_positions(firsts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Every position from each first up to its end, run after run."""
    lengths = ends - firsts
    return np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())


def run_sums(values: np.ndarray, firsts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each run is added up on its own, so its sum is the same in any batch."""
    runs = np.repeat(np.arange(len(firsts)), ends - firsts)
    return np.bincount(runs, values[run_positions(firsts, ends)], len(firsts))


class SpanTable(NamedTuple):
    """Spans as users see them: `text` is the document's `[start:end]`, in code points. With
    several text columns, it is that of the cell that `field` names."""

    document: np.ndarray
    start: np.ndarray
    end: np.ndarray
    text: Texts
    contribution: np.ndarray
    field: np.ndarray | None = None

    def records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each span's document, and the rest of its row."""
        spans = zip(
            self.start.tolist(),
            self.end.tolist(),
            self.text.strings(),
            self.contribution.tolist(),
            strict=True,
        )
        rows = [{"start": a, "end": b, "text": t, "contribution": c} for a, b, t, c in spans]
        if self.field is not None:
            rows = [{"field": name} | row for name, row in zip(self.field, rows, strict=True)]
        return zip(self.document.tolist(), rows, strict=True)

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = self._asdict() | {"text": _strings(self.text)}
        columns["contribution"] = self.contribution.copy()
        if (field := columns.pop("field")) is not None:
            columns = {"document": self.document, "field": field} | columns
        return pd.DataFrame(columns, copy=False)


def locate(spans: Spans, words: Words, texts: Texts) -> SpanTable:
    count = len(spans.values)
    document, start, end, sources = np.empty((4, count), np.int64)
    bounds = np.zeros(count + 1, np.int64)
    scratch = np.empty(np.max(texts.offsets[1:] - texts.offsets[:-1], initial=0) + 1, np.int32)
    _locate(
        texts.data, texts.offsets, *words[:3], *spans[:3], scratch,
        document, start, end, sources, bounds,
    )  # fmt: skip
    data = np.empty(bounds[-1], np.uint8)
    copy_runs(texts.data, sources, np.diff(bounds), bounds[:-1], data)
    field = None
    if texts.fields:
        cells = np.searchsorted(texts.cells, sources, "right") - 1
        field = np.array(texts.fields, object)[cells % len(texts.fields)]
        before = _characters_before_cells(texts)[cells]
        start, end = start - before, end - before
    return SpanTable(document, start, end, Texts(data, bounds), spans.values, field)


def _characters_before_cells(texts: Texts) -> np.ndarray:
    """Within their documents."""
    first = texts.cells[0]
    continuing = first + np.flatnonzero(texts.data[first : texts.cells[-1]].view(np.int8) < -64)
    starts = texts.cells[:-1] - np.searchsorted(continuing, texts.cells[:-1])
    return starts - starts[:: len(texts.fields)].repeat(len(texts.fields))


def _strings(texts: Texts) -> Any:
    import pandas as pd
    import pyarrow as pa

    buffers = pa.py_buffer(texts.offsets), pa.py_buffer(texts.data)
    array = pa.LargeStringArray.from_buffers(len(texts), *buffers)
    # Arrow cannot hold a lone surrogate, whose bytes are ED, then A0 or more.
    if (texts.data[np.flatnonzero(texts.data[:-1] == 0xED) + 1] >= 0xA0).any():
        return pd.Series(list(texts), dtype=object)
    return array.to_pandas()


@kernel
def _locate(
    data: np.ndarray, text_offsets: np.ndarray,
    token_offsets: np.ndarray, token_starts: np.ndarray, token_ends: np.ndarray,
    offsets: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, code_points: np.ndarray,
    documents: np.ndarray, starts: np.ndarray, ends: np.ndarray,
    sources: np.ndarray, bounds: np.ndarray,
) -> None:  # fmt: skip
    for document in range(len(offsets) - 1):
        begin, size = text_offsets[document], text_offsets[document + 1] - text_offsets[document]
        bits = 0
        for at in range(size):
            bits |= data[np.uint64(begin + at)]
        if bits >= 0x80:
            code_points[0] = 0
            for at in range(size):
                code_points[at + 1] = code_points[at] + (data[begin + at] & 0xC0 != 0x80)
        for span in range(offsets[document], offsets[document + 1]):
            first = token_offsets[document] + firsts[span]
            start, end = token_starts[first], token_ends[first + lengths[span] - 1]
            documents[span], sources[span] = document, begin + start
            bounds[span + 1] = bounds[span] + end - start
            starts[span] = code_points[start] if bits >= 0x80 else start
            ends[span] = code_points[end] if bits >= 0x80 else end
