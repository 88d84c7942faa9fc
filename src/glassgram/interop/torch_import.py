"""A TextCNN that was trained in PyTorch, as a fitted classifier. See `docs/pytorch.md`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from glassgram import limits
from glassgram.data.texts import Texts, as_column, as_list, as_texts
from glassgram.errors import GlassgramError, check_count, check_optional_count, format_values
from glassgram.estimator import TextClassifier
from glassgram.interop.entries import entry_rows, match_entries
from glassgram.model.features.filters import FilterBank, Layout
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.metadata import ImportSource
from glassgram.model.model import Model
from glassgram.model.tasks import make_task
from glassgram.model.tasks.base import Task
from glassgram.text.encoder import Encoder
from glassgram.text.vocabulary import Vocabulary
from glassgram.version import __version__

if TYPE_CHECKING:
    from glassgram.interop.torch_layers import Convolution


def from_torch(
    embedding: Any,
    convolutions: Any,
    head: Any,
    vocabulary: Any,
    classes: Any,
    *,
    texts: Any = None,
    unknown: str | None = "<unk>",
    padding: str | None = "<pad>",
    collisions: str = "refuse",
    split_entries: str = "refuse",
    max_tokens: int | None = None,
) -> TextClassifier:
    """Import a network that embeds, convolves, applies ReLU, takes each filter's maximum over the
    text, and passes the maxima to a head.

    Parameters
    ----------
    embedding : nn.Embedding
    convolutions : list of nn.Conv1d
        In the order in which the network concatenates their maxima.
    head : nn.Linear, or a list or Sequential of Linear and ReLU layers
    vocabulary : dict of entry to row, or list of entries
    classes : list
        The labels, in the logits' order. A single logit is the log-odds of the second.
    texts : list of str or None
        Typical documents, whose mean activations are SHAP's background. Without them it is zero.
    unknown : str or None
        The entry for tokens that the vocabulary lacks. None gives them a vector of zeros.
    padding : str or None
        The entry that fills up batches, if there is one. It is left out.
    collisions : "refuse", "lower" or "first"
        Which to keep of entries that are one word here, such as "Good" and "good".
    split_entries : "refuse" or "drop"
        What to do with entries that are several tokens here, such as "U.S.".
    max_tokens : int or None
        Read only this many tokens of each document.
    """
    # Only now, so that `from glassgram import *` works without PyTorch.
    from glassgram.interop.torch_layers import read_convolutions, read_embedding, read_head

    table = read_embedding(embedding)
    rows = entry_rows(vocabulary, len(table))
    if unknown is not None and unknown not in rows:
        raise GlassgramError(
            f"vocabulary has no entry {unknown!r}. Set unknown= to its entry for unknown tokens, "
            "or to None to give them a vector of zeros."
        )
    ordinary = {word: row for word, row in rows.items() if word not in (unknown, padding)}
    words, kept = match_entries(ordinary, table, collisions, split_entries)
    encoder = Encoder(words, check_optional_count("max_tokens", max_tokens))
    if unknown is not None and table[rows[unknown]].any():
        encoder, kept = _with_unknown(encoder, unknown), [*kept, rows[unknown]]
    vectors = np.concatenate([np.zeros_like(table[:1]), table[kept]])
    bank, order = _bank(vectors, read_convolutions(convolutions, table.shape[1]))
    layers = read_head(head, len(order))
    layers[0] = Layer(np.ascontiguousarray(layers[0].weights[:, order]), layers[0].biases)
    task, layers[-1] = _outputs(classes, layers[-1])
    model = Model(encoder, bank, NetworkHead(tuple(layers)), task, np.zeros(len(order)))
    if texts is not None:
        model = model.with_background(as_texts(texts, allow_empty=False), threads=-1)
    parameters = {  # Those of the nearest network that `fit` can train.
        "n_filters": min(bank.layout.counts),
        "widths": list(bank.layout.widths),
        "hidden": list(model.network.hidden),
        "vectors": None,
        "dimension": vectors.shape[1],
        "max_tokens": encoder.max_tokens,
    }
    source = ImportSource("torch", len(ordinary) - len(words))
    return TextClassifier.from_model(
        model.with_metadata(glassgram=__version__, imported=source, parameters=parameters)
    )


def _with_unknown(encoder: Encoder, name: str) -> Encoder:
    """One more word, for unknown tokens. Its key is arbitrary, since none looks it up by key."""
    known = encoder.vocabulary
    words = Vocabulary(np.append(known.keys, np.uint64(0)), Texts.of([*known.words, name]))
    return replace(encoder, vocabulary=words, unknown_row=len(words))


def _bank(vectors: np.ndarray, layers: list["Convolution"]) -> tuple[FilterBank, np.ndarray]:
    """The filters by ascending width, and the position that each had in the network."""
    hanging = {layer.hanging for layer in layers if layer.width > 1}
    if len(hanging) > 1:
        raise GlassgramError(
            "Some convolutions have padding 0 and others width - 1. All must pad the same way."
        )
    each_width = np.concatenate([np.full(len(layer.biases), layer.width) for layer in layers])
    widths, counts = np.unique(each_width, return_counts=True)
    layout = Layout(tuple(widths.tolist()), tuple(counts.tolist()), all(hanging))
    layout.check()
    blocks = (np.concatenate([c.weights for c in layers if c.width == w]) for w in widths)
    weights = np.concatenate([slot for block in blocks for slot in block.transpose(2, 0, 1)])
    order = np.argsort(each_width, kind="stable")
    biases = np.concatenate([layer.biases for layer in layers])[order]
    return FilterBank(layout, vectors, weights.astype("f4", order="C"), biases.astype("f4")), order


def _outputs(classes: Any, last: Layer) -> tuple[Task, Layer]:
    """The sorted classes, and the layer that gives their log-odds or their centred logits."""
    labels = np.array(as_list(as_column(classes, "classes")), object).tolist()
    labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
    check_count("The number of classes", len(labels), least=2, most=limits.CLASSES)
    kinds = set(map(type, labels))
    if kinds not in ({str}, {int}, {float}, {bool}) or len(set(labels)) < len(labels):
        raise GlassgramError(
            f"classes must be distinct, and all strings or all numbers, "
            f"not {format_values(labels)}."
        )
    logits = np.column_stack(last)
    if len(logits) == 1 and len(labels) == 2:
        logits = np.vstack([np.zeros_like(logits), logits])
    if len(logits) != len(labels):
        raise GlassgramError(
            f"head gives {len(logits):,} logits, but classes has {len(labels):,} labels. Give one "
            "label a logit, or two for a single logit."
        )
    values, order = np.unique(np.array(labels, object if str in kinds else None), return_index=True)
    task, logits = make_task(values), logits[order]
    logits = logits[1:] - logits[:1] if task.n_outputs == 1 else task.centre(logits, axis=0)
    return task, Layer(logits[:, :-1].copy(), logits[:, -1].copy())
