"""The tuned table model against CatBoost on a broad suite of tables, and how its cost grows.

Both run at their defaults. A table of up to 2,500 rows holds out each fifth in turn, and a larger
one only the first. The error is the RMSE, or for classes the root of the Brier score.
"""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import pandas as pd
import vicini
from jobs import Array
from sklearn.datasets import make_friedman1
from sklearn.model_selection import KFold, RandomizedSearchCV
from sklearn.neighbors import KNeighborsRegressor
from timing import Report, best_times, milliseconds, once

MOST_ROWS_FOR_ALL_FOLDS = 2500
TABLES_FOR_LIGHTGBM = ["airfoil", "cpu_act", "space_ga", "churn", "phoneme"]
LIGHTGBM_GRID = {
    "n_estimators": [150, 300, 600],
    "learning_rate": [0.03, 0.06, 0.12],
    "num_leaves": [8, 16, 32, 64],
    "min_child_samples": [3, 10, 25],
    "colsample_bytree": [0.5, 0.75, 1.0],
    "subsample": [0.7, 1.0],
}


@dataclass(frozen=True)
class Table:
    name: str
    kind: str
    X: pd.DataFrame
    y: Array

    @property
    def has_classes(self) -> bool:
        return self.kind == "classes"

    @property
    def text(self) -> list[str]:
        return [name for name in self.X if not pd.api.types.is_numeric_dtype(self.X[name])]

    def measure(self, make: Callable[[], Any], X: pd.DataFrame) -> tuple[float, float]:
        """The pooled error, and the mean seconds for a fit."""
        folds = np.random.default_rng(0).permutation(len(X)) % 5
        losses, times = [], []
        for fold in range(5 if len(X) <= MOST_ROWS_FOR_ALL_FOLDS else 1):
            held_out = folds == fold
            seconds, model = once(partial(make().fit, X[~held_out], self.y[~held_out]))
            truth = self.y[held_out]
            if self.has_classes:
                errors = model.predict_proba(X[held_out]) - (truth[:, None] == model.classes_)
                losses.append((errors**2).sum(axis=1))
            else:
                losses.append((model.predict(X[held_out]) - truth) ** 2)
            times.append(seconds)
        return float(np.sqrt(np.concatenate(losses).mean())), float(np.mean(times))

    def ours(self) -> tuple[float, float]:
        return self.measure(vicini.Classifier if self.has_classes else vicini.Regressor, self.X)

    def catboost(self) -> tuple[float, float]:
        module = import_module("catboost")
        kind = module.CatBoostClassifier if self.has_classes else module.CatBoostRegressor
        X = self.X.assign(**{name: self.X[name].fillna("NA").astype(str) for name in self.text})
        make = partial(kind, verbose=0, allow_writing_files=False, cat_features=self.text)
        return self.measure(make, X)

    def lightgbm(self) -> tuple[float, float]:
        module = import_module("lightgbm")
        kind = module.LGBMClassifier if self.has_classes else module.LGBMRegressor
        search = partial(
            RandomizedSearchCV,
            kind(verbose=-1, subsample_freq=1, random_state=0),
            LIGHTGBM_GRID,
            n_iter=12,
            scoring="neg_log_loss" if self.has_classes else "neg_mean_squared_error",
            cv=KFold(3, shuffle=True, random_state=0),
            random_state=0,
        )
        return self.measure(search, self.X.astype(dict.fromkeys(self.text, "category")))


def tables(data: Path, only: list[str]) -> Iterator[Table]:
    for name, about in json.loads((data / "suite/index.json").read_text()).items():
        if not only or name in only:
            X = pd.read_csv(data / f"suite/{name}.csv.gz")
            y = X.pop(X.columns[-1]).to_numpy()
            if about["task"] == "classify":
                yield Table(name, "classes", X, pd.factorize(y, sort=True)[0])
            else:
                yield Table(name, "simulated" if about["simulated"] else "real", X, y)


def against_catboost(data: Path, only: list[str]) -> None:
    headings = ["Table", "Kind", "Rows x columns", "Error / CatBoost's", "Fit s", "/ CatBoost's"]
    report, found = Report("Against CatBoost", headings), []
    for table in tables(data, only):
        (error, seconds), (their_error, their_seconds) = table.ours(), table.catboost()
        found.append((table.kind, error / their_error, seconds / their_seconds))
        size = "{:,} x {}".format(*table.X.shape)
        _, to_error, to_time = found[-1]
        report.row(
            table.name, table.kind, size, f"{to_error:.3f}", f"{seconds:.2f}", f"{to_time:.2f}"
        )

    headings = ["Tables", "Mean", "Median", "Won", "Worst", "Fit time: mean", "Worst"]
    report = Report("In all", headings)
    groups = {
        "real regression": ["real"],
        "all regression": ["real", "simulated"],
        "classification": ["classes"],
        "in all": ["real", "simulated", "classes"],
    }
    for label, kinds in groups.items():
        if chosen := [ratios for kind, *ratios in found if kind in kinds]:
            errors, times = zip(*chosen, strict=True)
            report.row(
                f"{len(errors)} {label}",
                f"{geometric_mean(errors):.3f}",
                f"{median(errors):.3f}",
                str(sum(error < 1 for error in errors)),
                f"{max(errors):.3f}",
                f"{geometric_mean(times):.2f}",
                f"{max(times):.2f}",
            )


def against_lightgbm(data: Path) -> None:
    report = Report("Against tuned LightGBM", ["Table", "Error / LightGBM's", "Fit time / its"])
    for table in tables(data, TABLES_FOR_LIGHTGBM):
        (error, seconds), (their_error, their_seconds) = table.ours(), table.lightgbm()
        report.row(table.name, f"{error / their_error:.3f}", f"{seconds / their_seconds:.2f}")


def growth(seed: int) -> None:
    report = Report("Larger tables", ["Rows x columns", "Fit s", "RMSE (the noise gives 1)"])
    shapes = [(rows, 12) for rows in (130, 1300, 13_000, 130_000)]
    for rows, columns in [*shapes, *((2000, columns) for columns in (20, 200, 201, 2000))]:
        X, y = make_friedman1(rows + 2000, columns, noise=1, random_state=seed)
        seconds, model = once(partial(vicini.Regressor().fit, X[:rows], y[:rows]))
        error = np.sqrt(np.mean((model.predict(X[rows:]) - y[rows:]) ** 2))
        report.row(f"{rows:,} x {columns:,}", f"{seconds:.2f}", f"{error:.3f}")


def predicting(seed: int) -> None:
    headings = ["Columns that matter", "vicini ms", "Plain kNN / vicini", "With n_jobs=-1"]
    report = Report("10,000 queries on 50,000 x 12, against scikit-learn", headings)
    X, y = make_friedman1(60_000, 12, noise=1, random_state=seed)
    weights = np.random.default_rng(seed).normal(size=12)
    for label, target in (("5", y), ("12", y + 10 * np.sin(X @ weights))):
        models = {
            "ours": vicini.Regressor(),
            "default": KNeighborsRegressor(),
            "parallel": KNeighborsRegressor(n_jobs=-1),
        }
        fitted = {name: own.fit(X[:50_000], target[:50_000]) for name, own in models.items()}
        jobs = {name: partial(own.predict, X[50_000:]) for name, own in fitted.items()}
        ours, *theirs = (seconds for seconds, _ in best_times(jobs, rounds=2).values())
        report.row(label, milliseconds(ours), *(f"{own / ours:.1f}x" for own in theirs))


def run(data: Path, seed: int, only: list[str]) -> None:
    """`only` names parts, or tables for the first part."""
    warnings.simplefilter("ignore")
    parts = {
        "lightgbm": partial(against_lightgbm, data),
        "growth": partial(growth, seed),
        "predicting": partial(predicting, seed),
    }
    names = [name for name in only if name not in (*parts, "catboost")]
    if not only or names or "catboost" in only:
        against_catboost(data, names)
    for name, part in parts.items():
        if not only or name in only:
            part()
