"""Every metric, input type and call of the drop-in, against scikit-learn with n_jobs=-1."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sklearn.neighbors
import vicini.neighbors
from jobs import Array, latent
from scipy import sparse
from scipy.spatial.distance import cdist
from timing import Report, best_times

# Predictions differ where rows tie.
LEAST_AGREEMENT = 0.97


@dataclass
class Call:
    name: str
    rows: Any
    queries: Any
    options: dict[str, Any] = field(default_factory=dict)
    estimator: str = "NearestNeighbors"
    method: str = "kneighbors"
    # scikit-learn's trees are wrong for what is not a true metric.
    brute: bool = False

    def run(self, module: Any, **extra: Any) -> Any:
        targets = np.arange(self.rows.shape[0]) % 7.0
        model = getattr(module, self.estimator)(**{"n_jobs": -1, **self.options, **extra})
        return getattr(model.fit(self.rows, targets), self.method)(self.queries)

    def size(self) -> str:
        queries = (self.rows if self.queries is None else self.queries).shape[0]
        return f"{self.rows.shape[0]}x{self.rows.shape[1]}, {queries} queries"


def split(values: Any, queries: int) -> tuple[Any, Any]:
    return values[:-queries], values[-queries:]


def metric_calls(
    rng: np.random.Generator, columns: int, count: int, queries: int
) -> Iterator[Call]:
    values = latent(rng, count + queries, columns) + 1.5
    data = split(values, queries)
    for name in (
        "euclidean",
        "sqeuclidean",
        "manhattan",
        "chebyshev",
        "cosine",
        "correlation",
        "canberra",
    ):
        yield Call(name, *data, {"metric": name})
    yield Call("braycurtis", *data, {"metric": "braycurtis"}, brute=True)
    for p in (0.5, 1.3, 3, 20):
        yield Call(f"minkowski p={p}", data[0], data[1][: queries // 4], {"p": p})
    yield Call(
        "weighted minkowski",
        data[0],
        data[1][: queries // 4],
        {"metric_params": {"w": rng.random(columns)}},
    )
    yield Call(
        "seuclidean", *data, {"metric": "seuclidean", "metric_params": {"V": values.var(axis=0)}}
    )
    inverse = {"VI": np.linalg.inv(np.cov(values.T))}
    few = data[1][: max(10, queries * 3 // columns**2)]
    yield Call("mahalanobis", data[0], few, {"metric": "mahalanobis", "metric_params": inverse})
    incomplete = np.where(rng.random(values.shape) < 0.05, np.nan, values)
    incomplete[:, 0] = values[:, 0]
    yield Call("nan_euclidean", *split(incomplete, queries), {"metric": "nan_euclidean"})
    yield Call("hamming", *split((values * 3).astype(int), queries), {"metric": "hamming"})
    booleans = values > 1.5
    booleans[:, 0] = True
    for name in ("jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"):
        few = booleans[-queries // 4 :]
        yield Call(
            name, booleans[:count], few, {"metric": name}, brute=name in ("dice", "russellrao")
        )


def other_calls(rng: np.random.Generator) -> Iterator[Call]:
    yield Call(
        "haversine", *split(rng.uniform(-1.5, 1.5, (110_000, 2)), 10_000), {"metric": "haversine"}
    )
    small = rng.random((1100, 8))
    yield Call(
        "callable", *split(small, 100), {"metric": lambda a, b: abs(a - b).sum()}, brute=True
    )
    points = rng.random((5000, 8))
    distances = cdist(points, points[:4000])
    yield Call("precomputed", *split(distances, 1000), {"metric": "precomputed"})
    graph = vicini.neighbors.kneighbors_graph(rng.random((100_000, 3)), 20, mode="distance")
    yield Call("precomputed graph", graph, graph, {"metric": "precomputed"})

    for size, density in ((100_000, 0.0005), (1000, 0.05)):
        shape = (101_000 if size > 1000 else 21_000, size)
        rows = sparse.random_array(shape, density=density, format="csr", random_state=rng)
        for name in ("euclidean", "manhattan", "cosine"):
            yield Call(f"sparse {name}", *split(rows, 1000), {"metric": name})

    table = rng.integers(100, size=(110_000, 6))
    forms: dict[str, Callable[[Array], Any]] = {
        "int64": np.asarray,
        "float32": lambda rows: rows.astype("f4"),
        "Fortran order": lambda rows: np.asfortranarray(rows, "f8"),
        "pandas": pd.DataFrame,
    }
    for name, form in forms.items():
        rows, queries = map(form, split(table, 10_000))
        yield Call(name, rows, queries, {}, "KNeighborsRegressor", "predict")

    for columns, radius in ((3, 0.05), (32, 1.0)):
        data = split(latent(rng, 55_000, columns) if columns > 3 else rng.random((55_000, 3)), 5000)
        weighted, within = {"weights": "distance"}, {"radius": radius}
        yield Call("distance weights", *data, weighted, "KNeighborsRegressor", "predict")
        yield Call("vote", *data, weighted, "KNeighborsClassifier", "predict")
        yield Call("probabilities", *data, {}, "KNeighborsClassifier", "predict_proba")
        yield Call("radius graph", *data, within, method="radius_neighbors_graph")
        yield Call("radius lists", *data, within, method="radius_neighbors")
        yield Call("radius mean", *data, within, "RadiusNeighborsRegressor", "predict")
        yield Call("self graph", data[0][:20_000], None, method="kneighbors_graph")


def agreement(ours: Any, theirs: Any) -> float:
    """The share of values that agree. Neighbours are compared by distance, as ties may differ."""
    if isinstance(ours, tuple):
        ours, theirs = (
            np.concatenate([np.sort(each) for each in found[0]]) for found in (ours, theirs)
        )
    if sparse.issparse(ours):
        share = 1 - (ours != theirs).nnz / ours.nnz
    else:
        share = np.isclose(ours, theirs, rtol=1e-6, atol=1e-7, equal_nan=True).mean()
    if share < LEAST_AGREEMENT:
        raise SystemExit(f"Only {share:.1%} of the next call's answers agree with scikit-learn's")
    return float(share)


def run(seed: int, only: list[str]) -> None:
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(seed)
    report = Report(
        "The drop-in", ["Call", "Size", "scikit-learn ms", "vicini ms", "Ratio", "Agrees"]
    )
    sizes = ((3, 50_000, 2000), (32, 20_000, 1000), (256, 5000, 400))
    for calls in (*(metric_calls(rng, *size) for size in sizes), other_calls(rng)):
        for call in calls:
            if only and not any(word in call.name for word in only):
                continue
            algorithm = "brute" if call.brute else "auto"
            contestants = {
                "theirs": partial(call.run, sklearn.neighbors, algorithm=algorithm),
                "ours": partial(call.run, vicini.neighbors),
            }
            (theirs, expected), (ours, found) = best_times(contestants, rounds=2).values()
            if call.name == "mahalanobis":
                # scikit-learn's ball tree gets this wrong on several threads.
                expected = call.run(sklearn.neighbors, n_jobs=1)
            report.race([call.name, call.size()], theirs, ours, f"{agreement(found, expected):.1%}")

    rows = rng.random((100_000, 3))
    models = [
        module.KNeighborsRegressor().fit(rows, rows[:, 0])
        for module in (sklearn.neighbors, vicini.neighbors)
    ]
    repeated = {
        str(model.__module__): partial(one_at_a_time, model, rows[:500]) for model in models
    }
    (theirs, expected), (ours, found) = best_times(repeated).values()
    report.race(
        ["one row, predict alone", "100000x3"],
        theirs / 500,
        ours / 500,
        f"{agreement(found, expected):.1%}",
    )
    report.close()


def one_at_a_time(model: Any, queries: Array) -> Array:
    return np.array([model.predict(query) for query in queries[:, None]])
