"""A model recognises its training rows, and no figure is measured on them."""

from dataclasses import replace

import numpy as np
import pytest
from corpora import SMALL, reviews

from glassgram import GlassgramError, TextClassifier, TrainingRowsWarning, load


def numbered(n, seed, noise=4):
    """Texts that differ from those of any other seed. Every few labels are wrong."""
    texts, labels = reviews(n, seed=seed)
    labels = [labels[i - 1] if i % noise == 0 else label for i, label in enumerate(labels)]
    return [f"{text} {seed} {i}" for i, text in enumerate(texts)], labels


SEEN, NEW = numbered(600, 0), numbered(200, 1)
MIXED = [text.upper() + " \r\n" for text in SEEN[0][:150]] + NEW[0], SEEN[1][:150] + NEW[1]
METHODS = {
    "routing": lambda c, *data: c.routing(*data, accuracy=0.7).curve,
    "compare": lambda c, *data: c.compare(c.without(["awful"]), *data),
    "report": lambda c, *data: c.report(*data).tables["overall"],
}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    TextClassifier(**SMALL).fit(*SEEN).save(path)
    return load(path)


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_they_are_left_out_and_counted_or_refused(fitted, method):
    with pytest.warns(TrainingRowsWarning, match="Left out 150 of these 350 rows"):
        assert method(fitted, *MIXED).equals(method(fitted, *NEW))
    with pytest.raises(GlassgramError, match=r"trained on 150 of these 179 rows.*has not seen"):
        method(fitted, MIXED[0][:179], MIXED[1][:179])


@pytest.mark.filterwarnings("ignore::glassgram.TrainingRowsWarning")
def test_results_say_how_many_and_rows_keep_their_numbers(fitted):
    report = fitted.report(*MIXED, slices={"part": ["old"] * 150 + ["a", "b"] * 100})
    assert (report.documents, report.to_dict()["left_out"]) == (200, 150)
    assert "trained on them: 150" in report.to_html()
    mistakes, slices = report.tables["confident_mistakes"], report.tables["slices"]
    assert [MIXED[0][row] for row in mistakes["row"]] == mistakes["text"].tolist()
    assert slices[slices["slice"] == "part"]["value"].tolist() == ["a", "b"]
    assert (
        fitted.routing(*MIXED).left_out == fitted.compare(fitted, *MIXED).attrs["left_out"] == 150
    )


def test_rows_of_a_later_step_or_of_the_other_model_count_too(fitted):
    network = TextClassifier(**SMALL, hidden=(8,)).fit(*SEEN)
    for derived in network.merge_regions(*NEW), fitted.select_filters(9, *NEW):
        with pytest.raises(GlassgramError, match="200 of these 200"):
            derived.routing(*NEW)
        with pytest.raises(GlassgramError, match="200 of these 200"):
            fitted.compare(derived, *NEW)


def test_a_model_that_cannot_tell_says_so_unless_it_is_given_them(fitted):
    older = TextClassifier.from_model(replace(fitted.model_, fingerprints=None))
    with pytest.warns(TrainingRowsWarning, match="cannot recognise"):
        assert older.routing(*MIXED).left_out == 0
    with pytest.warns(TrainingRowsWarning, match="Left out 150"):
        assert older.report(*MIXED, training=SEEN).documents == 200


@pytest.mark.parametrize("seed", range(2, 8))
def test_select_filters_gives_a_figure_only_from_unseen_rows(fitted, seed):
    rows = np.random.default_rng(seed).permutation(600)[:300]
    seen = [[column[i] for i in rows] for column in SEEN]
    assert "held_out" not in fitted.select_filters(9, *seen).model_.record
    unseen = numbered(300, seed)
    assert fitted.select_filters(9, *unseen).model_.record["held_out"]["documents"] > 50
