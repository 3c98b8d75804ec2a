"""The command that pip installs."""

import csv
import subprocess

import pandas as pd
import pytest
import vicini
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from web_fixtures import COMMAND, EXAMPLES, WORKED


def run(*arguments):
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8")


def predictions(*arguments):
    rows = csv.DictReader(run("predict", *arguments).stdout.splitlines())
    return [float(row["prediction"]) for row in rows]


def test_the_worked_example_and_the_exit_status():
    flags = ["--target", "y", "-k", 3, "--scale", "none"]
    assert predictions(EXAMPLES / "worked.csv", *flags, "--at", "2,2")[0] == 65 / 3
    assert run("predict", "absent.csv", *flags, "--at", "2,2").returncode == 1


OVERSIZED = {
    "10000 rows": ("explain", "out.txt", "a,b\n" + "1,2\n" * 10_001),
    "16,384 columns": ("predict", "out.xlsx", "a,b" + ",c" * 16_382 + "\n1,2" + ",3" * 16_382),
    "32,767 characters": ("predict", "out.xlsx", "a,b,c\n1,2," + "x" * 32_768),
}


@pytest.mark.parametrize("limit", OVERSIZED)
def test_an_answer_past_a_limit_is_refused_and_leaves_no_file(tmp_path, limit):
    command, output, queries = OVERSIZED[limit]
    (tmp_path / "queries.csv").write_text(queries)
    done = run(command, *WORKED, tmp_path / "queries.csv", "-o", tmp_path / output)
    assert (done.returncode, limit in done.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["queries.csv"]


@pytest.mark.filterwarnings("ignore::vicini.DataNote")
def test_python_and_the_command_make_and_read_the_same_model(tmp_path):
    homes, queries = (pd.read_csv(EXAMPLES / name) for name in ("homes.csv", "new_homes.csv"))
    model = vicini.Regressor().fit(homes.drop(columns="price"), homes.price)
    model.save(tmp_path / "python.vicini")
    run("fit", EXAMPLES / "homes.csv", "--target", "price", "-o", tmp_path / "command.vicini")
    expected = model.predict(queries)
    assert_array_equal(vicini.load(tmp_path / "command.vicini").predict(queries), expected)
    assert_array_equal(
        predictions(tmp_path / "python.vicini", EXAMPLES / "new_homes.csv"), expected
    )


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_power_plant_agrees_with_scikit_learn(data, tmp_path, weights):
    table = pd.read_csv(data / "tables/power_plant.csv").drop_duplicates()
    train, queries = table[:8000], table[8000:].drop(columns="PE")
    train.to_csv(tmp_path / "train.csv", index=False)
    queries.to_csv(tmp_path / "queries.csv", index=False)
    theirs = make_pipeline(StandardScaler(), KNeighborsRegressor(5, weights=weights)).fit(
        train.drop(columns="PE"), train.PE
    )
    ours = predictions(
        tmp_path / "train.csv",
        tmp_path / "queries.csv",
        "--target",
        "PE",
        "-k",
        5,
        "--weights",
        weights,
    )
    assert_allclose(ours, theirs.predict(queries), rtol=1e-12)
