"""Column weights, kept columns and ordered categories."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import vicini
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.neighbors import KNeighborsRegressor
from test_command import predictions, run

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")

# In neither the order of the alphabet nor that of their counts. NA is a level like any other.
LEVELS = ["NA", "poor", "fair", "good, or near", "fine"]
ORDER = {"condition": LEVELS}

rng = np.random.default_rng(0)
RANKS = rng.choice(5, 220, p=[0.2, 0.3, 0.0, 0.1, 0.4])
NUMBERS = pd.DataFrame(
    {"area": rng.normal(90, 20, 220), "age": rng.normal(40, 9, 220), "noise": rng.random(220)}
)
WORDS = NUMBERS.assign(condition=np.array(LEVELS)[RANKS])
y = (NUMBERS.area - 2 * NUMBERS.age + 15 * RANKS + rng.normal(0, 1, 220)).rename("price")
# The level that no training row has still has its place.
QUERY_RANKS = np.arange(20) % 5
QUERIES = (NUMBERS[:20] * 1.01).assign(condition=np.array(LEVELS)[QUERY_RANKS])


def step(model, X, column):
    """The distance across a small change in one cell, for a change of one standard deviation."""
    moved = X[:1].assign(**{column: X[column][:1] + 1e-4 * X[column].std(ddof=0)})
    return model.nearest_distance(moved)[0] / 1e-4


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_with_k_weights_multiply_the_scaled_columns(metric):
    weights = {"area": 3, "Age": 0.5, "noise": 0}
    model = vicini.Regressor(4, metric=metric, scale="standard", column_weights=weights)
    model.fit(NUMBERS.assign(rank=RANKS), y)

    def scaled(rows):
        table = NUMBERS.assign(rank=RANKS)
        return (rows - table.mean()) / table.std(ddof=0) * [3, 0.5, 0, 1]

    plain = KNeighborsRegressor(4, metric=metric).fit(scaled(NUMBERS.assign(rank=RANKS)), y)
    queries = QUERIES[NUMBERS.columns].assign(rank=QUERY_RANKS)
    assert_allclose(model.predict(queries.drop(columns="noise")), plain.predict(scaled(queries)))
    assert (model.unused_features_, model.notes_) == (["noise"], [])


def test_tuning_leaves_given_weights_as_they_are(tmp_path):
    X = NUMBERS.assign(rank=RANKS)
    weights = {"noise": 2, "area": 0.25, "rank": 0}
    vicini.Regressor(column_weights=weights).fit(X, y).save(tmp_path / "model.vicini")
    model = vicini.load(tmp_path / "model.vicini")
    assert clone(model).column_weights == weights
    for _ in range(2):
        assert_allclose([step(model, X, name) for name in weights], [2, 0.25, 0], atol=1e-2)
        assert model.unused_features_ == ["rank"]
        assert "noise x 2, area x 0.25" in model.report()
        model.retune()


@pytest.mark.parametrize("others", [0, 45])
def test_a_kept_column_has_a_real_weight(others):
    more = np.random.default_rng(1).random((220, others))
    X = pd.concat([NUMBERS, pd.DataFrame(more).add_prefix("x")], axis=1)
    target = np.sin(X.area / 10) + X.age / 9
    free = vicini.Regressor().fit(X, target)
    kept = pickle.loads(pickle.dumps(vicini.Regressor(keep="noise").fit(X, target))).retune()
    assert step(free, X, "noise") < 0.1 * step(free, X, "area")
    assert "noise" in kept.features_
    # Two rows differ in a few features, each by at most four such steps.
    typical = np.median(kept.kneighbors(n_neighbors=100)[0][:, -1])
    assert step(kept, X, "noise") > typical / 12


def test_either_option_makes_a_column_an_input():
    X = NUMBERS.assign(id=range(220))
    assert "id" not in vicini.Regressor(3).fit(X, y).features_
    assert "id" in vicini.Regressor(3, keep=["id"]).fit(X, y).features_
    model = vicini.Regressor(3, features=["area"], column_weights={1: 2}).fit(X, y)
    assert model.features_ == ["area", "age"]


@pytest.mark.parametrize("k", [5, None])
def test_an_ordered_column_is_measured_by_rank(k):
    model = vicini.Regressor(k, order=ORDER).fit(WORDS, y)
    ranked = vicini.Regressor(k).fit(NUMBERS.assign(condition=RANKS), y)
    expected = ranked.predict(QUERIES.assign(condition=QUERY_RANKS))
    assert_allclose(model.predict(QUERIES), expected)
    assert_array_equal(model.rows()["condition"], WORDS.condition)
    assert "good, or near" in str(model.explain(QUERIES[3:4])[0])
    model = pickle.loads(pickle.dumps(model)).retune()
    assert_allclose(model.predict(QUERIES), expected)


def test_every_source_of_an_order_gives_the_same_model(tmp_path):
    expected = vicini.Regressor(5, order=ORDER).fit(WORDS, y).predict(QUERIES)
    pandas = WORDS.astype({"condition": pd.CategoricalDtype(LEVELS, ordered=True)})
    polars = pl.DataFrame(WORDS.to_dict("list"), schema_overrides={"condition": pl.Enum(LEVELS)})
    for table in (pandas, polars, pa.table(pandas)):
        assert_array_equal(vicini.Regressor(5).fit(table, y).predict(QUERIES), expected)
    assert "Order" not in vicini.Regressor(5, text="condition").fit(pandas, y).report()

    QUERIES.to_csv(queries := tmp_path / "queries.csv", index=False)
    pandas.assign(price=y).to_parquet(tmp_path / "pandas.parquet", row_group_size=7)
    polars.with_columns(price=y.to_numpy()).write_parquet(
        tmp_path / "polars.parquet", row_group_size=7
    )
    WORDS.assign(price=y).to_csv(tmp_path / "plain.csv", index=False)
    flag = ["--order", 'condition=NA,poor, fair,"good, or near",fine']
    for name, *flags in [["pandas.parquet"], ["polars.parquet"], ["plain.csv", *flag]]:
        found = predictions(tmp_path / name, queries, "--target", "price", "-k", 5, *flags)
        assert_allclose(found, expected)


def test_levels_need_not_be_words():
    bands = pd.qcut(NUMBERS.area, 4)
    expected = vicini.Regressor(3).fit(NUMBERS.assign(area=3 - bands.cat.codes), y).kneighbors()
    codes = bands.cat.codes.map({0: 7.0, 1: 2.0, 2: 9.0, 3: 4.0})
    for area, order in [(bands, None), (codes, {"area": [7, 2.0, 9, "4"]})]:
        model = vicini.Regressor(3, order=order).fit(NUMBERS.assign(area=area), y)
        assert_allclose(model.kneighbors(), expected)


def test_parts_with_orders_of_their_own_are_plain_categories():
    parts = [pa.DictionaryArray.from_arrays([0, 1], own, ordered=True) for own in ("ab", "cd")]
    model = vicini.Regressor(1).fit(pa.table({"grade": pa.chunked_array(parts)}), [1, 2, 3, 4])
    assert "plain categories" in model.notes_[0]


def test_a_level_outside_the_order():
    model = vicini.Regressor(5, order=ORDER).fit(WORDS, y)
    with pytest.warns(vicini.DataNote, match=r'"mint", in 20 of 20 queries; .* missing cells'):
        found = model.predict(QUERIES.assign(condition="mint"))
    assert_array_equal(found, model.predict(QUERIES.assign(condition=None)))
    with pytest.raises(ValueError, match=r'one of its levels .* not "mint"'):
        model.add(QUERIES.assign(condition="mint"), y[:20])
    assert len(model.add(QUERIES, y[:20])) == 20


def test_the_command_saves_all_three(tmp_path):
    WORDS.assign(price=y).query("condition in ['poor', 'fine']").to_csv(
        tmp_path / "homes.csv", index=False
    )
    flags = [
        "--column-weights",
        "area=2,age=0",
        "--keep",
        "noise",
        "--order",
        "condition=poor,fine",
    ]
    run("fit", tmp_path / "homes.csv", "--target", "price", *flags, "-o", tmp_path / "a.vicini")
    about = json.loads(
        run("fit", tmp_path / "a.vicini", "-o", tmp_path / "b.vicini", "--json").stdout
    )
    assert (about["column_weights"], about["keep"]) == ({"area": 2, "age": 0}, ["noise"])
    assert (about["order"], about["unused"]) == ({"condition": ["poor", "fine"]}, ["age"])
    for flag in ("--column-weights", "--order"):
        assert "such as" in run("fit", tmp_path / "homes.csv", flag, "area").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column_weights": {"area": -1}}, 'for "area", not -1'),
        ({"column_weights": {"area": np.nan}}, "not NaN"),
        ({"column_weights": {"area": 1, "AREA": 2}}, "given once"),
        ({"column_weights": [2, 1]}, "must be a dict"),
        ({"column_weights": {"size": 1}}, '"size"'),
        ({"column_weights": {"area": 0}, "features": ["area"]}, "of weight 0"),
        ({"column_weights": {"area": 0}, "keep": "area"}, "is to be kept"),
        ({"keep": "area", "ignore": "area"}, "which is ignored"),
        ({"keep": "price"}, '"price"'),
        ({"order": {"condition": "poor,fair"}}, "must be a dict"),
        ({"order": {"condition": ["poor", "Poor"]}}, "different levels"),
        ({"order": {"condition": LEVELS[:4]}}, 'not "fine"'),
        ({"order": {"price": [1, 2]}}, "not the target"),
        ({"order": ORDER, "number": "condition"}, "text or numbers"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        vicini.Regressor(3, **options).fit(WORDS, y)


def test_latitude_and_longitude_share_a_weight_on_the_globe():
    X = NUMBERS.assign(lat=NUMBERS.age, lon=NUMBERS.area)[["lat", "lon", "noise"]]

    def fit(**options):
        return vicini.Regressor(3, metric="haversine", **options).fit(X, y)

    both = fit(keep="noise", column_weights={"lat": 2, "lon": 2})
    other = fit(column_weights={"noise": 0.5})
    assert_allclose(both.kneighbors()[0], 2 * other.kneighbors()[0])
    for options, message in [({"keep": "noise"}, "equal and above 0"), ({}, "no other column")]:
        with pytest.raises(ValueError, match=message):
            fit(column_weights={"lat": 2}, **options)
