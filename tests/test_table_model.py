"""vicini.Regressor and vicini.Classifier."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pytest
import vicini
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")

HOMES = Path(__file__).parents[1] / "examples/homes.csv"
homes = pd.read_csv(HOMES)
X, y = homes.drop(columns="price"), homes.price
WORKED = [[1, 1], [2, 1], [4, 1], [8, 7], [9, 8], [7, 9]], [10, 20, 35, 80, 90, 85]


def test_the_worked_example_and_its_explanation():
    model = vicini.Regressor(k=3, scale="none").fit(*WORKED)
    assert model.predict([[2, 2]]) == 65 / 3
    explanations = model.explain([[2, 2]])
    assert [neighbour["row"] for neighbour in explanations[0].neighbours] == [1, 0, 2]
    assert str(explanations).startswith("Predicted y: 21.6667\n")


def test_with_k_it_is_textbook_knn():
    rows, queries = np.split(np.random.default_rng(0).random((300, 3)) * [1, 10, 100], [250])
    textbook = make_pipeline(StandardScaler(), KNeighborsRegressor(4)).fit(rows, rows[:, 0])
    assert_allclose(
        vicini.Regressor(4).fit(rows, rows[:, 0]).predict(queries), textbook.predict(queries)
    )


TABLES = {
    "typed pandas": lambda: X.assign(
        sold=pd.to_datetime(X.sold, utc=True).dt.tz_convert("Asia/Tokyo"),
        district=X.district.astype("category"),
        garden=X.garden.map({"yes": True, "no": False}).astype("boolean"),
        built=X.built.astype("Int64"),
    ),
    "pandas of objects": lambda: X.astype(object),
    "polars": lambda: pl.read_csv(HOMES, try_parse_dates=True).drop("price"),
    "arrow": lambda: pyarrow.csv.read_csv(HOMES).drop_columns("price"),
    "dictionary": lambda: X.to_dict("list"),
    "other order and case": lambda: X[X.columns[::-1]].rename(
        columns=lambda name: f" {name.upper()}"
    ),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_kind_of_table_gives_the_same_model(table):
    model = vicini.Regressor(5).fit(X, y)
    expected = model.predict(X)
    assert_allclose(model.predict(table()), expected)
    assert_allclose(vicini.Regressor(5).fit(table(), y).predict(X), expected)
    assert_allclose(model.predict(X.to_numpy()), expected)


def test_notes_are_warnings_and_stray_words_are_errors():
    with pytest.warns(vicini.DataNote) as notes:
        model = vicini.Regressor(5).fit(X, y)
    assert 'left out "id": named like an id; to overrule this, set `features`' in model.notes_
    assert [str(note.message) for note in notes] == model.notes_
    with pytest.warns(vicini.DataNote, match='such as "Moon"'):
        assert np.isfinite(model.predict(X[:1].assign(district="Moon")))
    stray = X.astype({"area": object})
    stray.loc[17, "area"] = "large"
    with pytest.raises(ValueError, match=r'row 17, column "area": "large" is not a number'):
        vicini.Regressor(5).fit(stray, y)
    assert (
        vicini.Regressor(5, missing="large", ignore=[1, "district"]).fit(stray, y).features_[0]
        == "rooms"
    )


def test_a_tuned_model_reports_and_gives_intervals():
    model = vicini.Regressor().fit(X[:240], y[:240])
    assert model.score(X[240:], y[240:]) > 0.9
    lower, upper = model.predict_interval(X[240:], coverage=0.9).T
    assert ((lower <= y[240:]) & (y[240:] <= upper)).mean() > 0.8
    assert model.curve_["uniform"].shape == (50,)
    assert model.expected_["r2"] > 0.9
    assert sum(model.importance_.values()) == pytest.approx(1)
    assert "Expect:" in model.report()


def test_add_remove_save_and_pickle(tmp_path):
    model = vicini.Regressor(1).fit(
        X[:200], y[:200], sample_weight=np.ones(200), groups=X.district[:200]
    )
    assert model.add(X[200:202], [1.0, 2.0]).tolist() == [200, 201]
    model.remove([0, 200])
    assert model.row_ids_[[0, -2, -1]].tolist() == [1, 199, 201]
    expected = model.predict(X)
    assert expected[201] == 2 != expected[200]
    model.save(tmp_path / "homes.vicini")
    for copy in (vicini.load(tmp_path / "homes.vicini"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(X), expected)
        assert copy.k == 1
        assert copy.feature_names_in_.tolist() == list(X)
    with pytest.raises(FileNotFoundError):
        vicini.load(tmp_path / "absent.vicini")


@pytest.mark.parametrize(
    "labels",
    [["b", "a"], ["1", "02"], ["yes", "no"], [7, 3], [True, False], pd.Categorical([7, 3])],
)
def test_labels_come_back_as_they_were_given(labels):
    model = vicini.Classifier(1).fit([[0], [1]], pd.Series(labels))
    assert model.predict([[0], [1]]).tolist() == list(labels)
    assert model.classes_.tolist() == sorted(labels)
    assert model.predict_proba([[0]]).tolist() == [[0, 1]]


def test_markup_stays_text_in_a_notebook():
    model = vicini.Classifier(1).fit({"<u>": ["<b>", "c"]}, ["<i>", "d"])
    html = model.explain({"<u>": "<b>"})._repr_html_()
    assert "<table>" in html
    assert all(f"<{tag}>" not in html and f"&lt;{tag}&gt;" in html for tag in "ubi")


def test_it_works_in_a_parallel_grid_search():
    search = GridSearchCV(vicini.Regressor(), {"k": [3, 200]}, n_jobs=2).fit(X, y)
    assert search.best_params_ == {"k": 3}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vicini.Regressor(0).fit(*WORKED), "k is 0"),
        (lambda: vicini.Regressor(7).fit(*WORKED), "only 6 training rows"),
        (lambda: vicini.Regressor(weights="heavy").fit(*WORKED), "one of uniform, distance"),
        (lambda: vicini.Regressor(2).fit(WORKED[0], [1, 2]), '"y" has 2 cells'),
        (
            lambda: vicini.Regressor(2).fit(*WORKED).predict([[1, np.inf]]),
            'row 0, column "x1": found inf',
        ),
        (lambda: vicini.Regressor(2).fit(*WORKED).predict([[1, 2, 3]]), "3 features"),
        (lambda: vicini.Regressor(2).fit(X, y).predict(X.drop(columns="area")), 'no column "area"'),
        (lambda: vicini.Regressor(2).fit(*WORKED).remove([9]), "no row 9"),
        (lambda: vicini.Regressor().predict(X), "not fitted"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_loaded_model_matches_columns_by_name(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["x0", "x1", "x2"])
    model = vicini.Regressor(3).fit(X, X.x0)
    model.save(tmp_path / "m.vicini")
    loaded = vicini.load(tmp_path / "m.vicini")
    np.testing.assert_array_equal(loaded.predict(X[["x2", "x1", "x0"]]), model.predict(X))


def test_labels_that_read_like_gaps_are_classes():
    X = np.array([[0.5], [1.5], [2.5], [3.5]])
    model = vicini.Classifier(1).fit(X, ["null", "NA", "alt", "alt"])
    model.add([[9.0]], ["None"])
    assert list(model.predict([[0.5], [1.5], [9.0]])) == ["null", "NA", "None"]
    with pytest.raises(ValueError, match="as text"):
        vicini.Classifier(1).fit(X, 2**53 + np.arange(4))


def test_a_mark_for_missing_is_named():
    X = np.r_[np.linspace(0, 1, 20), [-9999] * 3].reshape(-1, 1)
    with pytest.warns(UserWarning, match=r'pass missing=\["-9999"\]'):
        vicini.Regressor(1).fit(X, X[:, 0] % 1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("k", [3, None])
@pytest.mark.parametrize("kind", [vicini.Regressor, vicini.Classifier])
def test_check_estimator(kind, k):
    # A weight multiplies a row's vote, but the row still takes one place among the k.
    unlike_repeats = "check_sample_weight_equivalence_on_dense_data"
    failing = {unlike_repeats: "by design"}
    if k:
        failing["check_class_weight_classifiers"] = "no weight elects a class that the k lack"
    results = check_estimator(kind(k=k), expected_failed_checks=failing)
    assert sum(result["status"] == "passed" for result in results) > 45
