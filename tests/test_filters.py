"""Filters and neighbours as data, against a filtered scan and through every front."""

import io
import json
import pickle
import subprocess
import sys
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import vicini
from sklearn.base import clone
from sklearn.metrics.pairwise import haversine_distances
from sklearn.neighbors import NearestNeighbors
from web_fixtures import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")

FEATURES = ["a", "b"]


def sales(rows, seed):
    """Places lie across the date line."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "sale_id": [f"S{seed}-{row}" for row in range(rows)],
            "a": random.normal(size=rows),
            "b": random.normal(size=rows),
            "town": random.choice(list("pqrstu"), rows, p=[0.6, 0.3, 0.05, 0.03, 0.015, 0.005]),
            "area": random.integers(30, 300, rows).astype(float),
            "sold": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(0, 999, rows), "D"),
            "lat": random.uniform(-17, -16, rows),
            "lon": (random.uniform(179.5, 180.5, rows) + 180) % 360 - 180,
        }
    )
    table.loc[random.random(rows) < 0.03, ["town", "area"]] = None
    return table, (table.a + table.b**2 + random.normal(0, 0.1, rows)).rename("price")


def passing(rows, queries, same=(), different=(), before=None, within=None, within_km=None):
    """For each query and each row."""
    passes = np.ones((len(queries), len(rows)), bool)

    def pair(name):
        own, asked = rows[name], queries[name]
        passes[:] &= own.notna().to_numpy() & asked.notna().to_numpy()[:, None]
        return own.to_numpy()[None, :], asked.to_numpy()[:, None]

    for name in same:
        passes &= np.equal(*pair(name))
    for name in different:
        passes &= np.not_equal(*pair(name))
    if before:
        passes &= np.less(*pair(before))
    for name, most in (within or {}).items():
        passes &= np.abs(np.subtract(*pair(name))) <= most
    if within_km:
        places = [np.radians(table[["lat", "lon"]]) for table in (queries, rows)]
        passes &= 6371.0088 * haversine_distances(*places) <= within_km
    return passes


def scan(rows, queries, passes, count):
    differences = queries[FEATURES].to_numpy()[:, None] - rows[FEATURES].to_numpy()
    distances = np.where(passes, np.linalg.norm(differences, axis=2), np.inf)
    ids = np.argsort(distances, axis=1, kind="stable")[:, :count]
    distances = np.take_along_axis(distances, ids, 1)
    return distances, np.where(np.isinf(distances), -1, ids)


def means(y, ids):
    return pd.DataFrame(np.where(ids < 0, np.nan, y.to_numpy()[ids])).mean(axis=1).to_numpy()


FILTERS = [
    {},
    {"same": ["town"]},
    {"different": ["town"]},
    {"before": "sold"},
    {"within": {"area": 2, "sold": timedelta(days=90)}},
    {"within_km": 3},
    {"same": ["town"], "before": "sold", "within": {"area": 50}, "within_km": 40},
]


@pytest.mark.parametrize("filters", FILTERS, ids=str)
def test_neighbours_predictions_and_validation_match_a_filtered_scan(filters):
    (rows, y), (queries, _) = sales(1500, 0), sales(200, 1)
    model = vicini.Regressor(4, scale="none", features=FEATURES, **filters).fit(rows, y)
    model = pickle.loads(pickle.dumps(model))
    others = passing(rows, rows, **filters) & ~np.eye(len(rows), dtype=bool)
    right, own = (
        scan(rows, queries, passing(rows, queries, **filters), 4),
        scan(rows, rows, others, 4),
    )
    for found, (distances, ids) in (
        (model.kneighbors(queries, 4), right),
        (model.kneighbors(None, 4), own),
    ):
        np.testing.assert_array_equal(found[1], ids)
        np.testing.assert_allclose(found[0], distances)
    np.testing.assert_allclose(model.predict(queries), means(y, right[1]))
    np.testing.assert_allclose(model.evaluate().rows["prediction"], means(y, own[1]))


def test_kneighbors_is_shaped_as_scikit_learns():
    X = np.random.default_rng(0).normal(size=(100, 3))
    ours, theirs = (
        vicini.Regressor(2, scale="none").fit(X, X[:, 0] + 0.5),
        NearestNeighbors().fit(X),
    )
    for queries in (None, X[:7] + 0.1):
        for found, right in zip(ours.kneighbors(queries), theirs.kneighbors(queries), strict=True):
            assert found.dtype == right.dtype
            np.testing.assert_allclose(found, right)
    assert ours.kneighbors(X[:2], n_neighbors=9, return_distance=False).shape == (2, 9)
    for count in (0, 2.5, 100):
        with pytest.raises(ValueError, match="from 1"):
            ours.kneighbors(n_neighbors=count)


def test_tuning_and_incomplete_queries_obey_the_filters(tmp_path):
    (rows, y), (queries, truth) = sales(600, 0), sales(60, 1)
    filters = {"same": ["town"], "before": "sold"}
    model = clone(vicini.Regressor(**filters)).fit(rows, y)
    model.save(tmp_path / "model.vicini")
    model = vicini.load(tmp_path / "model.vicini")
    assert (model.same, model.before) == (["town"], "sold")
    queries.loc[::3, "a"] = np.nan
    passes = passing(rows, queries, **filters)
    for own, ids, explanation in zip(
        passes, model.kneighbors(queries)[1], model.explain(queries), strict=True
    ):
        assert own[ids[ids >= 0]].all()
        assert (ids >= 0).sum() == min(5, own.sum())
        assert own[[neighbour["row"] for neighbour in explanation.neighbours]].all()
    is_missing = ~passes.any(axis=1)
    assert is_missing.any()
    np.testing.assert_array_equal(np.isnan(model.predict(queries)), is_missing)
    np.testing.assert_array_equal(np.isnan(model.predict_interval(queries)).T, [is_missing] * 2)
    with pytest.warns(vicini.DataNote, match=f"left out of the scores {is_missing.sum()} test row"):
        assert model.evaluate(queries, truth)["rows"] == (~is_missing).sum()


@pytest.mark.parametrize("k", [1, None])
@pytest.mark.parametrize("labels", [["no", "si"], [3, 7], [False, True]], ids=str)
def test_a_class_that_no_row_passes_for_is_none(labels, k):
    rows = pd.DataFrame({"x": np.arange(40) / 3, "shop": ["a", "b"] * 20})
    model = vicini.Classifier(k, same="shop").fit(rows, labels * 20)
    queries = pd.DataFrame({"x": [1.1, 1.1], "shop": ["b", "new"]})
    with pytest.warns(vicini.DataNote, match="no training row passes"):
        assert model.predict(queries).tolist() == [labels[1], None]
    assert np.isnan(model.predict_proba(queries)).tolist() == [[False] * 2, [True] * 2]
    assert model.evaluate(queries, labels[::-1])["rows"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"same": "price"}, "cannot read the target"),
        ({"same": "village"}, "village"),
        ({"before": "town"}, "date or number"),
        ({"within": {"area": -1}}, "not negative"),
        ({"within": {"area": "3d"}}, "a plain number"),
        ({"within": {"area": "near"}}, "a number, or a duration"),
        ({"within": 3}, "must be a dict"),
        ({"within_km": float("nan")}, "not negative"),
        ({"same": "sale_id", "k": None}, "leave no row any neighbour"),
    ],
    ids=str,
)
def test_a_filter_that_cannot_work_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        vicini.Regressor(**{"k": 3, **options}).fit(*sales(50, 0))


def test_a_filter_in_kilometres_needs_degrees():
    rows, y = sales(50, 0)
    with pytest.raises(ValueError, match="named as a latitude"):
        vicini.Regressor(3, within_km=3).fit(rows.drop(columns="lon"), y)
    with pytest.raises(ValueError, match="a latitude, from -90 to 90"):
        vicini.Regressor(3, within_km=3).fit(rows, y).predict(rows.assign(lat=100.0))


def command(*arguments):
    line = [sys.executable, "-m", "vicini", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=True)


def test_the_command_lists_the_same_neighbours_with_the_users_ids(tmp_path):
    (rows, y), (queries, _) = sales(300, 0), sales(30, 1)
    table, asked, saved = (tmp_path / name for name in ("rows.csv", "asked.csv", "model.vicini"))
    rows.assign(price=y).to_csv(table, index=False)
    queries.to_csv(asked, index=False)
    flags = (
        "--target price -k 3 --ignore town --same town --within area=60,sold=300d --within-km 70"
    )
    report = command("fit", table, *flags.split(), "-o", saved).stdout
    assert "the same town, area within 60, sold within 300 days, within 70 km" in report
    assert json.loads(command("info", saved, "--json").stdout)["filters"]["within_km"] == 70

    within = {"area": 60, "sold": "300d"}
    model = vicini.Regressor(3, ignore="town", same="town", within=within, within_km=70).fit(
        rows, y
    )
    for X, paths in ((queries, [asked]), (None, [])):
        listed = pd.read_csv(io.StringIO(command("neighbours", saved, *paths, "-n", 2).stdout))
        pd.testing.assert_frame_equal(listed, model.neighbours(X, 2).to_frame(), check_dtype=False)
        assert listed.sale_id.tolist() == rows.sale_id[listed.row].tolist()
        own = rows if X is None else X
        assert listed.query_sale_id.tolist() == own.sale_id[listed["query"]].tolist()

    predicted = command("predict", saved, asked)
    assert "no training row passes" in predicted.stderr
    found = pd.read_csv(io.StringIO(predicted.stdout)).prediction
    np.testing.assert_allclose(found, model.predict(queries))


def test_neighbours_carry_the_labels_of_a_pandas_index():
    rows = pd.DataFrame({"x": [0.5, 1.25, 5.5]}, index=["p", "q", "r"])
    model = vicini.Regressor(1).fit(rows, [1.5, 2.5, 3.5])
    found = model.neighbours(pd.DataFrame({"x": [4.0]}, index=[17]), 2)
    assert (found["query_index"].tolist(), found["index"].tolist()) == ([17, 17], ["r", "q"])
    assert model.neighbours(n_neighbors=1)["query_index"].tolist() == ["p", "q", "r"]


def test_explanations_of_many_tied_rows_come_whole_and_in_order(tmp_path):
    """They are made a few at a time, and the text is written in parts."""
    rows = pd.DataFrame({"kind": ["a", "b", "c"] * 1200, "y": np.arange(3600) % 3 + 0.5})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    rows[:100].to_csv(tmp_path / "asked.csv", index=False)
    line = tmp_path / "rows.csv", tmp_path / "asked.csv", "--target", "y", "-k", 5, "--json"
    printed = command("explain", *line).stdout
    assert len(printed) > 17 << 20
    found = json.loads(printed)
    assert [own["prediction"] for own in found] == pytest.approx(rows.y[:100].tolist())
    assert {len(own["neighbours"]) for own in found} == {1200}
    explained = vicini.Regressor(5).fit(rows[["kind"]], rows.y).explain(rows[:7])
    assert [own.neighbours for own in explained] == [own["neighbours"] for own in found[:7]]
    assert [own.label for own in explained] == list(range(7))


def test_a_lone_comparable_gets_a_note_and_an_interval_that_allows_for_it():
    table = pd.read_csv(EXAMPLES / "sales.csv", index_col="id")
    X, y = table.drop(columns="price"), table.price
    model = vicini.Regressor(comparables=5, same=["type"], within_km=0.5, before="sold")
    model.fit(X[:400], y[:400])
    X, y = X[400:], y[400:].to_numpy()
    counts = (model.kneighbors(X, 2)[1] >= 0).sum(axis=1)
    with pytest.warns(vicini.DataNote, match=f"only one .* for {np.sum(counts == 1)} of 200"):
        low, high = model.predict_interval(X).T
    is_covered = (low <= y) & (y <= high)
    assert is_covered[counts == 1].mean() > 0.8
    assert is_covered[counts == 2].mean() > 0.8
    assert (high - low)[counts == 1].mean() > 1.3 * (high - low)[counts == 2].mean()
    for count, words in enumerate(["Note: no training row passes", "Note: only one training row"]):
        shown = model.explain(X[counts == count][:1])
        assert words in repr(shown)
        assert words in shown._repr_html_()
    assert "Note:" not in repr(model.explain(X[counts == 2][:1]))


@pytest.mark.parametrize("kind", [vicini.Regressor, vicini.Classifier])
def test_a_score_leaves_out_the_rows_with_no_neighbour(kind):
    (rows, y), (queries, right) = sales(200, 0), sales(100, 1)
    if kind is vicini.Classifier:
        y, right = (y > 1).astype(int), (right > 1).astype(int)
    model = kind(3, features=FEATURES, same=["town"]).fit(rows, y)
    kept, weights = passing(rows, queries, same=["town"]).any(axis=1), np.arange(100.0)
    with pytest.warns(vicini.DataNote, match=f"leaves out {np.sum(~kept)} of 100"):
        score = model.score(queries, right, weights)
    assert score == model.score(queries[kept], right[kept], weights[kept])
    assert np.isnan(model.score(queries[~kept], right[~kept]))


@pytest.mark.parametrize("features", [["x"], ["x", "size"]])
def test_ordered_categories_are_filtered_by_rank(features):
    levels = ["small", "medium", "large", "huge"]
    rows = pd.DataFrame({"x": [0.0, 1, 2, 3], "size": levels})
    queries = pd.DataFrame({"x": 0.0, "size": ["large", "unheard of"]})
    for filters, right in (({"within": {"size": 1}}, {1, 2, 3}), ({"before": "size"}, {0, 1})):
        model = vicini.Regressor(1, features=features, order={"size": levels}, **filters)
        model = pickle.loads(pickle.dumps(model.fit(rows, rows.x.rename("y"))))
        assert [set(ids) - {-1} for ids in model.kneighbors(queries, 4)[1]] == [right, set()]
        with pytest.raises(ValueError, match="one of its levels"):
            model.add(queries, [1, 2])
    with pytest.raises(ValueError, match='not the target "b"'):
        vicini.Regressor(1, order={"b": [1, 2]}).fit(rows, {"a": [1, 2, 3, 4], "b": [1, 2, 1, 2]})


def test_a_tolerance_allows_for_rounding_and_its_column_is_not_unused():
    rows = pd.DataFrame({"a": [0.1, 0.4, 0.7, 0.7001], "b": [1.0, 2, 3, 5]})
    model = vicini.Regressor(1, within={"a": 0.3}, column_weights={"a": 0}).fit(rows, [1, 2, 3, 4])
    assert set(model.kneighbors(rows[1:2], 4)[1][0]) == {0, 1, 2, -1}
    assert (model.features_, model.unused_features_) == (["b"], [])


@pytest.mark.parametrize("unit", ["ns", "s"])
def test_neighbours_keep_an_index_of_dates(unit):
    days = pd.date_range("2020-01-01", periods=3, unit=unit)
    rows = pd.DataFrame({"a": [0.0, 1, 3]}, index=days)
    model = vicini.Regressor(1).fit(rows, [1, 2, 3])
    found = model.neighbours(n_neighbors=1).to_frame()
    assert (list(found.query_index), list(found["index"])) == (list(days), list(days[[1, 0, 1]]))
    model.add([[3.5]], [4])
    assert list(model.neighbours([[3.4]], 2)["index"]) == [3, days[2]]
