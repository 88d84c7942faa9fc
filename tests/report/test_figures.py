import io

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from corpora import SMALL, reviews

from glassgram import TextClassifier
from glassgram.errors import GlassgramError
from glassgram.report import figures

TEXTS = reviews(300, 4, seed=1)[0]


def drawn(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert figure.canvas.manager is None  # pyplot does not hold on to it.
    return figure.axes


def points(axes):
    return [line.get_xydata().tolist() for line in axes.get_lines()]


def test_complexity_has_a_line_for_each_head():
    rows = [(10, 5, 0.8, 0.9), (3, 5, 0.6, 0.7), (3, 20, 0.5, 0.55)]
    results = pd.DataFrame(rows, columns=["n_filters", "hidden", "accuracy", "auc"])
    accuracy, auc = drawn(figures.complexity_figure(results))
    assert points(accuracy) == [[[3, 0.6], [10, 0.8]], [[3, 0.5]]]
    assert points(auc) == [[[3, 0.7], [10, 0.9]], [[3, 0.55]]]


def test_the_path_has_a_column_for_each_side_and_marks_the_choice():
    rows = [
        (0.0, "input", 0.9, 0.95, 600, False),
        (0.01, "input", 0.8, 0.85, 4, True),
        (0.0, "output", 0.7, 0.75, 500, False),
    ]
    path = pd.DataFrame(rows, columns=["l1", "l1_on", "accuracy", "auc", "regions", "chosen"])
    _, output_quality, input_regions, _ = drawn(figures.l1_path_figure(path))
    assert points(output_quality) == [[[0, 0.7]], [[0, 0.75]]]
    assert points(input_regions) == [[[0, 600], [0.01, 4]], [[0.01, 0], [0.01, 1]]]


@pytest.mark.parametrize("draw", [figures.complexity_figure, figures.l1_path_figure])
def test_missing_columns_are_named(draw):
    with pytest.raises(GlassgramError, match="'auc'"):
        draw(pd.DataFrame({"accuracy": [0.9]}))


def test_weights_are_the_largest_regions_for_the_target(classifier):
    regions = classifier.regions(TEXTS)
    grid = drawn(figures.local_weights_figure(regions, classifier.classes_[0], n_regions=2))
    sign = -1 if len(classifier.classes_) == 2 else 1
    for i, region in enumerate(regions.ids[:2]):
        shown = np.concatenate([axes.get_lines()[i].get_ydata() for axes in grid])
        assert shown.tolist() == (sign * regions.linear(region)[0][0, :36]).tolist()


def test_histograms_count_each_regions_probabilities(classifier):
    regions, probabilities = classifier.regions(TEXTS), classifier.predict_proba(TEXTS)[:, -1]
    grid = drawn(figures.region_scores_figure(regions, n_regions=4))
    for axes, region in zip(grid, regions.ids[:4], strict=True):
        expected, _ = np.histogram(probabilities[regions.documents(region)], 40, (0, 1))
        assert [bar.get_height() for bar in axes.patches] == expected.tolist()


@pytest.mark.parametrize("draw", [figures.local_weights_figure, figures.region_scores_figure])
def test_labels_are_not_read_as_mathematics_and_settings_are_untouched(draw):
    texts, labels = reviews(40)
    labels = [rf"{label} $\nonsense{{$" for label in labels]
    regions = TextClassifier(**SMALL).fit(texts, labels).regions(texts)
    settings, svg = mpl.rcParams.copy(), io.StringIO()
    figure = draw(regions)
    assert mpl.rcParams.copy() == settings
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    assert labels[1] in svg.getvalue()


@pytest.mark.parametrize("draw", [figures.local_weights_figure, figures.region_scores_figure])
def test_a_classifier_is_not_its_regions(draw, binary):
    with pytest.raises(GlassgramError, match=r"regions\(texts\)"):
        draw(binary)
