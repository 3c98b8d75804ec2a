"""Whether a tuned classifier ranks a rare class nearly as well as the true probabilities do."""

from __future__ import annotations

import warnings
from collections.abc import Callable

import numpy as np
import vicini
from jobs import Array
from sklearn.metrics import log_loss, roc_auc_score
from timing import Report

DRAWS = 5
SIZES = (2000, 5000, 20_000)
TEST_ROWS = 20_000
# From five normal columns to the log odds of each class against the first.
CASES: dict[str, Callable[[Array], list[Array]]] = {
    "2%, one useful column": lambda X: [1.3 * X[:, 0] - 4.65],
    "2%, in both tails": lambda X: [1.8 * np.abs(X[:, 0]) - 6.1],
    "2%, a spot in two columns": lambda X: [-1.2 - 1.5 * ((X[:, 0] - 1) ** 2 + X[:, 1] ** 2) / 0.6],
    "3% and 1%, a column each": lambda X: [1.3 * X[:, 0] - 4.2, 1.5 * X[:, 1] - 5.5],
    "2% beside two common classes": lambda X: [2 * X[:, 0], 1.5 * X[:, 1] - 4.0],
}


def draw(name: str, rows: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """The inputs, the classes and their true probabilities."""
    X = rng.normal(size=(rows, 5))
    odds = np.exp(np.column_stack([np.zeros(rows), *CASES[name](X)]))
    truth = odds / odds.sum(axis=1, keepdims=True)
    return X, (rng.random((rows, 1)) > truth.cumsum(axis=1)[:, :-1]).sum(axis=1), truth


def measure(name: str, rows: int, rng: np.random.Generator) -> list[float]:
    """The last class's AUC: ideal, tuned and with k = 200. Then the log loss over the ideal."""
    (X, y, _), (queries, actual, truth) = draw(name, rows, rng), draw(name, TEST_ROWS, rng)
    tuned, plain = (vicini.Classifier(k).fit(X, y).predict_proba(queries) for k in (None, 200))
    is_last = actual == truth.shape[1] - 1
    aucs = [roc_auc_score(is_last, shares[:, -1]) for shares in (truth, tuned, plain)]
    return [*aucs, log_loss(actual, tuned) / log_loss(actual, truth)]


def run(seed: int, draws: int = DRAWS) -> None:
    warnings.simplefilter("ignore")
    headings = ["Case", "Rows", "Ideal AUC", "Tuned", "Worst gap", "k = 200", "Log loss / ideal"]
    report = Report(f"Rare classes: the mean of {draws} draws", headings)
    for name in CASES:
        for rows in SIZES:
            generators = (np.random.default_rng([seed, rows, at]) for at in range(draws))
            found = np.array([measure(name, rows, rng) for rng in generators])
            ideal, tuned, plain, loss = found.mean(axis=0)
            figures = ideal, tuned, np.max(found[:, 0] - found[:, 1]), plain, loss
            report.row(name, f"{rows:,}", *(f"{figure:.3f}" for figure in figures))
