"""The tuned table model against a random forest, CatBoost and a tuned scikit-learn kNN.

Everything runs at its defaults. Every fifth row is held out, and no choice is made on those rows.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
import vicini
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from timing import Report, best_times, once

MAIN_SETS = ["california", "diamonds", "protein", "power_plant", "wine_white"]
TEXT_SETS = {"california_housing": "median_house_value", "diamonds": "price"}


@dataclass(frozen=True)
class Split:
    X: Any
    y: Any
    queries: Any
    truth: Any

    @staticmethod
    def of(X: Any, y: Any) -> Split:
        complete = ~np.asarray(pd.isna(X)).any(axis=1) & ~np.asarray(pd.isna(y))
        X, y = X[complete], np.asarray(y)[complete]
        held_out = np.arange(len(y)) % 5 == 4
        return Split(X[~held_out], y[~held_out], X[held_out], y[held_out])

    def rmse(self, model: Any) -> float:
        return float(np.sqrt(np.mean((model.predict(self.queries) - self.truth) ** 2)))

    def with_noise(self) -> Split:
        rng = np.random.default_rng(0)
        X, queries = (
            np.c_[rows, rng.normal(size=(len(rows), 20))] for rows in (self.X, self.queries)
        )
        return replace(self, X=X, queries=queries)


def array(data: Path, name: str) -> Split:
    with np.load(data / f"arrays/{name}.npz") as arrays:
        y = arrays["y"]
        return Split.of(arrays["X"].astype(float), y if y.dtype.kind == "U" else y.astype(float))


def other_sets(data: Path) -> Iterator[tuple[str, Split]]:
    yield "friedman1 (generated)", Split.of(*make_friedman1(5000, noise=1, random_state=0))
    yield "diabetes", Split.of(*load_diabetes(return_X_y=True))
    for name, target in (("published/chicago", "ridership"), ("messy/beijing_pm25_na", "pm2.5")):
        table = pd.get_dummies(pd.read_csv(data / f"{name}.csv")).astype(float)
        yield Path(name).name, Split.of(table.drop(columns=target).to_numpy(), table[target])
    air = pd.read_csv(data / "messy/air_quality_semicolon.csv", sep=";", decimal=",").iloc[:, 2:15]
    yield "air_quality", Split.of(air.iloc[:, 1:].to_numpy(), air.iloc[:, 0].replace(-200, np.nan))


def regression(title: str, sets: Iterator[tuple[str, Split]]) -> None:
    headings = [
        "Data",
        "RMSE",
        "/ forest's",
        "/ CatBoost's",
        "Fit s",
        "/ forest's",
        "90% covers",
        "Width / forest's",
        "Reported / real",
        "With noise / without",
    ]
    report, ratios = Report(title, headings), []
    for name, split in sets:
        seconds, model = once(partial(vicini.Regressor().fit, split.X, split.y))
        forest_seconds, forest = once(
            partial(RandomForestRegressor(n_jobs=-1, random_state=0).fit, split.X, split.y)
        )
        boosted = (
            import_module("catboost")
            .CatBoostRegressor(verbose=0, allow_writing_files=False)
            .fit(split.X, split.y)
        )
        noisy = split.with_noise()
        error = split.rmse(model)
        lower, upper = model.predict_interval(split.queries, 0.9).T
        # The narrowest constant width that covers 90% of these very rows.
        forest_width = 2 * np.quantile(np.abs(forest.predict(split.queries) - split.truth), 0.9)
        ratios.append(
            [
                error / split.rmse(forest),
                error / split.rmse(boosted),
                seconds / forest_seconds,
                np.mean(upper - lower) / forest_width,
            ]
        )
        to_forest, to_boosted, to_time, to_width = (f"{ratio:.3f}" for ratio in ratios[-1])
        report.row(
            name,
            f"{error:.5g}",
            to_forest,
            to_boosted,
            f"{seconds:.1f}",
            to_time,
            f"{np.mean((lower <= split.truth) & (split.truth <= upper)):.1%}",
            to_width,
            f"{(model.expected_ or {})['rmse'] / error:.2f}",
            f"{noisy.rmse(vicini.Regressor().fit(noisy.X, noisy.y)) / error:.3f}",
        )
    to_forest, to_boosted, to_time, to_width = (
        f"{geometric_mean(column):.3f}" for column in zip(*ratios, strict=True)
    )
    report.row("Geometric mean", "", to_forest, to_boosted, "", to_time, "", to_width, "", "")


def from_text(data: Path) -> None:
    report = Report("From the CSV files, with their text columns", ["Data", "RMSE"])
    for name, target in TEXT_SETS.items():
        table = pd.read_csv(data / f"tables/{name}.csv")
        split = Split.of(table.drop(columns=target), table[target])
        report.row(name, f"{split.rmse(vicini.Regressor().fit(split.X, split.y)):.5g}")


def classification(data: Path) -> None:
    report = Report("Classification", ["Data", "Tuned scikit-learn kNN", "vicini"])
    grid = {
        "scale": [StandardScaler(), "passthrough"],
        "knn__n_neighbors": [1, 3, 5, 9, 15, 25, 50],
        "knn__weights": ["uniform", "distance"],
        "knn__p": [1, 2],
    }
    for name in ("letter", "optdigits", "wine_white"):
        split = array(data, name)
        pipeline = Pipeline(
            [("scale", StandardScaler()), ("knn", KNeighborsClassifier(algorithm="brute"))]
        )
        # Three folds of a shuffled table: its rows may be sorted.
        folds = KFold(3, shuffle=True, random_state=0)
        models = GridSearchCV(pipeline, grid, cv=folds), vicini.Classifier()
        report.row(
            name,
            *(
                f"{model.fit(split.X, split.y).score(split.queries, split.truth):.2%}"
                for model in models
            ),
        )


def sweep(seed: int) -> None:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(20_000, 16))
    y = X[:, 0] + rng.normal(size=len(X))
    grid = {"n_neighbors": range(1, 51), "weights": ["uniform", "distance"]}

    def ours() -> Any:
        return vicini.Regressor(1, scale="none").fit(X, y).curve(50, ["uniform", "distance"])

    theirs, _ = once(partial(GridSearchCV(KNeighborsRegressor(n_jobs=-1), grid).fit, X, y))
    report = Report("The sweep", ["Job", "GridSearchCV ms", "vicini ms", "Ratio"])
    report.race(["50 k x 2 weightings, 20,000 x 16"], theirs, best_times({"ours": ours})["ours"][0])


def run(data: Path, seed: int, only: list[str]) -> None:
    warnings.simplefilter("ignore")
    parts = {
        "main": partial(
            regression, "Regression", ((name, array(data, name)) for name in MAIN_SETS)
        ),
        "others": partial(regression, "Other tables", other_sets(data)),
        "text": partial(from_text, data),
        "classes": partial(classification, data),
        "sweep": partial(sweep, seed),
    }
    for name, part in parts.items():
        if not only or name in only:
            part()
