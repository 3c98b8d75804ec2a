"""What predicting from five comparables costs in accuracy, beside the default model."""

from __future__ import annotations

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import vicini
from timing import Report

TABLES = {
    "tables/california_housing.csv": "median_house_value",
    "suite/ames_housing.csv.gz": "Sale_Price",
}


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    headings = ["Table", "Default RMSE", "With 5 comparables", "Ratio", "Their 90% covers"]
    report = Report("Five comparables, with a random fifth of the rows held out", headings)
    for path, target in TABLES.items():
        X = pd.read_csv(data / path)
        y, held_out = X.pop(target), np.random.default_rng(0).permutation(len(X)) % 5 == 0
        queries, truth = X[held_out], y[held_out]
        usual, few = (
            vicini.Regressor(comparables=count).fit(X[~held_out], y[~held_out])
            for count in (None, 5)
        )
        errors = [np.sqrt(np.mean((own.predict(queries) - truth) ** 2)) for own in (usual, few)]
        lower, upper = few.predict_interval(queries, 0.9).T
        report.row(
            Path(path).name.partition(".")[0],
            *(f"{error:,.0f}" for error in errors),
            f"{errors[1] / errors[0]:.3f}",
            f"{truth.between(lower, upper).mean():.1%}",
        )
