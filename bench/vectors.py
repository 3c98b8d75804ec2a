"""The table model on a column of embeddings, against the drop-in on the same array.

It needs no peers, so `python bench/vectors.py` runs it too.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import vicini
from jobs import Array, latent, normal
from timing import Report, best_times, milliseconds, once
from vicini.neighbors import KNeighborsRegressor

ROWS, WIDTH, K = 50_000, 384, 10


def arrow(vectors: Array) -> Any:
    return pa.table({"v": pa.FixedSizeListArray.from_arrays(vectors.ravel(), WIDTH)})


FORMS = {
    "dict": lambda vectors: {"v": vectors},
    "pandas": lambda vectors: pd.DataFrame({"v": list(vectors)}),
    "Polars": lambda vectors: pl.DataFrame({"v": vectors}),
    "Arrow": arrow,
}


def fit_and_predict(make: Any, X: Any, y: Array, queries: Any) -> Any:
    return make().fit(X, y).predict(queries)


def time_fixed_k(report: Report, data: str, vectors: Array, y: Array, metric: str) -> None:
    X, queries = np.split(vectors, [ROWS])
    drop_in = partial(KNeighborsRegressor, K, metric=metric)
    model = partial(vicini.Regressor, K, metric=metric)
    for count in (10, 1000, len(queries)):
        jobs = {"drop-in": partial(fit_and_predict, drop_in, X, y, queries[:count])}
        for name, form in FORMS.items():
            jobs[name] = partial(fit_and_predict, model, form(X), y, form(queries[:count]))
        times = best_times(jobs, rounds=5, pause_seconds=0)
        theirs, expected = times.pop("drop-in")
        for _, predicted in times.values():
            np.testing.assert_allclose(predicted, expected, rtol=1e-12, atol=1e-12)
        ratios = (f"{ours / theirs:.2f}" for ours, _ in times.values())
        report.row(data, metric, f"{count:,}", milliseconds(theirs), *ratios)


def time_tuning(rng: np.random.Generator, vectors: Array, targets: Array) -> None:
    report = Report("Tuning, 20,000 rows", ["Inputs", "Fit ms", "RMSE", "RMSE with k = 10"])
    number, category = rng.normal(size=22_000), rng.integers(5, size=22_000)
    inputs = {"v": vectors[:22_000], "number": number, "category": np.array([*"abcde"])[category]}
    effects = np.cumsum([targets[:22_000], number, category % 2], axis=0)
    for count, y in enumerate(effects, 1):
        X, queries = (
            {name: inputs[name][rows] for name in list(inputs)[:count]}
            for rows in (slice(20_000), slice(20_000, None))
        )
        seconds, tuned = once(partial(vicini.Regressor().fit, X, y[:20_000]))
        models = tuned, vicini.Regressor(K).fit(X, y[:20_000])
        errors = (np.sqrt(np.mean((model.predict(queries) - y[20_000:]) ** 2)) for model in models)
        report.row(", ".join(X), milliseconds(seconds), *(f"{error:.3f}" for error in errors))


def run(seed: int) -> None:
    rng = np.random.default_rng(seed)
    vectors = latent(rng, ROWS + 10_000, WIDTH).astype(np.float32)
    targets = np.sin(2.0 * vectors[:, :6]).sum(axis=1) + rng.normal(scale=0.3, size=len(vectors))
    title = f"Fit and predict, {ROWS:,} x {WIDTH} float32, k = {K}: times the drop-in's time"
    report = Report(title, ["Data", "Metric", "Queries", "Drop-in ms", *FORMS])
    for metric in ("euclidean", "cosine"):
        time_fixed_k(report, "clustered", vectors, targets[:ROWS], metric)
    # Its index is the quickest to build, so the model's own copy counts for the most.
    noise = normal(rng, len(vectors), WIDTH).astype(np.float32)
    time_fixed_k(report, "normal", noise, targets[:ROWS], "euclidean")
    time_tuning(rng, vectors, targets)


if __name__ == "__main__":
    run(0)
