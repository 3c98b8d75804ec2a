"""`vicini.Imputer` against scikit-learn's `KNNImputer` on standardised columns."""

from __future__ import annotations

import statistics
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import vicini
from sklearn.impute import KNNImputer
from timing import Report, once

MISSING = 0.15
# The peer's time grows with the square of the rows.
MOST_ROWS = 2000


def peer(table: Any) -> Any:
    mean, deviation = np.nanmean(table, axis=0), np.nanstd(table, axis=0)
    deviation[deviation == 0] = 1
    return KNNImputer().fit_transform((table - mean) / deviation) * deviation + mean


def numeric_tables(data: Path, only: list[str]) -> Iterator[tuple[str, Any]]:
    """The suite's tables that hold only numbers, but for any classes, without constant columns."""
    about = pd.read_json(data / "suite/index.json")
    for name in sorted(only or about):
        table = pd.read_csv(data / f"suite/{name}.csv.gz").drop(columns=about[name]["target"])
        if table.shape[1] == table.select_dtypes("number").shape[1]:
            yield name, table.loc[:, table.nunique() > 1].dropna().to_numpy(float)


def accuracy(data: Path, seed: int, only: list[str]) -> None:
    headings = ["Table", "Size", "KNNImputer", "vicini", "Ratio", "Spread of copies"]
    report = Report(f"RMSE in standard deviations, with {MISSING:.0%} of cells hidden", headings)
    ratios = []
    for name, table in numeric_tables(data, only):
        random = np.random.default_rng(seed)
        table = random.permutation(table)[:MOST_ROWS]
        table = table[:, table.std(axis=0) > 0]
        is_hidden = random.random(table.shape) < MISSING
        given = np.where(is_hidden, np.nan, table)
        ours, copies = (vicini.Imputer(way).fit_transform(given) for way in ("estimate", "copy"))
        errors = [
            np.sqrt(np.mean(((found - table) / table.std(axis=0))[is_hidden] ** 2))
            for found in (peer(given), ours)
        ]
        ratios.append(errors[1] / errors[0])
        spread = [np.nanstd(np.where(is_hidden, own, np.nan), axis=0) for own in (copies, table)]
        figures = *errors, ratios[-1], np.median(spread[0] / np.maximum(spread[1], 1e-300))
        report.row(name, "{:,} x {}".format(*table.shape), *(f"{own:.3f}" for own in figures))
    print(
        f"\nRatio: geometric mean {statistics.geometric_mean(ratios):.3f}, "
        f"mean {np.mean(ratios):.3f}, greatest {max(ratios):.3f}."
    )


def speed(seed: int) -> None:
    report = Report(
        f"20 related columns, with {MISSING:.0%} missing", ["Imputer", "Rows", "Seconds"]
    )
    random = np.random.default_rng(seed)
    table = np.tanh(random.normal(size=(100_000, 6)) @ random.normal(size=(6, 20)) / 2)
    table += 0.2 * random.normal(size=table.shape)
    table[random.random(table.shape) < MISSING] = np.nan
    jobs: list[tuple[str, Callable[[Any], Any], int]] = [
        ("KNNImputer", peer, 20_000),
        ("vicini", vicini.Imputer().fit_transform, 20_000),
        ("vicini", vicini.Imputer().fit_transform, 100_000),
        ("vicini, copies", vicini.Imputer("copy").fit_transform, 100_000),
    ]
    for name, fill, rows in jobs:
        seconds, _ = once(partial(fill, table[:rows]))
        report.row(name, f"{rows:,}", f"{seconds:.1f}")


def run(data: Path | None, seed: int, only: list[str]) -> None:
    warnings.simplefilter("ignore")
    if data:
        accuracy(data, seed, only)
    if not only:
        speed(seed)
