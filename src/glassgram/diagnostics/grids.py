"""A region's surest documents against its leading filters (Zhao et al. 2021, Tables 2-7)."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from glassgram.diagnostics.windows import winning_windows
from glassgram.errors import check_choice, check_count
from glassgram.model.tasks.base import Task
from glassgram.regions.unwrapping import Regions


def phrase_grid(
    regions: Regions,
    region: Any,
    target: Any,
    n_documents: int = 5,
    n_filters: int = 8,
    order: str = "contribution",
) -> pd.DataFrame:
    """The documents of a region that are likeliest to be `target`, and what each filter chose.

    The columns are document, label, probability (of the target), then `filter J` for each of the
    filters that favour the target most. A cell is the filter's winning phrase, or missing where
    the filter is silent. `order` ranks filters by their mean "contribution" w·θ to these documents,
    or, as the paper does, by their "weight" w. `attrs["weights"]` maps each filter's column to w.
    """
    check_choice("order", order, ("contribution", "weight"))
    check_count("n_documents", n_documents)
    check_count("n_filters", n_filters)
    model, task = regions.model, regions.model.task
    code, members = task.codes(target, 1, "target"), regions.documents(region)
    documents = members[_likeliest(task, regions.scores[members], code)[:n_documents]]
    theta = model.activations(regions.texts.take(documents), 1)
    weights = model.linearise(theta[:1], task.direction(code)).weights[0]
    merit = weights if order == "weight" else weights * theta.mean(axis=0)
    ranked = np.argsort(-merit[: len(model.filter_widths)], kind="stable")
    weighted = {f"filter {j}": j for j in ranked[:n_filters]}
    columns = {
        "document": documents,
        "label": None if regions.labels is None else task.decode(regions.labels[documents]),
        "probability": task.probabilities(regions.scores[documents])[:, code[0]],
    }
    for name, j in weighted.items():
        windows = winning_windows(model, regions.texts, documents, np.full(len(documents), j))
        columns[name] = pd.Series([window and window.text for window in windows], dtype=object)
    grid = pd.DataFrame(columns)
    grid.attrs["weights"] = {name: float(weights[j]) for name, j in weighted.items()}
    return grid


def _likeliest(task: Task, scores: np.ndarray, code: np.ndarray) -> np.ndarray:
    """Documents in order of a class's log-odds, since the surest probabilities all round to 1."""
    class_scores = task.class_scores(scores)
    rivals = logsumexp(np.delete(class_scores, code, axis=1), axis=1)
    rivals = 0 if task.multilabel else rivals
    return np.argsort(rivals - class_scores[:, code[0]], kind="stable")
