"""A model as a plain PyTorch module."""

from itertools import accumulate
from typing import Any

import numpy as np

from glassgram.data.documents import as_documents
from glassgram.errors import GlassgramError, needs_extra
from glassgram.model.features.counts import CountingTerm
from glassgram.model.features.filters import FilterBank
from glassgram.model.heads import NetworkHead
from glassgram.model.model import Model
from glassgram.text.encoder import Corpus, Encoder

with needs_extra("PyTorch", "torch"):
    import torch
    from torch import nn


class CountingEmbedding(nn.Embedding):
    """Each token's vector, followed by its part of the counting term's sums.

    Its input is documents × longest × columns: the token's row, the feature of the pair that ends
    on it, and its own features. The parts are not yet divided by √length.
    """

    counted: nn.Embedding

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if rows.ndim == 4:  # Each text column is counted on its own.
            return self.forward(rows.flatten(0, 1)).unflatten(0, rows.shape[:2])
        features = rows[..., 1:]
        documents = torch.arange(len(rows), device=rows.device)[:, None, None]
        keys = features + documents * self.counted.num_embeddings
        _, inverse, uses = keys.unique(return_inverse=True, return_counts=True)
        shares = uses[inverse].to(self.weight.dtype).rsqrt()

        def add_up(columns: slice) -> torch.Tensor:
            sums = nn.functional.embedding_bag(
                features[..., columns].flatten(0, 1),
                self.counted.weight,
                mode="sum",
                padding_idx=0,
                per_sample_weights=shares[..., columns].flatten(0, 1),
            )
            return sums.unflatten(0, rows.shape[:2])

        pairs = add_up(slice(1)) / 2
        parts = add_up(slice(1, None)) + pairs + pairs.roll(-1, dims=1)
        return torch.cat([super().forward(rows[..., 0]), parts], dim=2)


class TextCNN(nn.Module):
    """`network(*network.encode(texts))` gives the scores, documents × outputs.

    Two classes have one output, the log-odds of the second. A batch's padding is masked, so a
    document's scores do not depend on its neighbours. With several text columns, every input has
    an axis for them after the documents'.
    """

    def __init__(
        self,
        encoder: Encoder,
        embedding: nn.Embedding,
        convolutions: list[nn.Conv1d],
        head: nn.Sequential,
        counts: CountingTerm | None = None,
        fields: tuple[str, ...] = (),
    ) -> None:
        super().__init__()
        self.encoder, self.counts, self.fields = encoder, counts, fields
        self.embedding = embedding
        self.convolutions = nn.ModuleList(convolutions)
        self.head = head

    def encode(self, texts: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """The tokens' rows (documents × longest) and the lengths, on the module's device. With a
        counting term, each row is followed by the token's features, along a third axis."""
        corpus = self.encoder.corpus(as_documents(texts, self.fields), threads=1).by_cell()
        rows = corpus.rows if self.counts is None else _with_features(corpus, self.counts)
        lengths = np.diff(corpus.offsets)
        padded = np.zeros((len(lengths), lengths.max(initial=1), *rows.shape[1:]), np.int64)
        padded[np.arange(padded.shape[1]) < lengths[:, None]] = rows
        if self.fields:
            lengths = lengths.reshape(-1, len(self.fields))
            padded = padded.reshape(*lengths.shape, *padded.shape[1:])
        device = self.embedding.weight.device
        return torch.as_tensor(padded, device=device), torch.as_tensor(lengths, device=device)

    def forward(self, rows: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.from_embeddings(self.embedding(rows), lengths)

    def from_embeddings(self, embeddings: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """The scores, from documents × longest × dimension."""
        return self.head(self.activations(embeddings, lengths))

    def activations(self, embeddings: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """The filters' θ, then the counting term's sums. Ties go to the earliest window."""
        if lengths.ndim == 2:
            cells = self.activations(embeddings.flatten(0, 1), lengths.flatten())
            cells, n = (
                cells.unflatten(0, lengths.shape),
                sum(c.out_channels for c in self.convolutions),
            )
            return torch.cat([cells[..., :n].max(dim=1).values, cells[..., n:].sum(dim=1)], dim=1)
        lengths, longest = lengths[:, None, None], embeddings.shape[1]
        real = torch.arange(longest, device=embeddings.device) < lengths
        widest = max(layer.kernel_size[0] for layer in self.convolutions)
        masked, dimension = embeddings.transpose(1, 2) * real, self.convolutions[0].in_channels
        inputs = nn.functional.pad(masked[:, :dimension], (0, max(widest - longest, 0)))
        padding = 1 if self.counts is None else self.counts.padding
        counted = masked[:, dimension:].sum(dim=2) / (lengths[:, 0] + padding).sqrt()
        pooled = []
        for layer in self.convolutions:
            sums = layer(inputs)
            n_windows = (lengths + 2 * layer.padding[0] - layer.kernel_size[0] + 1).clamp(min=1)
            outside = torch.arange(sums.shape[2], device=sums.device) >= n_windows * (lengths > 0)
            pooled.append(sums.masked_fill(outside, -torch.inf).max(dim=2).values)
        return torch.cat([torch.cat(pooled, dim=1).relu(), counted], dim=1)


def to_torch(model: Model) -> TextCNN:
    """A float32 copy of the model, in evaluation mode."""
    if not isinstance(model.head, NetworkHead):
        raise GlassgramError(
            "A merged head looks its regions up in a table, which Linear layers cannot do. Export "
            "the classifier from before merge_regions, or the result of flatten."
        )
    if model.counts is None:
        embedding = _embedding(nn.Embedding, model.bank.vectors)
    else:
        embedding = _embedding(CountingEmbedding, model.bank.vectors)
        embedding.counted = _embedding(nn.Embedding, model.counts.weights)
    layers = []
    for weights, biases in model.head.layers:
        layers += [_layer(nn.Linear, weights, biases), nn.ReLU()]
    head = nn.Sequential(*layers[:-1])
    return TextCNN(
        model.encoder, embedding, _convolutions(model.bank), head, model.counts, model.fields
    ).eval()


def _embedding(kind: Any, table: np.ndarray) -> Any:
    return kind.from_pretrained(torch.tensor(table), freeze=False, padding_idx=0)


def _with_features(corpus: Corpus, term: CountingTerm) -> np.ndarray:
    """tokens × columns, as `CountingEmbedding` takes them."""
    _, features, tokens, paired = term.features.uses(corpus)
    own = tokens[~paired]
    ranks = np.arange(len(own)) - np.searchsorted(own, own)
    out = np.zeros((len(corpus.rows), 3 + ranks.max(initial=0)), np.int64)
    out[:, 0], out[tokens[paired], 1] = corpus.rows, features[paired]
    out[own, 2 + ranks] = features[~paired]
    return out


def _convolutions(bank: FilterBank) -> list[nn.Conv1d]:
    layout, layers = bank.layout, []
    for width, count, end in zip(
        layout.widths, layout.counts, accumulate(layout.counts), strict=True
    ):
        slots = np.array([layout.slots(j) for j in range(end - count, end)])
        weights, biases = bank.weights[slots].transpose(0, 2, 1), bank.biases[end - count : end]
        padding = width - 1 if layout.hanging else 0
        layers.append(_layer(nn.Conv1d, weights, biases, kernel_size=width, padding=padding))
    return layers


def _layer(kind: type, weights: np.ndarray, biases: np.ndarray, **options: int) -> nn.Module:
    # The usual random start would use up numbers from the user's global generator.
    layer = nn.utils.skip_init(kind, weights.shape[1], len(weights), **options)
    layer.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(biases)})
    return layer
