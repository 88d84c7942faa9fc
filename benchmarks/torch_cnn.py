"""The same kind of network in plain PyTorch, written to be as fast as plain PyTorch allows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from captum.attr import InputXGradient
from torch import nn

from benchmarks.datasets import Split
from benchmarks.tokens import tokens

_PADDING, _UNKNOWN = 0, 1


class Batch(NamedTuple):
    words: torch.Tensor  # documents × tokens
    labels: torch.Tensor


class Network(nn.Module):
    """For two classes. Its arguments mean what they do in `TextClassifier`."""

    def __init__(
        self,
        n_words: int,
        dimension: int,
        n_filters: int,
        widths: Sequence[int],
        hidden: Sequence[int],
    ) -> None:
        super().__init__()
        # Sparse gradients spare a step the words that its batch does not use.
        self.vectors = nn.Embedding(n_words + 2, dimension, _PADDING, sparse=True)
        self.filters = nn.ModuleList(
            nn.Conv2d(dimension, n_filters, (1, width), padding=(0, width - 1)) for width in widths
        )
        sizes = [n_filters * len(widths), *hidden]
        layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]
        self.head = nn.Sequential(*layers, nn.Linear(sizes[-1], 1))

    def forward(self, words: torch.Tensor) -> torch.Tensor:
        return self.score(self.vectors(words))

    def score(self, vectors: torch.Tensor) -> torch.Tensor:
        """From documents × tokens × dimension to one log-odds a document."""
        # As an image one pixel high, the vectors are already in the channels-last order that the
        # CPU convolutions prefer. Conv1d would copy them.
        image = vectors.unsqueeze(1).permute(0, 3, 1, 2)
        pooled = [bank(image).max(dim=3).values.squeeze(2) for bank in self.filters]
        return self.head(torch.cat(pooled, dim=1).relu()).squeeze(1)


class Trainer:
    """The optimisers that glassgram uses: Adagrad for word vectors and AdamW for the rest."""

    def __init__(self, network: Network) -> None:
        self.network = network
        dense = [*network.filters.parameters(), *network.head.parameters()]
        self.optimisers = (
            torch.optim.Adagrad(network.vectors.parameters(), lr=0.05),
            torch.optim.AdamW(dense, lr=1e-3, fused=True),
        )

    def train(self, batches: Iterable[Batch]) -> None:
        for words, labels in batches:
            self.network.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(self.network(words), labels).backward()
            with torch.sparse.check_sparse_tensor_invariants(False):
                for optimiser in self.optimisers:
                    optimiser.step()


def vocabulary_of(texts: list[str]) -> dict[str, int]:
    """A row for each token that occurs at least twice."""
    counts = Counter(token for text in texts for token in tokens(text))
    frequent = (token for token, count in counts.most_common() if count > 1)
    return {token: row for row, token in enumerate(frequent, _UNKNOWN + 1)}


def batches_by_length(split: Split, vocabulary: dict[str, int], size: int) -> list[Batch]:
    """Documents of like length share a batch, so little is padding. The batches are shuffled."""
    documents = [
        torch.tensor([vocabulary.get(token, _UNKNOWN) for token in tokens(text)] or [_PADDING])
        for text in split.texts
    ]
    labels = torch.tensor(np.unique(split.labels, return_inverse=True)[1], dtype=torch.float32)
    order = np.argsort([len(document) for document in documents], kind="stable")
    starts = np.random.default_rng(0).permutation(range(0, len(order), size))
    groups = (order[start : start + size] for start in starts)
    return [
        Batch(nn.utils.rnn.pad_sequence([documents[i] for i in group], True), labels[group])
        for group in groups
    ]


def gradient_times_input(network: Network, batches: Iterable[Batch]) -> list[torch.Tensor]:
    """Captum's relevance of each token: documents × tokens for each batch."""
    method = InputXGradient(network.score)
    inputs = (network.vectors(batch.words).detach().requires_grad_() for batch in batches)
    return [method.attribute(vectors).detach().sum(dim=2) for vectors in inputs]
