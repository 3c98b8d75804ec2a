"""Queries that lack cells, against a model that was fitted without those columns."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import vicini
from promises import real_tables
from timing import Report

ROWS, QUERIES = 3000, 3000
# Of each real table, so many of the most important columns are blanked in turn.
BLANKED = 3


@dataclass(frozen=True)
class Case:
    name: str
    train: pd.DataFrame
    test: pd.DataFrame
    blanks: list[list[str]] | None
    k: int | None = None


def simulated(random: np.random.Generator) -> Iterator[Case]:
    rows = ROWS + QUERIES
    a, b, c, d, noise = random.normal(size=(5, rows))

    def case(name: str, y: Any, blanks: str, k: int | None = None, **columns: Any) -> Case:
        table = pd.DataFrame({**columns, "y": y})
        return Case(name, table[:ROWS], table[ROWS:], [own.split("+") for own in blanks.split()], k)

    total = a + b + 0.05 * c
    yield case("a sum of the others", total + 0.05 * noise, "s", a=a, b=b, s=total)
    yield case("the same, k = 10", total + 0.05 * noise, "s", 10, a=a, b=b, s=total)
    square, product = a * a + 0.1 * c, a * b + 0.1 * c
    yield case("a square of another", square + b + 0.1 * noise, "s", a=a, b=b, d=d, s=square)
    yield case("a product of two others", product + 0.1 * noise, "p", a=a, b=b, d=d, p=product)
    curved = a * a + np.cos(2 * b) + c + 0.2 * noise
    yield case("independent, curved", curved, "a b a+b a+b+c", a=a, b=b, c=c, d=d)
    yield case("the same, k = 10", curved, "a a+b", 10, a=a, b=b, c=c, d=d)
    level = np.digitize(a + 0.3 * c, [-1, 0, 1])
    kinds = np.array(list("pqrs"))[level]
    effects = np.array([0, 3, -2, 1])[level] + b + 0.3 * noise
    yield case("a category", effects, "kind kind+a", a=a, b=b, kind=kinds)
    days = random.integers(0, 1095, rows)
    season = np.sin(days * 2 * np.pi / 365)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    sales = 2 * season + days / 500 + b + 0.3 * noise
    yield case("a date", sales, "date", date=dates, b=b, heat=season + 0.3 * a)
    labels = np.where(total + d * d + 0.3 * noise > 1, "yes", "no")
    yield case("classes", labels, "s d", a=a, b=b, d=d, s=total)
    wide = random.normal(size=(rows, 4)) @ random.normal(size=(4, 12))
    wide += 0.5 * random.normal(size=wide.shape)
    columns = {f"x{at}": cells for at, cells in enumerate(wide.T)}
    y = wide[:, 0] + np.sin(wide[:, 1]) + 0.5 * wide[:, 2] + 0.3 * noise
    yield case("12 related columns", y, "x0 x0+x1 x2+x7 x0+x1+x2+x3", None, **columns)
    lacking = np.where(random.random(rows) < 0.1, np.nan, total)
    yield case("a tenth lacking by chance", total + 0.05 * noise, "s", a=a, b=b, s=lacking)


def error(model: Any, queries: pd.DataFrame, y: pd.Series) -> float:
    """The RMSE, or the root of the Brier score."""
    if isinstance(model, vicini.Classifier):
        misses = model.predict_proba(queries) - (y.to_numpy()[:, None] == model.classes_)
        return float(np.sqrt(np.mean(np.sum(misses**2, axis=1))))
    return float(np.sqrt(np.mean((model.predict(queries) - y) ** 2)))


def measure(case: Case, report: Report) -> None:
    X, y, queries = case.train.drop(columns="y"), case.train.y, case.test.drop(columns="y")
    kind = vicini.Regressor if pd.api.types.is_numeric_dtype(y) else vicini.Classifier
    model = kind(case.k).fit(X, y)
    for blanks in case.blanks or [[name] for name in model.importance_][:BLANKED]:
        blanked = queries.assign(
            **{name: queries[name].where(queries.index < 0) for name in blanks}
        )
        own = error(model, blanked, case.test.y)
        without = error(kind(case.k, ignore=blanks).fit(X, y), queries, case.test.y)
        covered = ""
        if isinstance(model, vicini.Regressor):
            covered = f"{case.test.y.between(*model.predict_interval(blanked).T).mean():.1%}"
        figures = f"{own:.4g}", f"{without:.4g}", f"{own / without:.2f}", covered
        report.row(case.name, ", ".join(blanks), *figures)


def speed(random: np.random.Generator) -> None:
    report = Report(
        "100,000 queries of 20 columns", ["Model", "Call", "Complete, s", "15% missing, s"]
    )
    table = random.normal(size=(110_000, 20)) + random.normal(size=(110_000, 1))
    X, queries = table[:10_000], table[10_000:]
    y = np.sin(X[:, 0]) + X[:, 1:6].sum(axis=1) + 0.3 * random.normal(size=len(X))
    blanked = np.where(random.random(queries.shape) < 0.15, np.nan, queries)
    for name, k in (("k = 10", 10), ("tuned", None)):
        model = vicini.Regressor(k).fit(X, y)
        for call in ("predict", "predict_interval"):
            seconds = []
            for rows in (queries, blanked):
                start = time.perf_counter()
                getattr(model, call)(rows)
                seconds.append(f"{time.perf_counter() - start:.1f}")
            report.row(name, call, *seconds)


def run(data: Path | None, seed: int) -> None:
    warnings.simplefilter("ignore")
    random = np.random.default_rng(seed)
    headings = ["Case", "Missing", "Error", "Fitted without", "Ratio", "90% covers"]
    report = Report("Missing cells in queries", headings)
    for case in simulated(random):
        measure(case, report)
    for name, split in real_tables(data, seed) if data else ():
        measure(Case(name, split.train, split.test, None), report)
    speed(random)
