"""Word relevances of glassgram, LIME, SHAP and Captum for one network trained on yelp: deletion,
speed, and agreement with the annotators of yelp_hat."""

import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from benchmarks import peer_explainers
from benchmarks.command import count, new_parser, run
from benchmarks.datasets import Split, load
from benchmarks.rationales import agreement, load_rationales
from benchmarks.tables import print_table
from benchmarks.timing import THREADS, timed
from glassgram import TextClassifier
from glassgram.data.texts import as_texts
from glassgram.diagnostics.faithfulness import RANDOM, faithfulness_of, rescore, word_relevance
from glassgram.errors import GlassgramError
from glassgram.explain.rules import METHODS
from glassgram.text.encoder import Corpus

OURS = "glassgram"
MIN_TOKENS = 100
DELETED = (5, 10, 20)
DELETION_FIGURES = (
    *(f"accuracy less {k} ↓" for k in DELETED),
    "comprehensiveness ↑",
    "sufficiency ↓",
)
AGREEMENT_FIGURES = ("AUC ↑", "average precision ↑")

# From documents to one relevance a token, for each document's label.
Method = Callable[[Split], np.ndarray]
Figures = dict[str, np.ndarray]  # By method: documents × figures.


@dataclass(frozen=True)
class Subject:
    """The classifier that every method explains."""

    classifier: TextClassifier

    def corpus(self, split: Split) -> Corpus:
        return self.classifier.model_.encoder.corpus(as_texts(split.texts), THREADS)

    def targets(self, split: Split) -> np.ndarray:
        return self.classifier.model_.task.codes(split.labels, len(split))

    def by_document(self, split: Split, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, self.corpus(split).offsets[1:-1])

    def token_column(self, split: Split, name: str) -> list[np.ndarray]:
        return self.by_document(split, self.classifier.explain(split.texts).words[name].to_numpy())

    def correct(self, split: Split, min_tokens: int = 1) -> Split:
        right = self.classifier.predict(split.texts) == split.labels
        chosen = np.flatnonzero(right & (np.diff(self.corpus(split).offsets) >= min_tokens))
        if len(chosen) < 2:
            raise GlassgramError("Too few reviews are long and rightly classified. Raise --rows.")
        return split.take(chosen)

    def ours(self, method: str, split: Split) -> np.ndarray:
        model, texts = self.classifier.model_, as_texts(split.texts)
        return word_relevance(model, texts, self.targets(split), method, threads=THREADS)

    def order(self, split: Split) -> np.ndarray:
        return -self.classifier.deletion_order(split.texts, target=split.labels)["rank"].to_numpy()

    def effects(self, split: Split) -> np.ndarray:
        table = self.classifier.deletion_effects(split.texts, target=split.labels, how="zero")
        return table["effect"].to_numpy()

    def peer(self, explain: peer_explainers.Explainer, split: Split) -> np.ndarray:
        documents = zip(self.token_column(split, "text"), self.targets(split), strict=True)
        return np.concatenate([(2 * code - 1) * explain(list(words)) for words, code in documents])


def methods_for(subject: Subject) -> tuple[dict[str, Method], dict[str, Method]]:
    """Ours, and the peers."""
    ours: dict[str, Method] = {f"{OURS} {name}": partial(subject.ours, name) for name in METHODS}
    ours[f"{OURS} deletion_effects"] = subject.effects
    ours[f"{OURS} deletion_order"] = subject.order
    peers = peer_explainers.PEERS.items()
    return ours, {name: partial(subject.peer, make(subject.classifier)) for name, make in peers}


def deletion_figures(subject: Subject, split: Split, relevance: np.ndarray) -> np.ndarray:
    """documents × `DELETION_FIGURES`."""
    model = subject.classifier.model_
    corpus, targets = subject.corpus(split), subject.targets(split)
    counts = np.tile(DELETED, (len(split), 1))
    predicted = rescore(model, corpus, relevance, targets, counts, threads=THREADS).predicted
    tokens = subject.by_document(split, np.arange(len(relevance)))
    eraser = [
        faithfulness_of(model, corpus.repeat(i, 1), relevance[own], targets[i, None])
        for i, own in enumerate(tokens)
    ]
    return np.column_stack([predicted == targets[:, None], eraser])


def compare_deletion(
    subject: Subject, split: Split, methods: dict[str, Method], title: str
) -> Figures:
    figures, rows = {}, []
    for name, method in methods.items():
        method(split.sample(2))  # Pays for compiling.
        relevance, seconds = timed(partial(method, split))
        print(f"{name}: {seconds:.1f} s", file=sys.stderr)
        figures[name] = deletion_figures(subject, split, relevance)
        rate = "" if name == RANDOM else f"{len(split) / seconds:,.1f}"
        rows.append([name, *_summaries(figures[name]), rate])
    print_table(
        f"Zeroing the most relevant words of {title} rightly classified test reviews of "
        f"{MIN_TOKENS} tokens or more",
        ["method", *DELETION_FIGURES, "documents/s"],
        rows,
    )
    return figures


def compare_agreement(
    subject: Subject, split: Split, marked: dict[str, np.ndarray], methods: dict[str, Method]
) -> None:
    starts, rows = subject.token_column(split, "start"), []
    for name, method in methods.items():
        documents = zip(split.texts, starts, subject.by_document(split, method(split)), strict=True)
        figures = [agreement(text, at, values, marked[text]) for text, at, values in documents]
        rows.append([name, *_summaries(np.array(figures))])
    print_table(
        f"Agreement with most annotators on {len(split):,} rightly classified reviews of yelp_hat",
        ["method", *AGREEMENT_FIGURES],
        rows,
    )


def print_differences(figures: Figures, ours: list[str], peers: list[str]) -> None:
    """Differences on the same documents have smaller errors than the figures themselves."""
    column = DELETION_FIGURES.index("comprehensiveness ↑")
    best = max(ours, key=lambda name: figures[name][:, column].mean())
    print_table(
        f"{best}, our most comprehensive, minus each peer",
        ["peer", *DELETION_FIGURES],
        [[peer, *_summaries(figures[best] - figures[peer])] for peer in peers],
    )


def _summaries(figures: np.ndarray) -> list[str]:
    errors = figures.std(axis=0, ddof=1) / np.sqrt(len(figures))
    return [f"{m:.3f} ± {e:.3f}" for m, e in zip(figures.mean(axis=0), errors, strict=True)]


def main(options: Namespace) -> None:
    torch.set_num_threads(THREADS)
    train, test = (load(options.data, "yelp", p).sample(options.rows) for p in ("train", "test"))
    annotated, marked = load_rationales(options.data)
    subject = Subject(TextClassifier(random_state=0).fit(train.texts, train.labels))
    ours, peers = methods_for(subject)
    control: dict[str, Method] = {RANDOM: partial(subject.ours, RANDOM)}
    print("Each figure is a mean over documents ± its standard error.\n")
    long, methods = subject.correct(test, MIN_TOKENS), ours | peers | control
    some = long.sample(options.documents)
    figures = compare_deletion(subject, some, methods, f"{len(some):,}")
    print_differences(figures, list(ours), list(peers))
    compare_deletion(subject, long, ours | control, f"all {len(long):,}")
    annotated = subject.correct(annotated).sample(options.documents)
    compare_agreement(subject, annotated, marked, methods)


if __name__ == "__main__":
    parser = new_parser(__doc__)
    parser.add_argument(
        "--documents", type=count, default=150, metavar="N",
        help="give the peers N reviews from each set",
    )  # fmt: skip
    run(main, parser)
