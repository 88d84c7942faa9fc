"""Peers that run a transformer: sentence embeddings, and a fine-tuned DistilBERT."""

import functools
import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.cache import cached
from benchmarks.datasets import Split, validation_split

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILBERT = "distilbert/distilbert-base-uncased"


class CachedEncoder:
    """MiniLM, which encodes each text only once in all runs."""

    def encode(self, texts: list[str], **_: Any) -> np.ndarray:
        keys = [(MINILM, text) for text in texts]
        return np.array(cached(keys, lambda new: _minilm().encode([text for _, text in new])))


@functools.cache
def _minilm() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MINILM, device="cpu")


@dataclass
class EmbeddingPeer:
    regression: LogisticRegression

    @property
    def classes_(self) -> np.ndarray:
        return self.regression.classes_

    def fit(self, texts: list[str], labels: np.ndarray) -> Self:
        self.regression.fit(CachedEncoder().encode(texts), labels)
        return self

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        return self.regression.predict_proba(CachedEncoder().encode(texts))


def tuned_minilm(train: Split, seed: int) -> EmbeddingPeer:
    fitting, held = validation_split(train, seed)

    def accuracy(peer: EmbeddingPeer) -> float:
        probabilities = peer.fit(fitting.texts, fitting.labels).predict_proba(held.texts)
        return float(np.mean(peer.classes_[probabilities.argmax(axis=1)] == held.labels))

    peers = [EmbeddingPeer(LogisticRegression(C=c, max_iter=1000)) for c in (30, 10, 100, 3, 1)]
    return max(peers, key=accuracy)


class FineTunedDistilBert:
    """AdamW at 5e-5 (1e-4 with many classes) with warm-up and linear decay, batches of 32, and two
    epochs (four). These are usual settings, not tuned."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, texts: list[str], labels: np.ndarray) -> Self:
        import torch
        import transformers

        torch.manual_seed(self.seed)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(DISTILBERT)
        self.network = transformers.AutoModelForSequenceClassification.from_pretrained(
            DISTILBERT, num_labels=len(self.classes_)
        ).train()
        epochs, rate = (4, 1e-4) if len(self.classes_) > 10 else (2, 5e-5)
        steps, rng = epochs * math.ceil(len(texts) / 32), np.random.default_rng(self.seed)
        optimiser = torch.optim.AdamW(self.network.parameters(), rate, fused=True)
        schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
        lengths = np.array(list(map(len, texts)))
        for _ in range(epochs):
            # Texts of about one length share a batch, which saves most of the padding.
            order = np.argsort(lengths * rng.uniform(0.8, 1.2, len(texts)))
            for first in rng.permutation(range(0, len(texts), 32)):
                rows = order[first : first + 32]
                inputs = self._inputs([texts[row] for row in rows])
                self.network(**inputs, labels=torch.tensor(codes[rows])).loss.backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
        return self

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        import torch

        with torch.no_grad():
            batches = (self._inputs(texts[i : i + 32]) for i in range(0, len(texts), 32))
            logits = torch.cat([self.network.eval()(**batch).logits for batch in batches])
        return logits.softmax(1).numpy()

    def _inputs(self, texts: list[str]) -> Any:
        options = {"padding": True, "truncation": True, "max_length": 128}
        return self.tokenizer(texts, return_tensors="pt", return_token_type_ids=False, **options)
