"""`vicini.Imputer` and `vicini impute`."""

import io
import pickle
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import vicini
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import KNNImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from test_command import run
from web_fixtures import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")

SURVEY = EXAMPLES / "survey.csv"
survey = pd.read_csv(SURVEY, na_values={"income": [-9]})
METHODS = pytest.mark.parametrize("method", ["estimate", "copy"])


def typed_table():
    """A column of each type, with the cells of each missing in other rows."""
    x = np.random.default_rng(0).integers(0, 30, 80).tolist()
    moment = pd.Timestamp("2024-01-01", tz="Europe/Rome")
    columns = {
        "double": ([n / 7 for n in x], pa.float64()),
        "single": ([n / 3 for n in x], pa.float32()),
        "count": ([n // 3 for n in x], pa.int16()),
        "price": ([Decimal(n * 37) / 100 for n in x], pa.decimal128(9, 2)),
        "flag": ([n > 12 for n in x], pa.bool_()),
        "day": ([date(2024, 1, 1 + n) for n in x], pa.date32()),
        "moment": ([moment + timedelta(hours=n) for n in x], pa.timestamp("us", "Europe/Rome")),
        "wait": ([timedelta(minutes=n) for n in x], pa.duration("ms")),
        "town": ([["Ash", "Elm", "Oak"][n // 10] for n in x], pa.string()),
        "size": (["SML"[n // 10] for n in x], pa.dictionary(pa.int32(), pa.string())),
        "area": ([f"{40 + n} m²" for n in x], pa.string()),
    }
    arrays = {
        name: pa.array([None if row % 13 == at else cell for row, cell in enumerate(cells)], kind)
        for at, (name, (cells, kind)) in enumerate(columns.items())
    }
    return pa.table({"id": [2**60 + row for row in range(80)], **arrays})


def assert_filled(after, before):
    """Both are Arrow tables."""
    assert after.schema.equals(before.schema)
    for name in before.column_names:
        old, new = before[name].to_pylist(), after[name].to_pylist()
        assert None not in new, name
        assert [b for a, b in zip(old, new, strict=True) if a is not None] == [
            a for a in old if a is not None
        ]
    assert all(cell.endswith(" m²") for cell in after["area"].to_pylist())
    double = after["double"].to_numpy()
    for name, scale in (("single", 7 / 3), ("count", 7 / 3), ("price", 2.59)):
        assert_allclose(np.array(after[name].to_pylist(), float), double * scale, atol=1.2)


@METHODS
@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.to_batches()[0],
        pl.from_arrow,
        lambda table: table.to_pandas().set_axis(range(160, 0, -2)),
        lambda table: table.to_pandas().convert_dtypes(),
        lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
        pa.Table.to_pydict,
        pa.Table.to_pylist,
    ],
)
def test_the_kind_of_table_its_types_and_its_known_cells_stay(convert, method):
    def arrow(table):
        if isinstance(table, pd.DataFrame):
            return pa.Table.from_pandas(table)
        return pa.Table.from_pylist(table) if isinstance(table, list) else pa.table(table)

    given = convert(typed_table())
    before = arrow(given)
    filled = vicini.Imputer(method).fit_transform(given)
    assert type(filled) is type(given)
    assert arrow(given).equals(before)
    after = arrow(filled)
    # Python's own numbers have no type that a column must keep.
    assert_filled(after, before.cast(after.schema) if isinstance(given, list | dict) else before)


@METHODS
def test_parquet_keeps_its_types(tmp_path, method):
    pq.write_table(typed_table(), tmp_path / "in.parquet", row_group_size=30)
    done = run("impute", tmp_path / "in.parquet", "--method", method, "-o", tmp_path / "o.parquet")
    assert done.returncode == 0, done.stderr
    assert_filled(pq.read_table(tmp_path / "o.parquet"), pq.read_table(tmp_path / "in.parquet"))


@METHODS
@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl", "xlsx"])
def test_the_command_and_python_agree(tmp_path, method, ending):
    path, flags = tmp_path / f"filled.{ending}", ["--missing", -9, "--method", method, "--seed", 3]
    assert run("impute", SURVEY, *flags, "--mark", "-o", path).returncode == 0
    written = run("impute", path, "--ignore", "employed")
    assert "no missing cell" in written.stderr
    expected = vicini.Imputer(method, mark=True, random_state=3).fit_transform(survey)
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(written.stdout)), expected, check_dtype=False
    )
    assert_array_equal(expected.income_filled, survey.income.isna())


def test_new_cells_are_written_as_their_column_is(tmp_path):
    rows = [
        [
            f"{n},50 €",
            f"{13 + n % 15}.02.2024",
            "Yes" if n > 20 else "No",
            f"0{1000 + n // 10}",
            "007",
        ]
        for n in range(40)
    ]
    for at in range(4):
        rows[5 + 7 * at][at] = "n/a"
    lines = ["price;sold;big;zip;x", *map(";".join, rows)]
    (tmp_path / "in.csv").write_text("\n".join(lines), encoding="utf-8")
    out = run("impute", tmp_path / "in.csv").stdout
    filled = pd.read_csv(io.StringIO(out), dtype=str).to_numpy()
    is_known = np.array(rows) != "n/a"
    assert_array_equal(filled[is_known], np.array(rows)[is_known])
    assert pd.Series(filled[:, 0]).str.fullmatch(r"\d+(,\d+)? €").all()
    assert all(set(filled[:, at]) <= set(filled[is_known[:, at], at]) for at in (1, 2, 3))


@pytest.mark.parametrize("empty", [",", ""])
def test_a_row_that_lacks_every_cell_is_filled_too(tmp_path, empty):
    rows = ["a,b", "1.5,2", empty, "4.5,5"] if empty else ["a", "1.5", empty, "4.5"]
    (tmp_path / "in.csv").write_text("\n".join(rows) + "\n")
    assert pd.read_csv(io.StringIO(run("impute", tmp_path / "in.csv").stdout)).a.tolist() == [
        1.5,
        3,
        4.5,
    ]


def test_a_cell_that_cannot_be_read_is_not_written_over(tmp_path):
    sizes = [f"{n} GB" for n in range(1, 40)] + ["1 TB", ""]
    (tmp_path / "in.csv").write_text("size,n\n" + "".join(f"{size},1\n" for size in sizes))
    done = run("impute", tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    assert done.returncode == 1
    assert "1 TB" in done.stderr
    assert not (tmp_path / "out.csv").exists()


def test_estimates_beat_knn_imputer_and_say_their_error():
    random = np.random.default_rng(1)
    table = np.tanh(random.normal(size=(700, 3)) @ random.normal(size=(3, 7)))
    table += 0.1 * random.normal(size=table.shape)
    is_hidden = random.random(table.shape) < 0.15
    given, imputer = np.where(is_hidden, np.nan, table), vicini.Imputer()
    ours, theirs = (
        np.sqrt(np.mean((own.fit_transform(given) - table)[is_hidden] ** 2))
        for own in (imputer, KNNImputer())
    )
    assert ours < 0.85 * theirs
    promised = np.sqrt(np.mean(np.square(list(imputer.expected_.values()))))
    assert ours == pytest.approx(promised, rel=0.15)


def test_copies_keep_the_spread_the_relations_and_the_rules():
    random = np.random.default_rng(2)
    a, noise = random.normal(size=(2, 2000))
    works = random.random(2000) < 0.6
    table = pd.DataFrame(
        {"a": a, "b": a + noise, "works": works, "hours": works * np.round(35 + 4 * a + noise)}
    )
    is_hidden = random.random(2000) < 0.4
    given = table.assign(b=table.b.mask(is_hidden), hours=table.hours.mask(is_hidden))
    new, true = vicini.Imputer("copy").fit_transform(given)[is_hidden], table[is_hidden]
    assert new.b.isin(given.b).all()
    assert ((new.hours > 0) == new.works).all()
    assert new.b.std() == pytest.approx(true.b.std(), rel=0.07)
    assert_allclose(
        new[new.works].drop(columns="works").corr(),
        true[true.works].drop(columns="works").corr(),
        atol=0.08,
    )
    assert not vicini.Imputer("copy", random_state=1).fit_transform(given)[is_hidden].equals(new)


@METHODS
def test_the_donors_give_the_value(method):
    imputer = vicini.Imputer(method).fit(survey)
    filled, donors = imputer.transform(survey), imputer.donors(survey)
    assert len(donors.groupby(["row", "column"])) == survey.isna().sum().sum()
    assert_allclose(donors.groupby(["row", "column"]).weight.sum(), 1)
    assert_array_equal(donors.donor_respondent_id, survey.respondent_id[donors.donor])
    own = donors[donors.column == "income"]
    assert_array_equal(own.donor_value.astype(float), survey.income[own.donor])
    sums = (own.weight * own.adjusted).groupby(own.row).sum()
    assert_allclose(sums, filled.income[sums.index], atol=0.5)


def test_new_rows_are_filled_from_the_training_rows():
    imputer = vicini.Imputer(mark=True).fit(survey)
    row = survey[:1].assign(home=np.nan, education=None, extra=5).iloc[:, ::-1]
    filled = pickle.loads(pickle.dumps(imputer)).transform(row)
    assert filled.equals(imputer.transform(row))
    assert filled.home[0] == "rented"
    assert [*filled] == [*row, *imputer.get_feature_names_out()[survey.shape[1] :]]
    assert imputer.transform(pl.from_pandas(row).lazy()).collect()["home"][0] == "rented"
    with pytest.raises(ValueError, match="age"):
        imputer.transform(row.drop(columns="age"))


def test_what_is_not_filled_is_named_or_was_asked_for():
    table = survey.assign(
        remark=[None, *(f"a remark on {chr(0x4E00 + n)} things" for n in range(599))], none=np.nan
    )
    with pytest.warns(vicini.DataNote) as notes:
        filled = vicini.Imputer(ignore="home").fit_transform(table)
    assert [str(note.message).split(" missing")[0] for note in notes] == [
        'left 1 cell of "remark"',
        'left 600 cells of "none"',
    ]
    assert filled.home.equals(table.home)
    assert filled.income.notna().all()
    filled = vicini.Imputer(columns="hours", features="age").fit_transform(table)
    assert filled.income.equals(table.income)
    assert filled.hours.notna().all()
    assert (filled.hours[filled.employed == "no"] > 0).any()


def test_it_is_a_scikit_learn_transformer():
    assert sum(own["status"] == "passed" for own in check_estimator(vicini.Imputer())) > 35
    numbers = survey[["age", "hours", "income"]]
    pipeline = make_pipeline(vicini.Imputer(mark=True), Ridge()).set_output(transform="pandas")
    assert pipeline.fit(numbers.to_numpy(), survey.household)[-1].n_features_in_ == 5
