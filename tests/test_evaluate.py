"""`evaluate`, in Python and the command: its scores, its segments and its rows."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import vicini
from sklearn import metrics
from web_fixtures import vicini as command

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")
ADDED = ["actual", "prediction", "lower", "upper", "surprise"]


def homes(rows, seed):
    rng = np.random.default_rng(seed)
    area = rng.uniform(30, 200, rows).round(2)
    return pd.DataFrame(
        {
            "agent": rng.choice(["Ada", "Bo", "Cy"], rows),
            "area": area,
            "price": (3 * area * rng.lognormal(0, 0.05, rows)).round(2),
        }
    )


def test_errors_are_scikit_learns():
    train, test = homes(400, 0), homes(200, 1)
    model = vicini.Regressor(10).fit(train[["area"]], train.price)
    found = model.evaluate(test.drop(columns="price"), test.price, by="agent")
    assert [entry["segment"] for entry in found["segments"]] == ["Ada", "Bo", "Cy"]
    for scores, rows in [(found, test), (found["segments"][1], test[test.agent == "Bo"])]:
        y, predicted = rows.price, model.predict(rows)
        lower, upper = model.predict_interval(rows).T
        expected = {
            "rows": len(rows),
            "rmse": metrics.root_mean_squared_error(y, predicted),
            "mae": metrics.mean_absolute_error(y, predicted),
            "r2": metrics.r2_score(y, predicted),
            "bias": np.mean(predicted - y),
            "median_ape": np.median(abs(predicted / y - 1)),
            "coverage": np.mean((lower <= y) & (y <= upper)),
            "width": np.mean(upper - lower),
        }
        assert {key: scores[key] for key in expected} == pytest.approx(expected)
    assert model.evaluate(pl.DataFrame(test.to_dict("list")), by=0) == found
    assert model.evaluate(test, by=test.agent) == pickle.loads(pickle.dumps(found))


@pytest.mark.parametrize(("k", "labels"), [(7, [False, True]), (None, ["a", "b", "c"])])
def test_class_scores_are_scikit_learns(k, labels):
    rng = np.random.default_rng(2)
    classes = rng.integers(len(labels), size=400)
    X, y = rng.normal(size=(400, 2)) + classes[:, None], np.array(labels)[classes]
    model, X, y = vicini.Classifier(k).fit(X[:150], y[:150]), X[150:], y[150:]
    found, predicted, shares = model.evaluate(X, y), model.predict(X), model.predict_proba(X)
    ranked = shares[:, 1] if len(labels) == 2 else shares
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
        "auc": metrics.roc_auc_score(y, ranked, multi_class="ovr"),
        "log_loss": metrics.log_loss(y, shares),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    each = [[own[key] for own in found["classes"]] for key in ("precision", "recall", "rows")]
    precision, recall, _, rows = metrics.precision_recall_fscore_support(y, predicted)
    np.testing.assert_allclose(each, [precision, recall, rows])
    np.testing.assert_array_equal(found.rows["probability"], shares[range(250), classes[150:]])


def test_surprise_finds_a_cheap_home_that_is_mispriced():
    table = homes(600, 3)
    small = table.area.idxmin()
    table.loc[small, "price"] *= 1.6
    found = vicini.Regressor(15).fit(table[["area"]], table.price).evaluate()
    rows = found.to_frame()
    assert list(rows) == ["area", "price", *ADDED]
    assert rows.surprise.idxmax() == small != (rows.actual - rows.prediction).abs().idxmax()
    assert np.mean(rows.surprise <= 1) == found["coverage"] == pytest.approx(0.9, abs=0.02)
    assert repr(found).startswith("price: leave-one-out, 600 rows")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"y": [1.0]}, "without X"),
        ({"by": "agent"}, '"agent" in the model'),
        ({"by": [1, 2]}, "segment"),
        ({"X": homes(5, 0), "by": list("abcdefg")}, "segment"),
        ({"X": homes(5, 0)[["area"]]}, "price"),
    ],
)
def test_bad_arguments_are_named(given, words):
    table = homes(30, 4)
    with pytest.raises(ValueError, match=words):
        vicini.Regressor(3).fit(table[["area"]], table.price).evaluate(**given)


def test_the_command_gives_back_every_row_with_its_own_columns(tmp_path):
    table, path, saved = homes(60, 5), tmp_path / "homes.csv", tmp_path / "homes.vicini"
    table.loc[7, "price"] = np.nan
    table.to_csv(path, index=False)
    options = ["--target=price", "--features=area", "-k3"]
    command("fit", path, *options, "-o", saved)

    def rows(*arguments):
        command("evaluate", *arguments, "-o", tmp_path / "rows.parquet")
        return pl.read_parquet(tmp_path / "rows.parquet")

    own, tested, kept = rows(path, *options), rows(saved, path), rows(saved)
    assert own.columns == tested.columns == [*table, *ADDED]
    assert own["actual"].equals(own["price"])
    assert tested["actual"].equals(own["price"])
    assert (own[7, "prediction"], tested[7, "surprise"]) == (None, None)
    assert tested[7, "prediction"] == pytest.approx(3 * table.area[7], rel=0.2)
    assert kept.equals(own.drop("agent").drop_nulls())

    report = json.loads(command("evaluate", path, *options, "--by=agent", "--json").stdout)
    model = vicini.Regressor(3).fit(table[["area"]], table.price)
    assert report == model.evaluate(by=table.agent)
    sizes = {entry["segment"]: entry["rows"] for entry in report["segments"]}
    assert sizes == table.dropna().agent.value_counts().to_dict()
