"""Columns of vectors in every front, and the less usual forms of a table in Python."""

import json
import pickle
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import vicini
import web_fixtures
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors
from vicini.neighbors import KNeighborsRegressor
from web_fixtures import listening, settle

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")

rng = np.random.default_rng(0)
V, Q = np.split(rng.normal(1, 1, (220, 24)).astype(np.float32), [200])
x = rng.normal(size=200)
y = V[:, 0] + x


class Stream:
    """A table that offers nothing but Arrow's PyCapsule interface."""

    def __init__(self, table):
        self.__arrow_c_stream__ = table.__arrow_c_stream__


def arrow(vectors, kind):
    """In two chunks, each a slice of a longer array."""
    lists = pa.array([vectors[0], *vectors], kind)
    return pa.table({"v": pa.chunked_array([lists[1:4], lists[4:]])})


SINGLE = {
    "matrix": lambda v: {"v": v},
    "fortran": lambda v: {"v": np.asfortranarray(v)},
    "pandas": lambda v: pd.DataFrame({"v": list(v)}),
    "strided rows": lambda v: pd.DataFrame({"v": list(np.asfortranarray(v))}),
    "pandas arrow": lambda v: arrow(v, pa.list_(pa.float32())).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "polars array": lambda v: pl.DataFrame({"v": v}),
    "polars list": lambda v: pl.DataFrame({"v": v}).cast(pl.List(pl.Float32)),
    "lazy": lambda v: pl.LazyFrame({"v": v}),
    "list": lambda v: arrow(v, pa.list_(pa.float32())),
    "large list": lambda v: arrow(v, pa.large_list(pa.float32())),
    "fixed list": lambda v: arrow(v, pa.list_(pa.float32(), 24)),
    "stream": lambda v: Stream(arrow(v, pa.list_(pa.float32()))),
    "records": lambda v: [{"v": row} for row in v],
    "rows": lambda v: [[row] for row in v],
}
DOUBLE = {
    "float64": lambda v: {"v": v.astype(float)},
    "python lists": lambda v: pd.DataFrame({"v": v.tolist()}),
    "arrow float64": lambda v: pa.table({"v": v.tolist()}),
}


@pytest.mark.parametrize("form", [*SINGLE, *DOUBLE])
def test_every_form_gives_the_drop_ins_answers_and_keeps_its_precision(form, tmp_path):
    table = (SINGLE | DOUBLE)[form]
    for metric in ("euclidean", "cosine"):
        model = vicini.Regressor(5, metric=metric, weights="distance").fit(table(V), y)
        expected = KNeighborsRegressor(5, metric=metric, weights="distance").fit(V, y).predict(Q)
        assert_allclose(model.predict(table(Q)), expected, rtol=1e-12)
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size // V.nbytes == (1 if form in SINGLE else 2)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_nulls_and_whole_numbers(frame):
    lists = [[1, 2], None, [4, 6], [None, 1], [], [9, 9]]
    with pytest.warns(vicini.DataNote, match='left out 3 rows whose "v"'):
        model = vicini.Regressor(1).fit(frame({"v": lists}), np.arange(6.0))
    assert model.predict(frame({"v": lists})).tolist() == [0, 2, 2, 2, 2, 5]
    assert model.predict(frame({"v": [None]})).tolist() == [2]


def test_a_tuned_mix_is_pickled_edited_and_explained():
    table = pd.DataFrame({"v": list(V), "x": x, "kind": ["a", "b"] * 100})
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(200) % 50, "D")
    model = vicini.Regressor().fit(table, y)
    assert set(model.importance_) == set(table)
    copy = pickle.loads(pickle.dumps(model))
    copy.remove(copy.add(table[:3], y[:3], repeats="keep"))
    assert_array_equal(copy.predict_interval(table), model.predict_interval(table))
    explanation = model.explain(table[:1])[0]
    assert explanation.query["v"] == explanation.neighbours[0]["values"]["v"] == "[24 numbers]"


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_tags_and_ragged_lists_do_not_stop_a_fit(frame):
    ragged = [list(range(row, row + 1 + row % 3)) for row in range(200)]
    tags = [[f"tag{row}"] * (row % 20) for row in range(200)]
    model = vicini.Regressor(3).fit(frame({"x": x, "ragged": ragged, "tags": tags}), y)
    assert model.features_ == ["x"]
    assert "different lengths" in model.notes_[0]
    few = [[1], [1, 2], [3]]
    model = vicini.Regressor(1).fit(frame({"few": few * 5}), [1.0, 2.0, 3.0] * 5)
    assert_allclose([model.predict(frame({"few": [cell]}))[0] for cell in few], [1, 2, 3])


def test_constant_and_empty_vectors_are_left_out():
    assert vicini.Regressor(3).fit({"x": x, "a": V * 0, "b": V * np.nan}, y).features_ == ["x"]


def test_a_wrong_length_is_named_with_its_row():
    model = vicini.Regressor(3).fit({"v": V}, y)
    for lists, row in [([V[0], V[1, 1:]], 1), ([V[0, 1:], V[1]], 0), (V[:, 1:], 0)]:
        with pytest.raises(ValueError, match=f"row {row}.*has 23 numbers.* have 24"):
            model.predict({"v": lists})
    short = [*V[:-1], V[-1, 1:]]
    for table, features in [({"v": short}, None), ({"v": short, "x": x}, ["v", "x"])]:
        with pytest.raises(ValueError, match=r"row 199.*has 23 numbers.* have 24"):
            vicini.Regressor(3, features=features).fit(table, y)


def test_masked_cells_are_missing_but_not_in_the_drop_in():
    numbers = rng.integers(50, size=(200, 3))
    for masked in (np.ma.masked_less(numbers, 9), np.ma.masked_less(numbers * 1.0, 9)):
        blanked = masked.astype(float).filled(np.nan)
        expected = vicini.Regressor(3).fit(blanked, y).predict(blanked)
        for table in (masked, list(masked), dict(zip("abc", masked.T, strict=True))):
            assert_array_equal(vicini.Regressor(3).fit(table, y).predict(table), expected)
    assert len(vicini.Regressor(3).fit(numbers, np.ma.masked_less(y, 0)).row_ids_) == sum(y >= 0)
    masked = np.ma.masked_less(V, -2)
    for lists in (masked, list(masked)):
        kept = vicini.Regressor(3).fit({"v": lists}, y).row_ids_
        assert_array_equal(kept, np.flatnonzero(~masked.mask.any(axis=1)))
    assert_allclose(
        KNeighborsRegressor().fit(masked, y).predict(Q),
        neighbors.KNeighborsRegressor().fit(masked, y).predict(Q),
    )


def test_a_list_of_dicts_is_rows():
    rows = [{"a": 1, "b": "x"}, {"b": "y", "a": 5}, {"a": 9}]
    model = vicini.Regressor(1).fit(rows, [1.0, 2.0, 3.0])
    assert model.predict([{"b": "y", "a": 4}, {"a": 8, "b": None}]).tolist() == [2, 3]


@pytest.mark.parametrize("first", [2**53, 2**63 + 1])
@pytest.mark.parametrize("frame", [pa.table, pl.DataFrame, pd.DataFrame])
def test_ids_past_2_to_the_53_stay_apart(frame, first):
    ids = np.arange(200, dtype=np.uint64) + np.uint64(first)
    table = frame({"id": ids, "x": x})
    model = vicini.Regressor(1).fit(table, y)
    shown = [one.neighbours[0]["values"]["id"] for one in model.explain(table)]
    assert list(map(int, shown)) == ids.tolist()
    by_id = vicini.Regressor(1).fit(table, y, groups=table["id"])
    assert by_id.expected_["rmse"] == model.expected_["rmse"]


@pytest.fixture
def saved(tmp_path):
    model = vicini.Regressor(3).fit({"v": V, "x": x}, y)
    model.save(tmp_path / "model.vicini")
    return tmp_path / "model.vicini", model.predict({"v": V[:1], "x": x[:1]})[0]


def test_the_command_takes_a_vector_and_never_lists_one(saved):
    path, expected = saved
    for at in (f"{V[0].tolist()},{x[0]}", f"x={x[0]},v={V[0].tolist()}"):
        row = web_fixtures.vicini("predict", path, "--at", at).stdout.splitlines()[1]
        assert float(row.split(",")[-1]) == expected
    for command in (["explain"], ["explain", "--json"], ["trace"], ["trace", "--json"]):
        text = web_fixtures.vicini(command[0], path, "--at", at, *command[1:]).stdout
        assert "[24 numbers]" in text
        assert f"{V[0, 5]:.6f}"[:-2] not in text
    columns = json.loads(web_fixtures.vicini("info", path, "--json").stdout)["columns"]
    assert columns[0]["type"] == "vector"


def test_the_server_takes_a_list_as_a_cell(saved):
    path, expected = saved
    with listening("serve", path) as (_, url):

        def post(*rows):
            body = json.dumps({"rows": rows}).encode()
            with urlopen(f"{url.rstrip('/')}/predict", body) as reply:
                return json.load(reply)["predictions"]

        assert post({"v": V[0].tolist(), "x": x[0]}, [V[0].tolist(), x[0]]) == [expected] * 2
        for cell, cause in [([1, 2], "has 2 numbers"), (["a"], "a list of numbers")]:
            with pytest.raises(HTTPError) as refusal:
                post([None, 0], [cell, 0])
            with refusal.value as reply:
                error = json.load(reply)["error"]
            assert error.startswith("row 1")
            assert cause in error


def test_the_page_names_a_vector_by_its_row(saved, visit, explore):
    path, expected = saved
    page = visit(explore(path))
    fields = page.locator("#query input")
    assert fields.first.input_value() == "row 0"
    fields.last.fill(str(x[0]))
    settle(page)
    assert float(page.inner_text("#answer")) == pytest.approx(expected, abs=1e-3)
    page.locator("#dots").press("ArrowRight")
    settle(page)
    row = fields.first.input_value().removeprefix("row ")
    nearest = page.locator("#comparables tbody tr").nth(1).locator("td").all_inner_texts()
    assert [*nearest[:2], nearest[-2]] == [row, "0.0000", "[24 numbers]"]
