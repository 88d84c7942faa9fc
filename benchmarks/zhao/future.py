"""The paper's future work: keeping a few filters, and what the head does to the filters."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.zhao.study import Study, show
from glassgram import TextClassifier
from glassgram.diagnostics.filters import correlations

KEPT = (5, 10, 25, 50, 150)
DRAWS = 3
HEADS = ((), (10,), (30,), (100,), (300,))


def selection(network: TextClassifier, own: Study, other: Study) -> None:
    """Filters drawn at random are the control for the ranking."""
    rows = [
        {
            "filters kept": k,
            "yelp": _refitted(network, k, own),
            "yelp, random filters": np.mean(
                [_refitted(_random_filters(network, k, seed), k, own) for seed in range(DRAWS)]
            ),
            "sst2": _refitted(network, k, other),
        }
        for k in KEPT
    ]
    show("Accuracy with some of Yelp's filters and a refitted head", pd.DataFrame(rows))
    print(f"The same network trained on sst2 alone: {other.accuracy(other.fit()):.4f}\n")


def _refitted(network: TextClassifier, k: int, study: Study) -> float:
    return study.accuracy(network.select_filters(k, study.train.texts, study.train.labels))


def _random_filters(network: TextClassifier, k: int, seed: int) -> TextClassifier:
    """The network cut down to `k` of its filters, ready for a new head."""
    model = network.model_
    kept = np.sort(np.random.default_rng(seed).permutation(model.bank.layout.n_filters)[:k])
    first, *rest = model.head.layers
    head = replace(model.head, layers=(first._replace(weights=first.weights[:, kept]), *rest))
    cut = {"bank": model.bank.subset(kept), "mean_activations": model.mean_activations[kept]}
    return TextClassifier.from_model(replace(model, head=head, **cut))


def head_size(study: Study) -> None:
    """Each head is trained with two seeds. The second is the control: filters differ between runs
    even when the head does not."""
    linear = [study.fit(hidden=(), random_state=seed) for seed in (0, 1)]
    rows = []
    for hidden in HEADS:
        pair = [study.fit(hidden=hidden, random_state=s) for s in (0, 1)] if hidden else linear
        tables = pd.concat(model.filter_profiles(study.test.texts).table for model in pair)
        rows.append(
            {
                "hidden units": sum(hidden),
                "accuracy": np.mean([study.accuracy(model) for model in pair]),
                "like linear, same seed": _likeness(study, pair[0], linear[0]),
                "like linear, other seed": _likeness(study, pair[0], linear[1]),
                "like itself, other seed": _likeness(study, pair[0], pair[1]),
                "active share": tables["active_share"].mean(),
                "dead share": tables["dead"].mean(),
                "duplicate share": tables["duplicate_of"].notna().mean(),
            }
        )
    show("What the head's size does to the filters", pd.DataFrame(rows))


def _likeness(study: Study, first: TextClassifier, second: TextClassifier) -> float:
    """The mean, over the first's filters, of the best correlation with one of the second's."""
    activations = (model.transform(study.test.texts) for model in (first, second))
    return float(correlations(*activations).max(axis=1).mean())
