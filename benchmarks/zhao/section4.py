"""The paper's Figures 3-6 and Tables 1-7."""

from itertools import product

import pandas as pd

from benchmarks.timing import timed
from benchmarks.zhao.study import Study, paper_network, show
from glassgram import TextClassifier
from glassgram.diagnostics.filters import correlations
from glassgram.diagnostics.grids import phrase_grid
from glassgram.regions.unwrapping import Regions
from glassgram.report import figures

FILTERS = (3, 10, 20, 30, 40, 50)
HIDDEN = (10, 20, 30, 40, 50)
PENALTIES = (0, 1e-4, 3e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
MAX_REGIONS = 10
LARGEST = 3


def complexity(study: Study) -> None:
    results = pd.DataFrame(
        {"n_filters": n, "hidden": units, **study.quality(study.fit(n_filters=n, hidden=(units,)))}
        for n, units in product(FILTERS, HIDDEN)
    )
    show("Figure 3: filters of each width, and hidden units", results)
    study.save("complexity", figures.complexity_figure(results))


def penalties(study: Study) -> None:
    train, test = study.train, (study.test.texts, study.test.labels)
    path = pd.concat(
        paper_network(l1_on=side).l1_path(train.texts, train.labels, PENALTIES, test)
        for side in ("input", "output")
    )
    show("Figure 4: the L1 path on each side", path)
    study.save("l1-path", figures.l1_path_figure(path))


def simplification(study: Study) -> TextClassifier:
    """From hundreds of regions to a few, then to the merged model. Returns the plain network."""
    network, plain_seconds = timed(study.fit)
    simple, search_seconds = timed(lambda: study.fit(max_regions=MAX_REGIONS))
    print(
        f"A fit with max_regions={MAX_REGIONS} took {search_seconds:.1f} s and a plain fit "
        f"{plain_seconds:.1f} s: {search_seconds / plain_seconds:.1f} times as long.\n"
    )
    show("The choice of λ, on held-out training rows", simple.l1_path_)
    merged = simple.merge_regions(study.train.texts, study.train.labels)
    models = {
        "no penalty": network,
        f"max_regions={MAX_REGIONS}": simple,
        "then merged": merged,
        "merged with no penalty": network.merge_regions(study.train.texts, study.train.labels),
        "linear head": study.fit(hidden=()),
    }
    _compare(study, models)
    _interpret(study, simple.regions(study.test.texts, study.test.labels))
    regions = merged.regions(study.test.texts, study.test.labels)
    for number, target in zip((6, 7), merged.classes_[::-1], strict=True):
        _grid(f"Table {number}: the merged model", regions, regions.ids[0], target)
    return network


def _compare(study: Study, models: dict[str, TextClassifier]) -> None:
    rows = (
        {
            "model": name,
            "regions on train": len(model.regions(study.train.texts)),
            "regions on test": len(model.regions(study.test.texts)),
            **study.quality(model),
        }
        for name, model in models.items()
    )
    show("Simplifying the head", pd.DataFrame(rows))


def _interpret(study: Study, regions: Regions) -> None:
    """Tables 2-5 show both classes in the most mixed large region, then each in its purest."""
    show("Table 1: regions of the test set", regions.table)
    study.save("weights", figures.local_weights_figure(regions))
    study.save("scores", figures.region_scores_figure(regions, n_regions=LARGEST))
    weights, ids = regions.weights[:LARGEST, 0].T, list(regions.ids[:LARGEST])
    alike = pd.DataFrame(correlations(weights, weights), pd.Index(ids, name="region"), ids)
    show("Figure 5: correlations between the largest regions' weights", alike.reset_index())
    shares = regions.table.head(LARGEST).set_index("region")["response_mean"]
    negative, positive = regions.model.task.classes
    mixed = (shares - 0.5).abs().idxmin()
    _grid("Table 2: the most mixed region", regions, mixed, positive)
    _grid("Table 3: the most mixed region", regions, mixed, negative)
    _grid("Table 4: the most positive region", regions, shares.idxmax(), positive)
    _grid("Table 5: the most negative region", regions, shares.idxmin(), negative)


def _grid(title: str, regions: Regions, region: str, target: object) -> None:
    grid = phrase_grid(regions, region, target, order="weight")
    names = {name: f"{name} ({weight:+.3f})" for name, weight in grid.attrs["weights"].items()}
    show(f"{title}, {region}, for class {target}", grid.rename(columns=names))
