"""One table, in every form and through every front, gives one model and the same answers."""

import csv
import io
import json
import pickle
import subprocess
import sys
from datetime import timedelta
from urllib.request import urlopen

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import vicini
from web_fixtures import listening
from web_fixtures import vicini as command

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")

FILES = ["csv", "german.csv", "xlsx", "parquet"]
MISSING = ["--missing", "-999.9"]


class OnlyArrow:
    """A table from a library that vicini has never heard of."""

    def __init__(self, frame):
        self.__arrow_c_stream__ = pa.table(frame).__arrow_c_stream__


FRAMES = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype(object),
    "pandas on Arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "Polars": pl.from_pandas,
    "Arrow": pa.table,
    "stream": OnlyArrow,
    "dict": lambda frame: frame.to_dict("list"),
}


def homes(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "town": rng.choice(["Ash", "Oak", "Elm"], rows),
            "area": rng.integers(160, 800, rows) / 4,
            "depth": rng.choice([-999.9, 1.5, 2.25, 8.0], rows).astype(np.float32),
            "rooms": rng.integers(1, 7, rows),
            "garden": rng.choice(["yes", "no"], rows),
            "new": rng.random(rows) < 0.3,
            "sold": pd.Timestamp("2024-01-13") + pd.to_timedelta(rng.integers(0, 400, rows), "D"),
            "listed": pd.to_timedelta(rng.integers(1, 90, rows), "h").as_unit("ms"),
            "discount": [f"{points}%" for points in rng.integers(1, 30, rows)],
        }
    )
    frame.loc[1, ["town", "area"]] = None
    return frame.assign(price=rng.integers(100, 900, rows) * 1000 + 500)


def as_typed(frame):
    """As a file without types holds it: a duration in seconds, and a float32 in its few digits."""
    depth = frame.depth.astype(str).astype(float)
    return frame.assign(listed=frame.listed.dt.total_seconds(), depth=depth)


def save(frame, path):
    if path.name.endswith("german.csv"):
        as_typed(frame).to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    elif path.suffix == ".csv":
        as_typed(frame).to_csv(path, index=False)
    elif path.suffix == ".parquet":
        frame.to_parquet(path)
    else:
        fractions = frame.discount.str.rstrip("%").astype(int) / 100
        as_typed(frame).assign(discount=fractions).to_excel(path, index=False)
        book = openpyxl.load_workbook(path)
        for cell in book.active["I"][1:]:
            cell.number_format = "0%"
        book.save(path)
    return path


def post(url, body):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    with urlopen(url, data) as reply:
        return json.load(reply)


def column(text, name="prediction"):
    return [float(row[name]) for row in csv.DictReader(io.StringIO(text))]


TRAINING, QUERIES = homes(80, 0), homes(12, 1).drop(columns="price")
X, Y = TRAINING.drop(columns="price"), TRAINING.price
JSON_ROWS = json.loads(as_typed(QUERIES).to_json(orient="records", date_format="iso"))


@pytest.fixture(scope="module")
def expected():
    """Textbook kNN in NumPy, which shares no reading with any front.

    Queries that lack cells are imputed, so for those the fronts must agree with one another.
    """

    def numbers(frame):
        return np.column_stack(
            [
                frame.area,
                frame.depth.where(frame.depth > 0).astype(float),
                frame.rooms,
                frame.garden == "yes",
                frame.new,
                (frame.sold - pd.Timestamp(0)).dt.total_seconds(),
                frame.listed.dt.total_seconds(),
                frame.discount.str.rstrip("%").astype(float),
            ]
        ).astype(float)

    rows, queries = numbers(X), numbers(QUERIES)
    median, spread = np.nanmedian(rows, axis=0), np.nanstd(rows, axis=0)
    rows, queries = (np.where(np.isnan(part), median, part) / spread for part in (rows, queries))
    towns = QUERIES.town.fillna("").to_numpy()[:, None] != X.town.fillna("").to_numpy()
    distances = np.sqrt(((queries[:, None] - rows) ** 2).sum(axis=2) + 2 * towns)
    nearest = np.argsort(distances, axis=1)[:, :4]
    weights = 1 / np.take_along_axis(distances, nearest, axis=1)
    textbook = np.average(Y.to_numpy()[nearest], 1, weights)
    imputed = vicini.Regressor(k=4, weights="distance", missing=[-999.9]).fit(X, Y).predict(QUERIES)
    lacks = np.isnan(numbers(QUERIES)).any(axis=1) | QUERIES.town.isna()
    assert not lacks.all()
    return pytest.approx(np.where(lacks, imputed, textbook), rel=1e-9)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fronts")
    for form in FILES:
        save(TRAINING, folder / f"training.{form}")
        save(QUERIES, folder / f"queries.{form}")
    return folder


@pytest.fixture(scope="module", params=[*FILES, *FRAMES])
def model(request, folder):
    """The path of a model that was fitted from one form of the table."""
    path = folder / f"{request.param}.vicini"
    if request.param in FILES:
        flags = ["--target", "price", "-k", "4", "--weights", "distance", *MISSING]
        command("fit", folder / f"training.{request.param}", *flags, "-o", path)
    else:
        regressor = vicini.Regressor(k=4, weights="distance", missing=[-999.9])
        regressor.fit(FRAMES[request.param](X), Y).save(path)
    return path


def test_the_command_answers_every_file_and_one_typed_row(model, folder, expected):
    for form in FILES:
        assert column(command("predict", model, folder / f"queries.{form}").stdout) == expected
    at = ",".join(f"{name}={cell}" for name, cell in JSON_ROWS[0].items())
    found = column(command("predict", model, "--at", at).stdout)
    assert found == pytest.approx(expected.expected[:1], rel=1e-9)


def test_python_answers_every_frame(model, expected):
    for name, form in FRAMES.items():
        assert vicini.load(model).predict(form(QUERIES)) == expected, name


def test_the_server_answers_objects_and_lists(model, expected):
    with listening("serve", model) as (_, url):
        for rows in (JSON_ROWS, [list(row.values()) for row in JSON_ROWS]):
            assert post(f"{url}/predict", {"rows": rows})["predictions"] == expected


@pytest.mark.parametrize("form", FILES)
def test_the_page_reads_a_dropped_file_under_the_flags_that_it_was_started_with(folder, form):
    table = folder / f"training.{form}"
    with listening("explore", "--no-open", *MISSING) as (_, url):
        post(f"{url}/api/data/file?name=dropped", table.read_bytes())
        fit = post(f"{url}/api/data/target", {"target": "price"})["fit"]
        question = {"serial": fit["serial"], "cells": list(JSON_ROWS[0].values()), "slide": 0}
        explanation = post(f"{url}/api/data/question", question)["explanation"]
    tuned = vicini.Regressor(missing=[-999.9]).fit(X, Y)
    assert explanation["prediction"] == tuned.predict(QUERIES[:1])[0]
    assert {row["values"]["garden"] for row in explanation["neighbours"]} <= {"yes", "no"}
    assert fit["inputs"][4]["stops"] == ["no", "yes"]


def test_a_duration_is_seconds_in_every_form(tmp_path):
    frame = pd.DataFrame({"took": pd.to_timedelta([1, 60, 3600], "s")})
    model = vicini.Regressor(k=1).fit(frame, [1.5, 2.5, 3.5])
    minute = np.timedelta64(60_000, "ms")
    for cells in (
        timedelta(minutes=1),
        minute,
        np.array([minute], "m8[ns]"),
        [pd.Timedelta(minute)],
    ):
        assert model.predict({"took": cells}) == [2.5], cells
    model.save(tmp_path / "model.vicini")
    pl.DataFrame({"took": [timedelta(minutes=1)]}).write_parquet(tmp_path / "q.parquet")
    assert column(command("predict", tmp_path / "model.vicini", tmp_path / "q.parquet").stdout) == [
        2.5
    ]


def test_thousands_are_read_as_in_training_whatever_the_query_comes_in(tmp_path):
    table, other = tmp_path / "euros.csv", tmp_path / "other.csv"
    table.write_text("price,area\n120.000 €,40\n350.000 €,100\n1.250.000 €,300\n", "utf-8")
    other.write_text("price;rate\n350.000 €;2.5\n", "utf-8")
    for query in (["--at", "price=350.000 €"], [other]):
        assert column(command("predict", table, *query, "--target", "area", "-k", "1").stdout) == [
            100
        ]


@pytest.mark.parametrize(
    "labels", [[" >50K", " <=50K"], ["CoA", "COA"], ["NA", "1"], ["yes", "Yes"]]
)
def test_labels_come_back_as_they_were_given(labels, tmp_path):
    rows, y = np.arange(6.0)[:, None], labels * 3
    vicini.Classifier(k=1).fit(rows, y).save(tmp_path / "model.vicini")
    model = vicini.load(tmp_path / "model.vicini")
    assert list(model.classes_) == sorted(labels)
    assert list(model.predict(rows)) == y


def test_yes_and_no_keep_their_words_in_explanations(folder):
    flags = ["--target", "price", "-k", "2", "--features", "garden,new", "--at", "YES,true"]
    text = command("explain", folder / "training.csv", *flags).stdout
    assert text.splitlines()[3].split() == ["query", "yes", "true"]
    assert text.splitlines()[4].split()[-2:] == ["yes", "true"]


def test_each_front_names_its_own_option(tmp_path):
    frame = pd.DataFrame({"day": ["01/02/2024", "03/04/2024"], "y": [1.5, 2.5]})
    with pytest.raises(ValueError, match=r'row 0, column "day".*pass date_order="dmy"') as error:
        vicini.Regressor(k=1).fit(frame[["day"]], frame.y)
    assert "--" not in str(error.value)
    model = vicini.Regressor(k=1, date_order="mdy").fit(frame[["day"]], frame.y)
    assert model.predict({"day": "2024-03-04"}) == [2.5]

    frame.to_csv(tmp_path / "days.csv", index=False)
    refusal = command("fit", tmp_path / "days.csv", "--target", "y", check=False).stderr
    assert 'line 2, column "day"' in refusal
    assert "pass --date-order dmy" in refusal


def test_pandas_needs_no_pyarrow(expected):
    script = """
import pickle, sys
sys.modules["pyarrow"] = None
import pandas as pd, vicini
X, y, queries = (pd.DataFrame(part) for part in pickle.load(sys.stdin.buffer))
X = X.astype({"town": "category", "garden": "string", "rooms": "Int64"})
model = vicini.Regressor(k=4, weights="distance", missing=[-999.9]).fit(X, y)
print(model.predict(queries).tolist())
"""
    parts = [as_typed(X).to_dict("list"), {"y": list(Y)}, as_typed(QUERIES).to_dict("list")]
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(parts), capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == expected
