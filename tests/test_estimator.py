import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from corpora import SMALL, reviews
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from glassgram import GlassgramError, TextClassifier, load

LEARNED = 0.95
TEXTS, LABELS = reviews(300)
N_FILTERS = 3 * SMALL["n_filters"]


def small(**changes):
    return TextClassifier(**SMALL | changes)


@pytest.fixture(scope="module")
def direct():
    return small().fit(TEXTS, LABELS)


def test_a_clone_has_the_parameters_and_no_model(classifier):
    copy = clone(classifier)
    assert is_classifier(copy)
    assert copy.get_params() == classifier.get_params()
    assert not hasattr(copy, "model_")
    assert not hasattr(copy, "classes_")


def test_fit_returns_the_estimator_and_changes_no_parameter():
    classifier = small(widths=[3, 1], epochs=1)
    assert classifier.fit(TEXTS, LABELS) is classifier
    assert classifier.get_params() == small(widths=[3, 1], epochs=1).get_params()


@pytest.mark.parametrize(
    "method", ["predict", "predict_proba", "decision_function", "transform", "explain", "save"]
)
def test_an_unfitted_estimator_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(small(), method)(["not good"])


@pytest.mark.parametrize("n", [0, 1, 3])
def test_shapes_do_not_depend_on_the_number_of_texts(classifier, n):
    texts, classes = TEXTS[:n], len(classifier.classes_)
    assert classifier.predict(texts).shape == (n,)
    assert classifier.predict_proba(texts).shape == (n, classes)
    assert classifier.decision_function(texts).shape == ((n,) if classes == 2 else (n, classes))
    assert classifier.transform(texts).shape == (n, N_FILTERS + classifier.model_.n_counted)


def test_as_the_last_step_of_a_pipeline(direct):
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), small()).fit(TEXTS, LABELS)
    assert_array_equal(pipeline.predict_proba(TEXTS), direct.predict_proba(TEXTS))


def test_as_a_transformer_with_pandas_output(direct):
    texts = pd.Series(TEXTS, index=range(1_000, 1_300))
    pipeline = make_pipeline(small(), LogisticRegression()).set_output(transform="pandas")
    assert pipeline.fit(texts, LABELS).score(*reviews(200, seed=1)) > LEARNED
    # scikit-learn adds the index, and only its later versions take one from a Series.
    own = FunctionTransformer(lambda x: np.zeros((len(x), 1)), feature_names_out=lambda *_: ["a"])
    index = own.set_output(transform="pandas").fit_transform(texts).index
    for features in (pipeline[0].transform(texts), pipeline[0].fit_transform(texts, LABELS)):
        assert features.index.equals(index)
        assert list(features.columns[[0, -2, -1]]) == [
            "filter0_width1",
            "filter35_width3",
            "counts0",
        ]
        assert_array_equal(features, direct.transform(TEXTS))


def test_fit_transform_takes_a_generator(direct):
    assert_array_equal(small().fit_transform(iter(TEXTS), LABELS), direct.transform(TEXTS))


@pytest.mark.parametrize("column", ["text", ["text"]])
def test_in_a_column_transformer(direct, column):
    table = pd.DataFrame({"text": TEXTS, "stars": range(300)})
    columns = ColumnTransformer([("words", small(), column)], remainder="passthrough")
    expected = np.c_[direct.transform(TEXTS), table["stars"]]
    assert_array_equal(columns.fit_transform(table, LABELS), expected)
    assert columns.get_feature_names_out()[0] == "words__filter0_width1"


def test_grid_search_in_two_processes_finds_that_phrases_matter():
    grid = {"widths": [(1,), (2,)], "counts": [False]}
    parallel, serial = (
        GridSearchCV(small(), grid, cv=2, n_jobs=n_jobs, scoring="neg_log_loss").fit(TEXTS, LABELS)
        for n_jobs in (2, 1)
    )
    assert parallel.best_params_ == {"widths": (2,), "counts": False}
    assert_array_equal(*(search.cv_results_["mean_test_score"] for search in (parallel, serial)))


def test_cross_val_predict_equals_fitting_each_fold():
    texts, labels = np.array(TEXTS), np.array(LABELS)
    found = cross_val_predict(small(), TEXTS, LABELS, cv=2, method="predict_proba")
    for train, test in StratifiedKFold(2).split(texts, labels):
        expected = small().fit(texts[train], labels[train]).predict_proba(texts[test])
        assert_array_equal(found[test], expected)


@pytest.mark.parametrize(
    ("pair", "container"),
    [
        (("1", "01"), list),
        (("nan", "好 😀"), np.array),
        ((7, -1), list),
        ((2**62 + 1, 2**62), list),
        ((True, False), list),
        ((2.0, 1.0), list),
        ((0.1, 0.7), np.array),
        ((3, 200), lambda labels: np.array(labels, np.uint8)),
        ((3, 200), lambda labels: pd.Series(labels, dtype="Int64")),
        (("b", "a"), lambda labels: pd.Series(labels, dtype="category")),
        ((True, False), pd.Series),
        ((5, 2), pl.Series),
        (("b", "a"), pa.array),
    ],
)
def test_labels_keep_their_value_and_type(pair, container, tmp_path):
    classifier = small().fit(["not good", "wonderful"] * 20, container(list(pair) * 20))
    classifier.save(tmp_path / "model")
    reloaded = load(tmp_path / "model")
    assert reloaded.classes_.dtype == classifier.classes_.dtype
    for each in (classifier, reloaded):
        assert each.classes_.tolist() == sorted(pair)
        predicted = each.predict(["not good", "wonderful"]).tolist()
        assert [(label, type(label)) for label in predicted] == [(p, type(p)) for p in pair]


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function", "transform"])
def test_scoring_checks_its_texts(binary, method):
    with pytest.raises(GlassgramError, match=r"single string.*Wrap it in a list"):
        getattr(binary, method)("not good")
    with pytest.raises(GlassgramError, match="Row 1 of texts is missing"):
        getattr(binary, method)(pd.Series(["not good", np.nan]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": "not good"}, "texts is a single string"),
        ({"X": ["a", "a", None, "a"]}, "Row 2 of texts is missing"),
        ({"X": [], "y": []}, "no texts"),
        ({"X": ["", " ", "", ""]}, "No word occurs in 3 or more documents"),
        ({"y": "abab"}, "labels is a single string"),
        ({"y": None}, "labels must be a list"),
        ({"y": [0, 1, 0]}, "4 texts, but labels has length 3"),
        ({"y": ["a", "b", None, "a"]}, "Row 2 of labels is missing.*Drop"),
        ({"y": np.array([0, 1, 0, np.nan])}, "Row 3 of labels is missing"),
        ({"y": pd.Series([0, None, 0, 1], dtype="Int64")}, "Row 1 of labels is missing"),
        ({"y": ["a"] * 4}, "Every label is 'a'.*at least two classes"),
        ({"y": [1, "1", 1, 0]}, r"Row 1 of labels is '1' \(str\).*all strings"),
        ({"y": [{"a": 1}] * 4}, r"Row 0 of labels is .*dict"),
        ({"X": ["a"] * 30, "y": range(30)}, "look like unique IDs"),
        ({"X": ["a"] * 900, "y": np.arange(900) % 300 / 7}, "300 different numbers.*continuous"),
        ({"y": ["Card", "card", "a", "a"]}, "'Card' and 'card' differ only in letter case"),
        ({"y": [["a b"], ["a  b "], ["c"], []]}, "differ only in letter case, spaces"),
        ({"sample_weight": [1, 1]}, "4 texts, but sample_weight has length 2"),
        ({"sample_weight": [1, -1, 1, 1]}, "Row 1 of sample_weight must be"),
        ({"sample_weight": [1, 1, np.nan, 1]}, "Row 2 of sample_weight must be"),
        ({"sample_weight": [1, 0, 1, 0]}, "fewer than two classes"),
    ],
)
def test_bad_training_data_is_named(change, message):
    with pytest.raises(GlassgramError, match=message):
        small().fit(**{"X": ["a b"] * 4, "y": [0, 1, 0, 1]} | change)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("n_filters", value) for value in (0, 2.5, True, 10**6)],
        *[("widths", value) for value in ((), (2, 2), (0,), (65,), "123")],
        *[("class_weight", value) for value in ("even", {"postive": 2}, {"positive": -1})],
        *[("n_jobs", value) for value in (0, "all")],
        ("hidden", (4, 0)),
        ("vectors", 300),
        ("dimension", 0),
        ("epochs", 0),
        ("max_tokens", -1),
        ("validation_fraction", 1),
        ("random_state", -1),
    ],
)
def test_a_bad_parameter_is_named_at_fit(name, value):
    classifier = small(**{name: value})
    with pytest.raises(GlassgramError, match=name):
        classifier.fit(TEXTS, LABELS)


@pytest.mark.parametrize("parameters", [{"zzz": 1}, {"class_weight": {}}, 7])
def test_unusable_recorded_parameters_are_refused(binary, parameters):
    with pytest.raises(GlassgramError, match="parameters are damaged"):
        TextClassifier.from_model(binary.model_.with_metadata(parameters=parameters))


def test_a_long_list_scores_as_a_column_does_and_errors_name_its_own_rows(binary):
    texts = reviews(5_000)[0]
    assert np.array_equal(
        binary.decision_function(texts), binary.decision_function(pd.Series(texts))
    )
    with pytest.raises(GlassgramError, match="Row 5000 of texts is missing"):
        binary.predict([*texts, None])


def test_wrong_kinds_of_argument_are_named(deep_binary):
    texts, labels = reviews(40)
    with pytest.raises(GlassgramError, match="another classifier"):
        deep_binary.compare("model.glassgram", texts)
    with pytest.raises(GlassgramError, match="must be a pair"):
        deep_binary.l1_path(texts, labels, test=(texts,))


def test_fractional_classes_can_be_scored():
    texts, labels = reviews(200)
    stars = [4.5 if label == "positive" else 1.5 for label in labels]
    assert TextClassifier(**SMALL).fit(texts, stars).score(texts, stars) > 0.95


def test_soft_labels_are_scored_by_their_likeliest_class(multiclass):
    texts, labels = reviews(100, 4, seed=1)
    labels[:10] = ["billing"] * 10
    soft = 0.1 + 0.6 * pd.get_dummies(labels).astype(float)
    for form in soft, soft[soft.columns[::-1]], soft.to_numpy():
        assert multiclass.score(texts, form) == multiclass.score(texts, labels) < 1


def test_fit_transform_passes_on_fit_parameters(binary):
    options = {"unlabelled": TEXTS[50:], "teacher": binary}
    expected = small().fit(TEXTS[:50], LABELS[:50], **options).transform(TEXTS[:50])
    assert_array_equal(small().fit_transform(TEXTS[:50], LABELS[:50], **options), expected)


@pytest.mark.parametrize("kind", ["binary", "multiclass", "multilabel"])
def test_log_probabilities_stay_finite(request, kind):
    classifier = request.getfixturevalue(kind)
    assert_allclose(np.exp(classifier.predict_log_proba(TEXTS)), classifier.predict_proba(TEXTS))
    sure = TextClassifier.from_model(
        classifier.model_.with_head(classifier.model_.head.rescale(1e4, 0))
    )
    assert sure.predict_proba(TEXTS).min() == 0
    assert np.isfinite(sure.predict_log_proba(TEXTS)).all()
