import io

import numpy as np
import pytest
from corpora import reviews

from glassgram.data.texts import as_texts
from glassgram.diagnostics.faithfulness import deletion_curves
from glassgram.errors import GlassgramError
from glassgram.report.figures import deletion_figure, document_map_figure


def test_every_deletion_curve_is_drawn(binary):
    texts = as_texts(reviews(20)[0])
    curves = deletion_curves(binary.model_, texts, np.zeros(20, int), max_words=3, min_tokens=1)
    figure = deletion_figure(curves)
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert [len(axes.get_lines()) for axes in figure.axes] == [4, 4, 4]
    drawn = np.vstack([line.get_xydata() for axes in figure.axes for line in axes.get_lines()])
    assert drawn.tolist() == curves[["deleted", "accuracy"]].to_numpy().tolist()


@pytest.mark.parametrize(("classes", "panels", "entries"), [(2, 1, 2), (20, 4, 20), (77, 2, 21)])
def test_a_map_shows_each_document_once(classes, panels, entries):
    points = np.random.default_rng(0).normal(size=(200, 2))
    labels = [f"_${i % classes}^$" for i in range(200)]
    maps = {f"map {i}": points for i in range(panels)} if panels > 1 else points
    figure = document_map_figure(maps, labels)
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert len(figure.axes) == panels
    assert len(figure.legends[0].get_texts()) == entries
    lines = figure.axes[-1].get_lines()
    assert len({(line.get_color(), line.get_marker()) for line in lines}) == entries
    assert sorted(x for line in lines for x in line.get_xdata()) == sorted(points[:, 0])
    assert lines[-classes if classes < 21 else 1].get_xydata().tolist() == (
        points[::classes].tolist()
    )


def test_bad_maps_are_named():
    with pytest.raises(GlassgramError, match="result of document_map"):
        document_map_figure(np.ones((2, 5)), ["a", "b"])
    with pytest.raises(GlassgramError, match="labels has length 2"):
        document_map_figure(np.ones((3, 2)), ["a", "b"])
