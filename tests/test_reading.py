"""Cells as people write them, through Python and the command."""

import subprocess

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import vicini
from web_fixtures import COMMAND

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")


def run(folder, *words):
    return subprocess.run([COMMAND, *words], cwd=folder, capture_output=True, encoding="utf-8")


def cars():
    rows = range(30)
    return pd.DataFrame(
        {
            "driven": [f"{5000 + 3137 * row:,} km" for row in rows],
            "zip": [f"0{1001 + row % 3}" for row in rows],
            "took": [f"1h {row}m" for row in rows],
            "price": [f"${30 - row / 2}K" for row in rows],
        }
    )


def test_python_reads_units_and_shows_them():
    table = cars()
    model = vicini.Regressor(1).fit(table.drop(columns="price"), table.price)
    assert model.predict(table[2:4]).tolist() == [29_000, 28_500]
    assert 'column "price": "$30.0K" is read as 30000, in $' in "".join(model.notes_)
    assert "price in $" in model.report()
    shown = str(model.explain(table[:1]))
    assert all(part in shown for part in ("price ($): 30000", "driven (km)", "01001", "1:00:00"))
    with pytest.raises(ValueError, match=r'"9 miles" is not in the column.s unit, "km"'):
        model.predict(table.assign(driven="9 miles"))


def test_number_settles_the_stray_cells_of_a_target():
    table = cars()
    y = table.pop("price").mask(table.index % 5 == 0, "on request")
    with pytest.raises(ValueError, match=r'"on request".*6 such cells.*number=\["price"\]'):
        vicini.Regressor(1).fit(table, y)
    assert len(vicini.Regressor(1, number="price").fit(table, y).row_ids_) == 24


def test_cells_with_units_pass_through_as_they_were(tmp_path):
    cars().to_csv(tmp_path / "cars.csv", index=False)
    for name in ("out.parquet", "out.xlsx"):
        done = run(tmp_path, "predict", "cars.csv", "cars.csv", "--target=price", "-k1", "-o", name)
        assert done.returncode == 0, done.stderr
    expected = ("5,000 km", "01001", "1h 0m", "$30.0K", 30_000)
    assert tuple(pq.read_table(tmp_path / "out.parquet").to_pylist()[0].values()) == expected
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1] == expected


def test_a_parquet_string_of_digits_is_a_category(tmp_path):
    pq.write_table(pa.table({"zip": ["01234", "90210"]}), tmp_path / "zip.parquet")
    assert '"type":"text"' in run(tmp_path, "info", "zip.parquet", "--json").stdout


def test_a_date_past_any_calendar_cannot_be_plotted(tmp_path):
    days = pa.array([0, 10**9, 2 * 10**9, 2**63 - 1], pa.timestamp("ms"))
    pq.write_table(pa.table({"x": [1.0, 2, 4, 8], "day": days}), tmp_path / "days.parquet")
    done = run(tmp_path, "evaluate", "days.parquet", "--target=day", "-k1", "--plot=out.svg")
    assert (done.returncode, "a date that a calendar has" in done.stderr) == (1, True)
    assert not (tmp_path / "out.svg").exists()


def test_a_trace_says_yes_and_no_if_the_table_did(tmp_path):
    (tmp_path / "t.csv").write_text("x,g,y\n1,Yes,yes\n2,No,no\n3,Yes,yes\n4.5,No,no\n")
    shown = run(tmp_path, "trace", "t.csv", "--target=y", "-k1", "--at=1,yes").stdout
    assert ("g = Yes" in shown, "true" in shown) == (True, False)


@pytest.mark.parametrize("convert", [pa.table, lambda frame: pl.from_arrow(pa.table(frame))])
def test_bands_from_pandas_are_categories_in_arrow_too(convert):
    table = convert(pd.DataFrame({"band": pd.cut([1, 2, 30, 40], 2)}))
    y = np.array([1, 2, 3, 4.5])
    assert vicini.Regressor(2).fit(table, y).predict(table).tolist() == [1.5, 1.5, 3.75, 3.75]
