"""Whether the error that a model expects, and its 90% intervals, hold on the user's next rows."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import vicini
from promise_cases import CASES, Case
from timing import Report

DRAWS = 5
TABLES = {
    "california_housing": "median_house_value",
    "diamonds": "price",
    "power_plant": "PE",
    "wine_white": "quality",
}
# A smaller category's coverage is mostly chance.
FEWEST_IN_SEGMENT = 500


@dataclass(frozen=True)
class Outcome:
    promised: float
    real: float
    coverage: float
    width: float
    # The coverage in each fifth of the prediction, and in each large category.
    segments: list[float]


def fit(case: Case, **options: Any) -> vicini.Regressor:
    groups = case.train[case.group] if case.group else None
    model = vicini.Regressor(**{**case.options, **options})
    return model.fit(case.train.drop(columns="y"), case.train.y, groups=groups)


def rmse(model: vicini.Regressor, test: pd.DataFrame) -> float:
    return float(np.sqrt(np.mean((model.predict(test.drop(columns="y")) - test.y) ** 2)))


def measure(case: Case) -> Outcome:
    model, queries = fit(case), case.test.drop(columns="y")
    lower, upper = model.predict_interval(queries, 0.9).T
    is_inside = (lower <= case.test.y) & (case.test.y <= upper)
    fifths = pd.qcut(pd.Series(model.predict(queries), case.test.index).rank(method="first"), 5)
    segments = [
        group.mean()
        for by in (
            fifths,
            *(cells for _, cells in queries.select_dtypes(["object", "string"]).items()),
        )
        for _, group in is_inside.groupby(by, observed=True)
        if len(group) >= FEWEST_IN_SEGMENT
    ]
    promised = (model.expected_ or {})["rmse"]
    return Outcome(
        promised, rmse(model, case.test), is_inside.mean(), np.mean(upper - lower), segments
    )


def real_tables(data: Path, seed: int) -> Iterator[tuple[str, Case]]:
    for name, target in TABLES.items():
        table = pd.read_csv(data / f"tables/{name}.csv").rename(columns={"y": "y_", target: "y"})
        table = table.sample(frac=1, random_state=seed)
        rows = 7 * len(table) // 10
        yield name, Case(table[:rows], table[rows:], is_independent=True)


def spread(values: list[float], form: str) -> str:
    return f"{np.mean(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def run(data: Path | None, seed: int, only: list[str], draws: int = DRAWS) -> None:
    warnings.simplefilter("ignore")
    headings = ["Case", "RMSE", "Real / promised", "90% covers", "By segment", "Width"]
    report = Report(f"Promises: the mean and the range of {draws} draws", headings)

    def row(name: str, cases: list[Case]) -> None:
        outcomes = [measure(case) for case in cases]
        shares = [share for outcome in outcomes for share in outcome.segments]
        report.row(
            name,
            f"{np.mean([outcome.real for outcome in outcomes]):.4g}",
            spread([np.divide(outcome.real, outcome.promised) for outcome in outcomes], ".2f"),
            spread([outcome.coverage for outcome in outcomes], ".0%"),
            f"{min(shares):.0%} to {max(shares):.0%}" if shares and cases[0].is_independent else "",
            f"{np.mean([outcome.width for outcome in outcomes]):.4g}",
        )

    def drawn(name: str) -> list[Case]:
        return [CASES[name](np.random.default_rng([seed, draw])) for draw in range(draws)]

    for name in (name for name in CASES if not only or name in only):
        row(name, drawn(name))
    splits = [dict(real_tables(data, seed * draws + draw)) for draw in range(draws) if data]
    for name in (name for name in TABLES if splits and (not only or name in only)):
        row(name, [tables[name] for tables in splits])

    report = Report("Later rows, with no flags", ["Case", "RMSE / that with the date ignored"])
    for name, date in (("weather", "date"), ("drifting_sales", "sold")):
        if not only or name in only:
            ratios = [
                rmse(fit(case), case.test) / rmse(fit(case, ignore=[date]), case.test)
                for case in drawn(name)
            ]
            report.row(name, spread(ratios, ".2f"))
