"""Keeping a model over time, and the progress of a long fit, in Python."""

import io
import pickle
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import vicini
from numpy.testing import assert_array_equal
from vicini.table import _model, _progress
from web_fixtures import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")

HOMES = pd.read_csv(EXAMPLES / "homes.csv", parse_dates=["sold"])
X, y = HOMES.drop(columns="price"), HOMES.price
FORMAT_1 = Path(__file__).parents[1] / "crates/vicini-cli/tests/format-1"


def test_retuning_keeps_the_options_and_the_row_ids(tmp_path):
    options = {"weights": "rank", "ignore": ["rooms"]}
    first = vicini.Regressor(**options).fit(X[:50], y[:50])
    first.add(X[50:150], y[50:150])
    first.remove(ids=X.id[:10])
    first.save(tmp_path / "model.vicini")
    model, fresh = vicini.load(tmp_path / "model.vicini"), vicini.Regressor(**options)
    assert model.retune().report() == fresh.fit(X[10:150], y[10:150]).report() != first.report()
    assert (model.k_, model.weights_) == (fresh.k_, "rank")
    assert_array_equal(model.row_ids_, range(10, 150))


def test_retuning_outlives_a_class_that_was_given_a_weight():
    model = vicini.Classifier(3, class_weight={"a": 2, "b": 9})
    model.fit({"x": [1.5, 2, 3, 4, 5.5]}, list("abcca")).remove(ids="a", by="y")
    assert model.retune().classes_.tolist() == ["b", "c"]
    assert model.predict({"x": [4]}) == "b"


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.vicini")), ids=lambda path: path.stem)
def test_a_model_of_the_first_release_is_retuned(path):
    model = vicini.load(path)
    fixed = {
        name: given for name, given in model.get_params().items() if hasattr(model, f"{name}_")
    }
    ids = model.row_ids_
    assert_array_equal(model.retune().row_ids_, ids)
    assert all(given in (None, getattr(model, f"{name}_")) for name, given in fixed.items())


def test_the_rows_come_back_and_are_not_added_twice():
    table = X.assign(photo=list(np.random.default_rng(0).random((300, 3), np.float32)))
    model = vicini.Regressor(3).fit(table, y)
    model.remove([0])
    frame = model.to_frame()
    assert model.rows()["photo"].shape == (299, 3)
    for name in ("id", "sold", "district", "area", "price"):
        pd.testing.assert_series_equal(frame[name], HOMES[name][1:], check_dtype=False)
    assert_array_equal(np.stack(frame.photo), np.stack(table.photo[1:]))

    with pytest.raises(ValueError, match=r'row id 1, and 298 more.*pass repeats="skip"'):
        model.add(frame.drop(columns="price"), frame.price)
    model.add(table[:5], y[:5], repeats="skip")
    model.add(table[:2], y[:2], repeats="keep")
    assert model.row_ids_[299:].tolist() == [300, 305, 306]


def test_rows_are_removed_by_the_users_own_ids():
    table = {"parcel": [2**60, 2**60 + 1, 5, 7], "x": [1.5, 2, 3, 4]}
    model = vicini.Regressor(1, id="parcel").fit(table, [1.5, 2, 3, 4])
    with pytest.raises(ValueError, match='"parcel" "6"'):
        model.remove(ids=[5, 6])
    model.remove(ids=[2**60 + 1, 7.0])
    assert model.row_ids_.tolist() == [0, 2]
    with pytest.raises(ValueError, match="column of ids"):
        vicini.Regressor(1, id="x", features=["x"]).fit(table, [1.5, 2, 3, 4])


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(Terminal):
    __module__ = "ipykernel.iostream"


STATUS, END = r"vicini: fitting \(\d+ s\)", r"vicini: fitting took \d+ s\n"


@pytest.mark.parametrize(
    ("kind", "shown"),
    [
        (Terminal, rf"(\r{STATUS})+\r +\r"),
        (Notebook, rf"(\r{STATUS})+\r{END}"),
        (io.StringIO, rf"({STATUS}\n)+{END}"),
    ],
)
def test_only_a_long_fit_shows_progress(kind, shown, monkeypatch):
    def fit(quiet, until, **options):
        class Slow:
            @staticmethod
            def fit(*arguments):
                while not until(stream.getvalue()):
                    time.sleep(0.02)
                return native.fit(*arguments)

        monkeypatch.setattr(sys, "stderr", stream := kind())
        monkeypatch.setattr(_model, "TableModel", Slow)
        for name in ("QUIET_ON_SCREEN", "QUIET_IN_LOG"):
            monkeypatch.setattr(_progress, name, quiet)
        vicini.Regressor(1, **options).fit(X, y)
        return stream.getvalue()

    native, pauses, deadline = _model.TableModel, iter(range(5)), time.monotonic() + 60
    assert re.fullmatch(shown, fit(0.001, lambda text: text or time.monotonic() > deadline))
    assert fit(0.001, lambda _: next(pauses) == 4, progress=False) == ""
    assert fit(60, lambda _: True) == ""


def test_add_returns_only_the_ids_of_rows_that_it_added():
    model = vicini.Regressor(3).fit(X[:50], y[:50])
    assert list(model.add(X[48:52], y[48:52], repeats="skip")) == [52, 53]
    assert list(model.row_ids_[-3:]) == [49, 52, 53]


def test_a_tuned_model_notes_new_levels():
    model = vicini.Regressor(keep=["district"]).fit(X[:100], y[:100])
    with pytest.warns(vicini.DataNote, match='"district" has .* not tuned on: "Moor"; .* again'):
        model.add(X[100:103].assign(district="Moor"), y[100:103])


def test_a_saved_copy_validates_alike_after_a_removal():
    table = pd.read_csv(EXAMPLES / "sales.csv", index_col="id")[:150]
    random = np.random.default_rng(0)
    table["agent"] = random.choice([f"agent {at}" for at in range(10)], len(table))
    price = table.pop("price") * table.agent.str[6:].astype(int).map(lambda at: 1 + at / 10)
    model = vicini.Regressor().fit(table, price)
    model.remove([0, 7, 8])
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(model.evaluate().rows["prediction"], copy.evaluate().rows["prediction"])
    queries = table[:3].assign(area=np.nan, latitude=np.nan)
    assert_array_equal(model.predict_interval(queries), copy.predict_interval(queries))


def test_exported_rows_keep_or_note_their_order(tmp_path):
    size = pd.Categorical(["big, very", "small", None, "small"], ["small", "big, very"], True)
    model = vicini.Regressor(1).fit(pd.DataFrame({"size": size, "a": [1, 2, 4, 9]}), [1, 2, 3, 4])
    assert model.to_frame()["size"].array.equals(size)
    model.save(tmp_path / "m.vicini")
    command = [sys.executable, "-m", "vicini", "export", tmp_path / "m.vicini"]
    notes = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert r'--order "size=small,\"big, very\""' in notes
