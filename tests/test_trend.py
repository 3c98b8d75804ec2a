"""The trend of a tuned model, and the tables that need it."""

import pickle

import numpy as np
import pandas as pd
import pytest
import vicini

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def steps(seed, rows):
    """Twenty columns that each add a step. The noise alone gives an RMSE of 0.5, the mean 2.3."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 20))
    return X, (X > 0).sum(axis=1) + 0.5 * random.normal(size=rows)


def test_many_small_effects_add_up_and_the_expected_error_holds():
    model = vicini.Regressor().fit(*steps(0, 1500))
    error = rmse(model, *steps(1, 1500))
    assert error < 0.8
    assert model.expected_["rmse"] / error == pytest.approx(1.05, abs=0.12)


def test_an_adjusted_prediction_is_still_a_weighted_sum_of_real_targets():
    (X, y), (queries, _) = steps(0, 500), steps(1, 20)
    model = vicini.Regressor().fit(X, y)
    assert any("adjustment" in member for member in model.blend_)
    for explanation, prediction in zip(model.explain(queries), model.predict(queries), strict=True):
        rows = explanation.neighbours
        assert sum(row["weight"] for row in rows) == pytest.approx(1)
        assert sum(row["weight"] * y[row["row"]] for row in rows) == pytest.approx(prediction)


def test_a_trend_survives_edits_and_saving():
    (X, y), (added, targets) = steps(0, 400), steps(1, 30)
    model = vicini.Regressor().fit(X, y)
    model.add(added, targets)
    model.remove([0, 1, 2, 405])
    loaded, queries = pickle.loads(pickle.dumps(model)), np.r_[X[:10], added, steps(2, 10)[0]]
    assert "boosted trend" in loaded.report()
    assert loaded.predict(queries).tolist() == model.predict(queries).tolist()
    # A row lies at its own point, whether the trend was fitted with it or not.
    assert loaded.nearest_distance([X[5], added[0]]).tolist() == [0, 0]


@pytest.mark.parametrize("columns", [40, 41, 250])
def test_a_few_useful_columns_are_found_among_any_number(columns):
    random = np.random.default_rng(0)
    X = random.normal(size=(1200, columns))
    y = 5 * X[:, -1] + 2 * np.abs(X[:, 7]) + 0.5 * random.normal(size=len(X))
    assert rmse(vicini.Regressor().fit(X[:700], y[:700]), X[700:], y[700:]) < 0.75


def test_with_too_few_rows_for_a_trend_the_last_of_many_columns_is_still_found():
    random = np.random.default_rng(0)
    X = random.normal(size=(555, 41))
    y = 5 * X[:, -1] + 0.5 * random.normal(size=len(X))
    # Equal weights give about 3.
    assert rmse(vicini.Regressor().fit(X[:55], y[:55]), X[55:], y[55:]) < 1.5


def test_hundreds_of_useful_columns_all_count():
    random = np.random.default_rng(0)
    X = random.normal(size=(2500, 200))
    y = X.sum(axis=1) / 200**0.5 + 0.1 * random.normal(size=len(X))
    assert rmse(vicini.Regressor().fit(X[:2000], y[:2000]), X[2000:], y[2000:]) < 0.13


def test_a_wide_table_follows_its_drift_in_time():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(1350, 60))).add_prefix("x")
    y = X.x0 + X.x1 + np.linspace(0, 9, len(X)) + 0.3 * random.normal(size=len(X))
    X["day"] = pd.date_range("2020-01-01", periods=len(X))
    assert rmse(vicini.Regressor(time="day").fit(X[:1200], y[:1200]), X[1200:], y[1200:]) < 0.8


@pytest.mark.parametrize("seed", range(8))
def test_every_one_of_uneven_groups_gets_a_trend(seed):
    random = np.random.default_rng(seed)
    groups = random.choice(12, 500, p=random.dirichlet(np.ones(12)))
    X = random.normal(size=(500, 5))
    y = 2 * (X > 0).sum(axis=1) + 0.2 * random.normal(size=500)
    model = vicini.Regressor().fit(X, y, groups=groups)
    errors = np.abs(model.predict(X + 1e-6) - y)
    assert pd.Series(errors).groupby(groups).median().max() < 0.6


def test_a_rare_flag_that_matters_is_kept_and_shows_in_the_importance():
    random = np.random.default_rng(0)
    X = np.c_[random.random(2500) < 0.008, random.normal(size=(2500, 5))]
    y = np.exp(0.3 * X[:, 1] + 0.2 * X[:, 2] + 0.1 * random.normal(size=2500)) * (1 + 0.4 * X[:, 0])
    model, others = vicini.Regressor().fit(X, y), random.normal(size=(200, 5))
    plain, flagged = (model.predict(np.c_[np.full(200, flag), others]).sum() for flag in (0, 1))
    assert flagged / plain == pytest.approx(1.4, abs=0.12)
    assert np.argsort(-model.feature_importances_)[:3].tolist() == [1, 2, 0]


def test_importance_is_the_effect_on_the_error_even_with_equal_weights():
    X = np.random.default_rng(0).normal(size=(1500, 3))
    model = vicini.Regressor(10).fit(X, 2 * X[:, 0] + X[:, 1])
    assert model.feature_importances_ == pytest.approx([0.8, 0.2, 0], abs=0.04)
    assert model.feature_importances_.sum() == pytest.approx(1)


def test_a_new_class_that_sorts_first_leaves_the_others_their_adjustments():
    def labelled(seed, rows):
        X, y = steps(seed, rows)
        return X, np.array(["b", "c", "d"])[np.digitize(y, [9, 11])]

    model, test = vicini.Classifier().fit(*labelled(0, 900)), labelled(1, 400)
    assert any("adjustment" in member for member in model.blend_)
    before = model.score(*test)
    model.add(steps(2, 1)[0], ["a"])
    assert before > 0.6
    assert model.score(*test) == pytest.approx(before, abs=0.02)
