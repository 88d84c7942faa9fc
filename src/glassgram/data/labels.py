"""Users' labels: one a document, a list a document, or an indicator matrix."""

import unicodedata
from collections.abc import Hashable
from typing import Any

import numpy as np

from glassgram import limits
from glassgram.data.texts import as_column, as_list, is_missing
from glassgram.errors import GlassgramError, check_length, format_values

_MOST_FRACTIONAL_CLASSES = 21  # As from 0 to 10 in halves.
_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def read_labels(labels: Any, n_documents: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and each document's class or, if it is multi-label, documents × labels."""
    if not n_documents:
        raise GlassgramError("There are no texts to train on.")
    column, matrix = _column_or_matrix(labels, n_documents)
    if matrix is not None:
        classes = np.arange(matrix.shape[1]) if column is None else _to_array(column)
        _check_classes(classes, 0)
    elif isinstance(as_list(column[:1])[0], _COLLECTIONS):
        documents, values = _flatten(column)
        classes, codes = np.unique(_to_array(values, documents), return_inverse=True)
        _check_classes(classes, len(values))
        matrix = _indicators(documents, codes, n_documents, len(classes))
    else:
        classes, codes = np.unique(_to_array(column), return_inverse=True)
        _check_classes(classes, n_documents)
        return classes, codes
    return classes, matrix


def read_soft_labels(labels: Any, n_documents: int) -> tuple[np.ndarray, np.ndarray] | None:
    """The classes and documents × classes, if `labels` is a table of probabilities: one with a
    fraction in it, whose rows add up to 1."""
    shape: tuple[int, ...] = getattr(labels, "shape", ())
    if len(shape) != 2 or shape[1] < 2 or hasattr(labels, "toarray"):
        return None
    matrix = np.asarray(labels)
    if matrix.dtype.kind != "f" or np.isin(matrix, (0, 1)).all():
        return None
    check_length("labels", len(matrix), n_documents)
    wrong = ~(np.isclose(matrix.sum(axis=1), 1, atol=0.01) & (matrix >= 0).all(axis=1))
    if wrong.any():
        raise GlassgramError(
            f"Row {wrong.argmax()} of labels is neither 0s and 1s nor probabilities that add up to "
            "1. Give soft labels as one probability for each class."
        )
    names = _column_names(labels)
    classes = np.arange(shape[1]) if names is None else _to_array(names)
    _check_classes(classes, 0)
    order = np.argsort(classes)
    return classes[order], matrix[:, order].astype(float)


def encode_labels(
    classes: np.ndarray, labels: Any, n_documents: int, name: str = "labels", rows: Any = None
) -> np.ndarray:
    """Positions in `classes` of one label a document, or of a single label for all. Errors number
    the labels by `rows`, if given."""
    single = isinstance(labels, str) or not hasattr(labels, "__iter__")
    values = [labels] if single else as_list(as_column(labels, name))
    if not single:
        check_length(name, len(values), n_documents)
    positions = {label: i for i, label in enumerate(classes.tolist())}
    found = [positions.get(v, -1) if isinstance(v, Hashable) else -1 for v in values]
    if -1 in found:
        row = found.index(-1)
        place = name if single else f"Row {row if rows is None else rows[row]} of {name}"
        raise GlassgramError(
            f"{place} is {values[row]!r}, which is not "
            f"one of the model's classes: {format_values(list(positions))}."
        )
    return np.array(found * n_documents if single else found, np.int64)


def encode_indicators(classes: np.ndarray, labels: Any, n_documents: int) -> np.ndarray:
    """Boolean documents × classes, from lists of labels or an indicator matrix."""
    column, matrix = _column_or_matrix(labels, n_documents, len(classes))
    if matrix is None:
        documents, values = _flatten(column)
        codes = encode_labels(classes, values, len(values), rows=documents)
        return _indicators(documents, codes, n_documents, len(classes))
    if matrix.shape[1] != len(classes):
        raise GlassgramError(
            f"labels has {matrix.shape[1]} columns, but the model has {len(classes)} labels."
        )
    return (
        matrix
        if column is None
        else matrix[:, np.argsort(encode_labels(classes, column, len(column), "the columns"))]
    )


def _column_or_matrix(
    labels: Any, n_documents: int, width: int | None = None
) -> tuple[Any, np.ndarray | None]:
    """(the column, None), or (its columns' names if it has any, the indicator matrix)."""
    if hasattr(labels, "toarray"):
        labels = labels.astype(bool).toarray()
    shape: tuple[int, ...] = getattr(labels, "shape", ())
    if len(shape) == 2 and shape[1] > 1:
        check_length("labels", shape[0], n_documents)
        matrix = np.asarray(labels)
        if matrix.dtype.kind not in "biuf" or not np.isin(matrix, (0, 1)).all():
            raise GlassgramError(
                f"labels is a table of shape {tuple(shape)}, but not of 0s and 1s alone. "
                "Pass one column of it, or an indicator matrix for several labels a document."
            )
        return _column_names(labels), matrix.astype(bool)
    column = as_column(labels, "labels")
    dtype = getattr(column, "dtype", None)
    numeric = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
    column = np.asarray(column) if numeric else as_list(column)
    check_length("labels", len(column), n_documents)
    return (None, np.array(column, bool)) if _is_matrix(column, width) else (column, None)


def _column_names(table: Any) -> list[Any] | None:
    names = getattr(table, "column_names", getattr(table, "columns", None))
    if names is not None and len(set(names)) < len(names):
        raise GlassgramError("Two columns of labels have the same name. Rename one.")
    return None if names is None else list(names)


def _is_matrix(rows: Any, width: int | None) -> bool:
    """Whether lists are rows of 0s and 1s, not lists of labels."""
    if not len(rows) or not isinstance(rows[0], list | tuple | np.ndarray) or len(rows[0]) < 2:
        return False
    return all(
        isinstance(row, list | tuple | np.ndarray)
        and len(row) == (width or len(rows[0]))
        and all(_kind(type(value)) and value in (0, 1) for value in row)
        for row in rows
    )


def _flatten(rows: Any) -> tuple[np.ndarray, list[Any]]:
    for number, row in enumerate(rows):
        if not isinstance(row, _COLLECTIONS):
            raise GlassgramError(
                f"Row {number} of labels is {row!r}, but this task is multi-label. Give every row "
                "a list of labels, and [] for none."
            )
    documents = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    return documents, [value for row in rows for value in as_list(row)]


def _indicators(documents: np.ndarray, codes: np.ndarray, *shape: int) -> np.ndarray:
    matrix = np.zeros(shape, bool)
    matrix[documents, codes] = True
    return matrix


def _to_array(column: Any, rows: np.ndarray | None = None) -> np.ndarray:
    """Labels in an array that keeps their type: NumPy alone would turn [1, "a"] into strings."""
    values = as_list(column)
    kinds = {_kind(kind) for kind in set(map(type, values))}
    if kinds not in ({str}, {int}, {bool}):
        for i, value in enumerate(values):
            row = i if rows is None else rows[i]
            if is_missing(value):
                raise GlassgramError(
                    f"Row {row} of labels is missing ({value!r}). Drop the rows without a label."
                )
            if _kind(type(value)) is None or (len(kinds) > 1 and _differ(value, values[0])):
                raise GlassgramError(
                    f"Row {row} of labels is {value!r} ({type(value).__name__}). Labels must be "
                    "all strings, all numbers or all booleans."
                )
    return np.asarray(column, object if kinds == {str} else None)


def _kind(kind: type) -> type | None:
    families = {bool: np.bool_, int: np.integer, float: np.floating, str: np.str_}
    return next(
        (plain for plain, numpy in families.items() if issubclass(kind, plain | numpy)), None
    )


def _differ(a: Any, b: Any) -> bool:
    return {_kind(type(a)), _kind(type(b))} != {int, float} and _kind(type(a)) != _kind(type(b))


def _check_classes(classes: np.ndarray, n_labels: int) -> None:
    if len(classes) < 2:
        found = (
            f"Every label is {classes.tolist()[0]!r}: there is only one class."
            if len(classes)
            else "No row has a label."
        )
        raise GlassgramError(f"{found} Training needs documents of at least two classes.")
    if classes.dtype.kind == "f":
        check_discrete(classes)
    spellings: dict[str, str] = {}
    for label in classes.tolist() if classes.dtype.kind in "OU" else ():
        if (first := spellings.setdefault(_folded(label), label)) != label:
            raise GlassgramError(
                f"The labels {first!r} and {label!r} differ only in letter case, spaces or the "
                "form of a character. Spell them alike, or rename one."
            )
    if n_labels >= 20 and len(classes) > 0.8 * n_labels:
        raise GlassgramError(
            f"The labels have {len(classes):,} different values in {n_labels:,} rows, so they "
            "look like unique IDs or free text. Use a column of classes."
        )
    if len(classes) > limits.CLASSES:
        raise GlassgramError(
            f"The labels have {len(classes):,} classes; the limit is {limits.CLASSES:,}. "
            "Merge the rare ones."
        )


def tidy(name: str) -> str:
    """A header or label, without the differences that nobody sees."""
    name = name.replace("’", "'").replace("‘", "'").replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFC", name).split())


def _folded(label: str) -> str:
    """Full-width letters are taken for the usual ones."""
    narrow = (chr(ord(c) - 0xFEE0) if "！" <= c <= "～" else c for c in tidy(label))
    return "".join(narrow).casefold()


def check_discrete(values: np.ndarray) -> None:
    """Refuse many different numbers with fractions among them, which are measurements."""
    if len(values) > _MOST_FRACTIONAL_CLASSES and (values % 1 > 0).any():
        raise GlassgramError(
            f"The labels are {len(values):,} different numbers from {values.min():g} to "
            f"{values.max():g}, so they look like a continuous value, not classes. Cut them into "
            "bands, as pandas.qcut does, or if they are codes put a letter before each."
        )
