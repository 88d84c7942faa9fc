"""A model as a plain PyTorch module."""

from itertools import accumulate
from typing import Any

import numpy as np

from glassgram.data.texts import as_texts
from glassgram.errors import GlassgramError, needs_extra
from glassgram.model.features.filters import FilterBank
from glassgram.model.heads import NetworkHead
from glassgram.model.model import Model
from glassgram.text.encoder import Encoder

with needs_extra("PyTorch", "torch"):
    import torch
    from torch import nn


class TextCNN(nn.Module):
    """`network(*network.encode(texts))` gives the scores, documents × outputs.

    Two classes have one output, the log-odds of the second. A batch's padding is masked, so a
    document's scores do not depend on its neighbours.
    """

    def __init__(
        self,
        encoder: Encoder,
        embedding: nn.Embedding,
        convolutions: list[nn.Conv1d],
        head: nn.Sequential,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.embedding = embedding
        self.convolutions = nn.ModuleList(convolutions)
        self.head = head

    def encode(self, texts: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """The tokens' rows (documents × longest) and the lengths, on the module's device."""
        rows, offsets = self.encoder.corpus(as_texts(texts), threads=1)
        lengths = np.diff(offsets)
        padded = np.zeros((len(lengths), lengths.max(initial=1)), np.int64)
        padded[np.arange(padded.shape[1]) < lengths[:, None]] = rows
        device = self.embedding.weight.device
        return torch.as_tensor(padded, device=device), torch.as_tensor(lengths, device=device)

    def forward(self, rows: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        return self.from_embeddings(self.embedding(rows), lengths)

    def from_embeddings(self, embeddings: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """The scores, from documents × longest × dimension."""
        return self.head(self.activations(embeddings, lengths))

    def activations(self, embeddings: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        """θ: documents × filters. Ties go to the earliest window."""
        lengths, longest = lengths[:, None, None], embeddings.shape[1]
        real = torch.arange(longest, device=embeddings.device) < lengths
        widest = max(layer.kernel_size[0] for layer in self.convolutions)
        inputs = nn.functional.pad(embeddings.transpose(1, 2) * real, (0, max(widest - longest, 0)))
        pooled = []
        for layer in self.convolutions:
            sums = layer(inputs)
            n_windows = (lengths + 2 * layer.padding[0] - layer.kernel_size[0] + 1).clamp(min=1)
            outside = torch.arange(sums.shape[2], device=sums.device) >= n_windows * (lengths > 0)
            pooled.append(sums.masked_fill(outside, -torch.inf).max(dim=2).values)
        return torch.cat(pooled, dim=1).relu()


def to_torch(model: Model) -> TextCNN:
    """A float32 copy of the model, in evaluation mode."""
    if not isinstance(model.head, NetworkHead):
        raise GlassgramError(
            "A merged head looks its regions up in a table, which Linear layers cannot do. Export "
            "the classifier from before merge_regions, or the result of flatten."
        )
    vectors = torch.tensor(model.bank.vectors)
    embedding = nn.Embedding.from_pretrained(vectors, freeze=False, padding_idx=0)
    layers = []
    for weights, biases in model.head.layers:
        layers += [_layer(nn.Linear, weights, biases), nn.ReLU()]
    head = nn.Sequential(*layers[:-1])
    return TextCNN(model.encoder, embedding, _convolutions(model.bank), head).eval()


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
