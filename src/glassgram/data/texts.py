"""Documents as one UTF-8 buffer, made from whatever container the user holds them in."""

import io
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import numpy as np

from glassgram import limits
from glassgram.errors import GlassgramError
from glassgram.runtime.jit import kernel

# A block's tokens and activations should stay in the CPU's cache while it is scored.
_BLOCK_BYTES = 400_000
_BYTES_A_DOCUMENT = 400
_ENCODED_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Texts:
    """Document i is `data[offsets[i] : offsets[i + 1]]`. Lone surrogates are kept as they are.

    A document from several text columns has a cell for each of these `fields`. Every cell is
    followed by a line break, and `cells` holds their offsets.
    """

    data: np.ndarray
    offsets: np.ndarray
    fields: tuple[str, ...] = ()
    cells: Any = None

    def __post_init__(self) -> None:
        # Arrow's buffers are read-only. With all alike, each kernel is compiled once.
        self.data.flags.writeable = False

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Texts":
        """Encode strings that are known to be valid; `as_texts` is for users' input."""
        buffer, sizes, rest = io.BytesIO(), [0], iter(strings)
        while some := list(islice(rest, _ENCODED_AT_ONCE)):
            try:
                encoded = list(map(str.encode, some))
            except UnicodeEncodeError:  # Naming an error handler for every string is much slower.
                encoded = [str.encode(text, "utf-8", "surrogatepass") for text in some]
            sizes += map(len, encoded)
            buffer.writelines(encoded)
        offsets = np.array(sizes, np.int64).cumsum()
        return cls(np.frombuffer(buffer.getvalue(), np.uint8), offsets)

    @classmethod
    def of_rows(cls, rows: Iterable[Sequence[str]], fields: tuple[str, ...]) -> "Texts":
        """From each document's cells. Without `fields`, it has one."""
        if not fields:
            return cls.of(text for (text,) in rows)
        flat = cls.of(cell + "\n" for row in rows for cell in row)
        return cls(flat.data, flat.offsets[:: len(fields)].copy(), fields, flat.offsets)

    @classmethod
    def of_columns(cls, columns: Sequence["Texts"], names: Sequence[str]) -> "Texts":
        if len(columns) == 1:
            return columns[0]
        sizes = np.column_stack([np.diff(column.offsets) + 1 for column in columns])
        cells = np.append(0, sizes.cumsum())
        data = np.full(cells[-1], ord("\n"), np.uint8)
        for i, column in enumerate(columns):
            own = cells[i : -1 : len(columns)].copy()
            copy_runs(column.data, column.offsets[:-1], sizes[:, i] - 1, own, data)
        return cls(data, cells[:: len(columns)].copy(), tuple(names), cells)

    @classmethod
    def concatenate(cls, parts: Iterable["Texts"]) -> "Texts":
        """There is at least one part, and all have as many fields."""
        buffer, sizes, fields = io.BytesIO(), [np.zeros(1, np.int64)], tuple[str, ...]()
        for part in parts:
            buffer.write(part.data[part.offsets[0] : part.offsets[-1]].data)
            sizes.append(np.diff(part.by_cell().offsets))
            fields = fields or part.fields
        data, cells = np.frombuffer(buffer.getvalue(), np.uint8), np.concatenate(sizes).cumsum()
        return (
            cls(data, cells[:: len(fields)].copy(), fields, cells) if fields else cls(data, cells)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # A part shares its buffer with other documents, which must not travel with it.
        first, last = self.offsets[0], self.offsets[-1]
        cells = self.cells - first if self.fields else None
        return Texts, (self.data[first:last], self.offsets - first, self.fields, cells)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, document: int) -> str:
        return self.decode(self.offsets[document], self.offsets[document + 1])

    def __iter__(self) -> Iterator[str]:
        return (self.decode(start, end) for start, end in pairwise(self.offsets.tolist()))

    def strings(self) -> list[str]:
        """All documents at once, which is quicker than one by one."""
        whole, edges = (
            self.decode(self.offsets[0], self.offsets[-1]),
            self.offsets - self.offsets[0],
        )
        if len(whole) != edges[-1]:  # Characters are counted without their further bytes.
            further = self.data[self.offsets[0] : self.offsets[-1]].view(np.int8) < -64
            edges = edges - np.searchsorted(np.flatnonzero(further), edges)
        return [whole[start:end] for start, end in pairwise(edges.tolist())]

    def decode(self, start: int, end: int) -> str:
        """The string between two positions in `data`."""
        return str(self.data[start:end].data, "utf-8", "surrogatepass")

    def by_cell(self) -> "Texts":
        """Each cell, with its line break, as a document."""
        return Texts(self.data, self.cells) if self.fields else self

    def row(self, document: int) -> list[str]:
        """A document's cells."""
        if not self.fields:
            return [self[document]]
        edges = self.cells[document * len(self.fields) :][: len(self.fields) + 1].tolist()
        return [self.decode(start, end - 1) for start, end in pairwise(edges)]

    def as_given(self, document: int) -> str | dict[str, str]:
        """A string or, with several fields, one for each."""
        cells = self.row(document)
        return dict(zip(self.fields, cells, strict=True)) if self.fields else cells[0]

    def character_offsets(self, document: int) -> np.ndarray:
        """Where each of a document's characters starts, in bytes, and then where it ends."""
        data = self.data[self.offsets[document] : self.offsets[document + 1]]
        return np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))

    def part(self, block: slice) -> "Texts":
        """A run of documents, without copying them."""
        offsets, width = self.offsets[block.start : block.stop + 1], len(self.fields)
        cells = self.cells[block.start * width : block.stop * width + 1] if width else None
        return Texts(self.data, offsets, self.fields, cells)

    def take(self, documents: Iterable[int]) -> "Texts":
        edges, each = self.by_cell().offsets, len(self.fields) or 1
        chosen = documents if isinstance(documents, np.ndarray) else np.fromiter(documents, "i8")
        places: Any = chosen.astype("i8")[:, None], np.arange(each)
        cells = np.ravel_multi_index(places, (len(self), each)).ravel()
        sizes = edges[cells + 1] - edges[cells]
        offsets = np.append(0, sizes.cumsum())
        data = np.empty(offsets[-1], np.uint8)
        copy_runs(self.data, edges[cells], sizes, offsets[:-1], data)
        return Texts(data, offsets[::each].copy(), self.fields, offsets if self.fields else None)

    def blank(self, spans: Iterable[tuple[int, int]]) -> "Texts":
        """A copy with spaces between these positions in `data`. All else stays where it is."""
        data = self.data.copy()
        for start, end in spans:
            data[start:end] = ord(" ")
        return replace(self, data=data)

    def blocks(self, size: int = _BLOCK_BYTES) -> list[slice]:
        """Runs of documents that each take about the same work. There is always at least one."""
        if self.offsets[-1] - self.offsets[0] + _BYTES_A_DOCUMENT * len(self) <= size:
            return [slice(0, len(self))]
        work = self.offsets - self.offsets[0] + _BYTES_A_DOCUMENT * np.arange(len(self) + 1)
        cuts = np.searchsorted(work, np.linspace(0, work[-1], work[-1] // size + 2))
        return [slice(start, stop) for start, stop in pairwise(np.unique(cuts).tolist())]


@kernel
def copy_runs(
    data: np.ndarray, sources: np.ndarray, sizes: np.ndarray, targets: np.ndarray, out: np.ndarray
) -> None:
    for run in range(len(sources)):
        source, target = np.uint64(sources[run]), np.uint64(targets[run])
        for at in range(np.uint64(sizes[run])):
            out[target + at] = data[source + at]


def documents_a_block(sample: Texts) -> int:
    """How many documents like these make one of `Texts.blocks`."""
    size = (sample.offsets[-1] - sample.offsets[0]) // len(sample) + _BYTES_A_DOCUMENT
    return max(1, int(0.9 * _BLOCK_BYTES // size))


def as_texts(texts: Any, name: str = "texts", allow_empty: bool = True) -> Texts:
    """Check a list, or a NumPy, pandas, Polars or Arrow column, of strings."""
    result = texts if isinstance(texts, Texts) else _convert(texts, name)
    if not allow_empty and not len(result):
        raise GlassgramError(f"{name} is empty: there are no texts. Give at least one.")
    return result


def _convert(texts: Any, name: str) -> Texts:
    column = texts if type(texts) is list else as_column(texts, name)
    result = _from_arrow(column, name) if _is_arrow(column) else None
    if result is None:
        values = as_list(column)
        try:
            result = Texts.of(values)
        except TypeError:
            raise _not_text(values, name) from None
    return check_sizes(result, name)


def check_sizes(texts: Texts, name: str) -> Texts:
    if texts.offsets[-1] - texts.offsets[0] > limits.DOCUMENT_BYTES:
        sizes = np.diff(texts.offsets)
        if sizes.max() > limits.DOCUMENT_BYTES:
            raise GlassgramError(
                f"Row {sizes.argmax()} of {name} is {sizes.max():,} bytes long; the limit for one "
                f"document is {limits.DOCUMENT_BYTES:,}. Split it or cut it short."
            )
    return texts


def as_column(values: Any, name: str) -> Any:
    """`values` if it holds one value a row, or the column of a table that has only one."""
    if isinstance(values, str | bytes):
        raise GlassgramError(
            f"{name} is a single string, but a list is needed, one item a document. "
            f"Wrap it in a list: [{reprlib.repr(values)}]."
        )
    shape = getattr(values, "shape", (0,))
    sequence = isinstance(values, Iterable) and not isinstance(values, Mapping | Set)
    if not shape or (len(shape) == 1 and not sequence):
        raise GlassgramError(f"{name} must be a list or a column, not {type(values).__name__}.")
    if len(shape) == 1:
        return values
    if shape[1:] != (1,):
        raise GlassgramError(
            f"{name} is a table of shape {tuple(shape)}. Pass one column, as in table['text']."
        )
    if hasattr(values, "iloc"):
        return values.iloc[:, 0]
    return values.column(0) if hasattr(values, "column") else values[:, 0]


def as_list(column: Any) -> list[Any]:
    """A column's values as Python objects."""
    if type(column) is list:
        return column
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(column)


def is_missing(value: Any) -> bool:
    """Whether `value` is None, NaN, or one of pandas' markers for a missing value."""
    nan = isinstance(value, float | np.floating) and value != value
    return bool(value is None or nan or type(value).__name__ in ("NAType", "NaTType"))


def _not_text(values: list[Any], name: str) -> GlassgramError:
    row, value = next((i, value) for i, value in enumerate(values) if not isinstance(value, str))
    if is_missing(value):
        return GlassgramError(
            f"Row {row} of {name} is missing ({value!r}). Drop such rows, or make them empty "
            "strings, as with column.fillna('')."
        )
    return GlassgramError(
        f"Row {row} of {name} is not a string but {type(value).__name__}: {reprlib.repr(value)}. "
        "Give each document as one string."
    )


def _is_arrow(column: Any) -> bool:
    if hasattr(column, "iloc"):
        return getattr(column.dtype, "storage", None) == "pyarrow"
    return hasattr(column, "__arrow_c_stream__") or hasattr(column, "__arrow_c_array__")


def _from_arrow(column: Any, name: str) -> Texts | None:
    """The column's own buffers, or None if it is anything but complete strings."""
    import pyarrow as pa

    column = pa.array(column.array) if hasattr(column, "iloc") else column
    chunks = pa.chunked_array([column] if isinstance(column, pa.Array) else column)
    strings = chunks.type in (pa.string(), pa.large_string(), pa.string_view())
    if not strings or chunks.null_count or not len(chunks):
        return None
    chunks = chunks.cast(pa.large_string())
    array = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    try:
        array.validate(full=True)  # Kernels trust the offsets, and quotations the bytes.
    except pa.ArrowException as error:
        raise GlassgramError(
            f"{name} is not valid Arrow text ({error}). Decode it from its real encoding first."
        ) from None
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    return Texts(np.frombuffer(data or b"", np.uint8), bounds.copy())
