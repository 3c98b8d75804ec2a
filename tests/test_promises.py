"""The error that a model expects, and its intervals, hold on the next rows. The cases are the
benchmark's, each on one seed."""

import json
import pickle
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import vicini
from web_fixtures import vicini as command

sys.path.append(str(Path(__file__).parents[1] / "bench"))
from promise_cases import CASES
from promises import fit, measure, rmse

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")


def drawn(name):
    return CASES[name](np.random.default_rng(0))


def width(model, rows):
    return np.diff(model.predict_interval(rows)).mean()


@pytest.mark.parametrize(
    "name", ["joined", "tripled", "joined_categories", "few_inputs", "real_categories"]
)
def test_copies_and_categories_do_not_flatter(name):
    outcome = measure(drawn(name))
    assert 0.92 < outcome.real / outcome.promised < 1.08
    assert 0.87 < outcome.coverage < 0.93


@pytest.mark.parametrize(
    "name", ["stores", "stores_in_regions", "batches", "weather", "weather_by_time", "patients"]
)
def test_new_groups_and_later_rows_get_what_was_promised(name):
    outcome = measure(drawn(name))
    assert 0.8 < outcome.real / outcome.promised < 1.25
    assert 0.84 < outcome.coverage < 0.98


@pytest.mark.parametrize("name", ["prices", "noisy_category"])
def test_intervals_hold_in_each_segment(name):
    segments = measure(drawn(name)).segments
    assert (len(segments) >= 5, min(segments) > 0.86, max(segments) < 0.94) == (True, True, True)


def test_noise_categories_get_no_weight():
    case = drawn("noise_categories")
    model = fit(case)
    assert model.importance_["x0"] > 0.9
    assert rmse(model, case.test) < 1.03


def test_only_repeats_that_chance_cannot_explain_are_copies():
    for name, are_copies in [("joined", True), ("joined_categories", True), ("few_inputs", False)]:
        assert ("repeating another" in "".join(fit(drawn(name)).notes_)) == are_copies
    case = drawn("tripled")
    assert rmse(fit(case), case.train) < 1e-12


def test_quantiles_are_lopsided_where_errors_are():
    case = drawn("prices")
    model, queries, shares = fit(case), case.test.drop(columns="y"), [0.05, 0.1, 0.5, 0.9, 0.95]
    quantiles, prediction = model.predict_quantiles(queries, shares), model.predict(queries)
    below = (case.test.y.to_numpy()[:, None] <= quantiles).mean(axis=0)
    np.testing.assert_allclose(below, shares, atol=0.02)
    assert np.all(np.diff(quantiles) >= 0)
    np.testing.assert_allclose(model.predict_interval(queries), quantiles[:, [0, -1]])
    assert np.mean(quantiles[:, -1] - prediction) > 1.15 * np.mean(prediction - quantiles[:, 0])
    with pytest.raises(ValueError, match="a quantile must be between 0 and 1"):
        model.predict_quantiles(queries, [90])


def test_a_date_serves_between_known_days_and_does_not_mislead_after_them():
    case = drawn("weather")
    train, between = case.train.drop(case.train.index[5::20]), case.train[5::20]
    model = vicini.Regressor().fit(train.drop(columns="y"), train.y)
    blind = fit(case, ignore=["date"])
    assert rmse(model, between) < 0.2 * rmse(blind, case.test)
    assert rmse(model, case.test) < 1.15 * rmse(blind, case.test)
    assert 10 * width(model, between) < width(model, case.test)

    both = pd.concat([between[:3], case.test[:3], between[3:5]])
    answers = model.predict(both)
    assert answers.tolist() == [model.predict(both[at : at + 1])[0] for at in range(8)]
    assert answers.tolist() == pytest.approx([own.prediction for own in model.explain(both)])
    assert answers.tolist() == pickle.loads(pickle.dumps(model)).predict(both).tolist()
    model.add(case.test.drop(columns="y")[:100], case.test.y[:100])
    later = pickle.loads(pickle.dumps(model)).predict(case.test[100:])
    assert later.tolist() == model.predict(case.test[100:]).tolist()


def test_a_new_place_gets_its_own_error_and_interval():
    case = drawn("stations")
    model = fit(case)
    known = case.train.assign(x0=0.123)
    assert 2 * width(model, known) < width(model, case.test)
    assert all(part in model.report() for part in ("of a new station_id", "of a known place"))


def test_a_horizon_sets_how_far_ahead_errors_are_measured():
    days = np.arange(1500)
    walk = np.random.default_rng(0).normal(size=len(days)).cumsum()
    table = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")})

    def expected(horizon):
        return vicini.Regressor(1, time="day", horizon=horizon).fit(table, walk).expected_

    for horizon, length in (("1d", 1), (timedelta(days=25), 25)):
        # The nearest row is the last known one, and a walk's variance grows by 1 a day.
        scores = expected(horizon)
        assert (scores["horizon"], scores["last_known"]["rmse"]) == (length, scores["rmse"])
        assert scores["rmse"] == pytest.approx(np.sqrt((length + 1) / 2), rel=0.25)
    model = vicini.Regressor(1, time="day").fit(table, walk)
    soon, late = (table[-1:] + timedelta(days=lead) for lead in (2, 200))
    assert 3 * width(model, soon) < width(model, late)
    for horizon, cause in ((14, "such as 14d"), ("3m", "3mo"), ("soon", "a duration")):
        with pytest.raises(ValueError, match=cause):
            expected(horizon)
    with pytest.raises(ValueError, match="needs a column of times"):
        vicini.Regressor(1, horizon="1d").fit(table, walk)


def test_time_is_told_by_the_most_complete_date(tmp_path):
    table = drawn("weather").train[:300]
    table.insert(0, "viewed", table.date.where(table.index % 5 == 0))
    table.to_csv(tmp_path / "t.csv", index=False)
    report = json.loads(command("fit", tmp_path / "t.csv", "--target=y", "-k3", "--json").stdout)
    assert report["forward"]["validation"] == "forward in time by date"


def test_a_prediction_held_at_zero_is_noted_and_keeps_a_wide_interval():
    x = 1.1 ** np.arange(60)[:, None]
    y, query = x[:, 0] - 0.5, [[-20.0]]
    model = vicini.Regressor(10, aggregate="linear").fit(x, y)
    with pytest.warns(vicini.DataNote, match="at 0.*allow_negative"):
        lower, upper = model.predict_interval(query)[0]
    assert (lower, upper > 5) == (0, True)
    assert model.set_params(allow_negative=True).fit(x, y).predict(query)[0] < -5


def test_a_table_with_categories_gives_one_model_on_any_threads():
    homes = Path(__file__).parents[1] / "examples/homes.csv"
    fits = (command("fit", homes, "--target=price", f"--threads={n}") for n in (1, 2, 3, 4, 5, 5))
    assert len({fit.stdout for fit in fits}) == 1


def random_walk(seed, rows):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"day": pd.date_range("2020-01-01", periods=rows), "a": rng.normal(size=rows)}
    )
    return table, rng.normal(size=rows).cumsum() + 3 * table.a


def test_tuning_keeps_a_date_that_helps_at_the_horizon():
    errors = {None: [], 5: []}
    for seed in range(3):
        table, y = random_walk(seed, 1014)
        for k, own in errors.items():
            model = vicini.Regressor(k, time="day", horizon="14d").fit(table[:1000], y[:1000])
            own.append(rmse(model, table.assign(y=y)[1000:]))
    assert np.mean(errors[None]) < np.mean(errors[5])


@pytest.mark.parametrize("stray", ["2022-12-01", "2099-12-31"])
def test_a_stray_date_changes_neither_the_horizon_nor_what_is_later(stray):
    table, y = random_walk(0, 1100)
    train, later = table[:1000].copy(), table[1080:]
    clean = vicini.Regressor(5).fit(train, y[:1000])
    train.loc[500, "day"] = pd.Timestamp(stray)
    assert (
        vicini.Regressor(5, time="day", horizon="14d").fit(train, y[:1000]).expected_["horizon"]
        == 14
    )
    assert width(vicini.Regressor(5).fit(train, y[:1000]), later) > 0.7 * width(clean, later)


def test_a_time_or_group_that_tells_no_rows_apart_is_noted():
    table, y = random_walk(0, 50)
    model = vicini.Regressor(3, time="day").fit(table.assign(day=table.day[0]), y)
    assert "forward" not in model.report()
    assert "fewer than two different" in "".join(model.notes_)
    assert "fewer than two different" in "".join(
        vicini.Regressor(3).fit(table, y, groups=[1] * 50).notes_
    )


def test_an_edited_model_answers_as_it_does_once_saved():
    table, y = random_walk(0, 1000)
    table, y = table.assign(day=np.arange(1000) % 7), (3 * table.a + y / 10).clip(upper=3)
    y[0] = 999
    model = vicini.Regressor(5).fit(table, y)
    model.remove(np.arange(20))
    model.add(table[:30] + 0.01, y[30:60])
    copy = pickle.loads(pickle.dumps(model))
    for queries in (table[:50] + 0.1, table[:50].assign(a=np.nan)):
        np.testing.assert_allclose(model.predict(queries), copy.predict(queries))
    assert model.predict_interval(table[table.a > 1.5] + 0.1).max() == 3
