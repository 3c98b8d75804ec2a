"""The linear fit and kriging, against their textbook equations."""

import numpy as np
import pytest
import vicini
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge


def problem(columns, k, weights):
    """Yields each query, its neighbours, their targets and their shares of the weight."""
    rng = np.random.default_rng(columns)
    rows = rng.normal(size=(300, columns))
    y = np.sin(rows[:, 0]) + 0.3 * rows[:, 1] + rng.normal(scale=0.3, size=300)
    queries = 0.3 * rng.normal(size=(10, columns))
    cases = []
    for query, distances in zip(queries, cdist(queries, rows), strict=True):
        order = np.argsort(distances)
        near = order[:k]
        kernel = np.ones(k) if weights == "uniform" else 1 - distances[near] / distances[order[k]]
        cases.append((rows[near] - query, y[near], kernel / kernel.sum()))
    return rows, y, queries, cases


# With more columns than neighbours, vicini solves the dual system.
@pytest.mark.parametrize(("columns", "k"), [(2, 30), (5, 21), (24, 12)])
@pytest.mark.parametrize("weights", ["uniform", "triangular"])
def test_the_linear_fit_is_a_weighted_ridge_regression(columns, k, weights):
    rows, y, queries, cases = problem(columns, k, weights)
    expected = []
    for offsets, targets, shares in cases:
        variance = (shares @ (offsets - shares @ offsets) ** 2).mean()
        expected.append(Ridge(0.001 * variance).fit(offsets, targets, shares).intercept_)
    model = vicini.Regressor(k=k, weights=weights, aggregate="linear", scale="none").fit(rows, y)
    assert model.predict(queries) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("columns", "k"), [(2, 30), (5, 21)])
@pytest.mark.parametrize("weights", ["uniform", "triangular"])
def test_kriging_solves_the_ordinary_kriging_system(columns, k, weights):
    rows, y, queries, cases = problem(columns, k, weights)
    expected = []
    for offsets, targets, shares in cases:
        points = np.vstack([offsets, np.zeros(columns)])
        distances = cdist(points, points)
        typical, square = shares @ distances[k, :k], shares @ distances[k, :k] ** 2
        # A rough surface, and a random slope whose variance is 1 over the mean squared distance.
        variogram = 2 * distances / (distances + typical) + distances**2 / (2 * square)
        system = np.ones((k + 1, k + 1))
        system[:k, :k], system[k, k] = variogram[:k, :k] - np.diag(0.01 / shares), 0
        expected.append(np.linalg.solve(system, [*variogram[k, :k], 1])[:k] @ targets)
    model = vicini.Regressor(k=k, weights=weights, aggregate="kriging", scale="none").fit(rows, y)
    assert model.predict(queries) == pytest.approx(expected, abs=1e-9)
