"""Translates scikit-learn's ways of naming a metric into the engine's."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import DataConversionWarning
from sklearn.metrics import DistanceMetric
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS
from sklearn.neighbors import VALID_METRICS_SPARSE
from sklearn.neighbors._base import NeighborsBase

from .._arrays import Array

TREES = ("kd_tree", "ball_tree")
ALIASES = {
    "l2": "euclidean",
    "l1": "manhattan",
    "cityblock": "manhattan",
    "infinity": "chebyshev",
    "p": "minkowski",
    "russelrao": "russellrao",
}
MINKOWSKI_NAMES = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


class Metric(NamedTuple):
    name: str
    # Minkowski's p, or the Mahalanobis matrix row by row.
    parameters: list[float]
    # What each column's differences are multiplied by.
    scales: list[float] | None = None


def fit_metric(
    model: Any, columns: int, is_sparse: bool = False, inherited: Any = None
) -> Metric | Callable[..., float] | None:
    """Checks an estimator's metric, and sets `effective_metric_` and its parameters on it.

    Returns None for "precomputed". `inherited`, a metric and its parameters, replaces the default.
    """
    NeighborsBase._check_algorithm_metric(model)
    metric, params = _effective(model.metric, model.p, model.metric_params)
    if inherited and metric == "euclidean":
        metric, params = inherited
    model.effective_metric_, model.effective_metric_params_ = metric, params
    _check_algorithm(model.algorithm, metric, params, is_sparse)
    return None if metric == "precomputed" else _resolve(metric, params, columns)


def warn_unless_boolean(model: Any, *dtypes: Any) -> None:
    """The warning of the boolean metrics, given the dtypes of the rows and the queries."""
    if model.effective_metric_ in PAIRWISE_BOOLEAN_FUNCTIONS and set(dtypes) != {np.dtype(bool)}:
        # scikit-learn warns only under brute force, which "auto" picks above 15 columns.
        is_wide = model.n_features_in_ > 15 or model.metric == "yule"
        if model.algorithm == "brute" or (model.algorithm == "auto" and is_wide):
            message = f"Data was converted to boolean for metric {model.metric}"
            warnings.warn(message, DataConversionWarning, stacklevel=2)


def _check_algorithm(algorithm: str, metric: Any, params: dict[str, Any], is_sparse: bool) -> None:
    """Refuses, or warns about, the combinations that scikit-learn does."""
    if is_sparse:
        if algorithm in TREES:
            warnings.warn("cannot use tree with sparse input: using brute force", stacklevel=5)
        if isinstance(metric, str) and metric not in VALID_METRICS_SPARSE["brute"]:
            raise ValueError(
                f"Metric '{metric}' not valid for sparse input. Use one of "
                f"{sorted(VALID_METRICS_SPARSE['brute'])}, or a callable."
            )
    elif metric == "minkowski" and params["p"] is not None and params["p"] < 1:
        if algorithm in TREES:
            raise ValueError(
                f'algorithm="{algorithm}" does not support 0 < p < 1 for the Minkowski '
                'metric. To resolve this problem either set p >= 1 or algorithm="brute".'
            )
        warnings.warn(
            "Mind that for 0 < p < 1, Minkowski metrics are not distance metrics. "
            "Continuing the execution with `algorithm='brute'`.",
            stacklevel=5,
        )
    elif metric == "minkowski" and params["w"] is not None and algorithm == "kd_tree":
        raise ValueError(
            "algorithm='kd_tree' is not valid for metric='minkowski' with a weight parameter "
            "'w': try algorithm='ball_tree' or algorithm='brute' instead."
        )


def _effective(metric: Any, p: Any, params: dict[str, Any] | None) -> tuple[Any, dict[str, Any]]:
    """`effective_metric_` and `effective_metric_params_`, as scikit-learn reports them."""
    params = dict(params or {})
    if metric != "minkowski":
        return metric, params
    p, w = params.pop("p", p), params.pop("w", None)
    if w is None and p in MINKOWSKI_NAMES:
        return MINKOWSKI_NAMES[p], params
    return metric, {**params, "p": p, "w": w}


def _resolve(metric: Any, params: dict[str, Any], columns: int) -> Metric | Callable[..., float]:
    """Takes the effective metric. Arrays among its parameters are copied."""
    if isinstance(metric, DistanceMetric):
        metric, params = _unpack(metric)
    params = dict(params)
    if metric == "pyfunc":
        metric = _required(params, "func", metric)
    if callable(metric):
        return partial(metric, **params) if params else metric

    name = ALIASES.get(metric, metric)
    p = params.pop("p", 2)
    resolved = Metric(name, [])
    if name == "minkowski":
        resolved = _minkowski(p, params.pop("w", None), columns)
    elif name == "seuclidean":
        variances = _per_column(_required(params, "V", name), "V", columns)
        if not np.all(variances > 0):
            raise ValueError("V must hold a variance above 0 for each column.")
        resolved = Metric("euclidean", [], (1 / np.sqrt(variances)).tolist())
    elif name == "mahalanobis":
        if params.get("VI") is None and params.get("V") is not None:
            params["VI"] = np.linalg.inv(params["V"])
        params.pop("V", None)
        resolved = Metric(name, np.ravel(_required(params, "VI", name)).astype(float).tolist())
    elif name == "nan_euclidean":
        params.pop("copy", None)
        if not np.isnan(params.pop("missing_values", np.nan)):
            raise ValueError("Missing cells must be NaN; replace the other mark before fitting.")
    elif name in ("hamming", "sqeuclidean") and params.get("w") is not None:
        weights = _per_column(params.pop("w"), "w", columns)
        resolved = Metric(name, [], (weights if name == "hamming" else np.sqrt(weights)).tolist())
    if unknown := sorted(key for key, value in params.items() if value is not None):
        raise TypeError(f"The {name} metric takes no parameter {unknown[0]!r}.")
    return resolved


def _minkowski(p: float | None, w: Any, columns: int) -> Metric:
    if p is None or not p > 0:
        raise ValueError(f"p must be greater than 0 for the minkowski metric, got {p}.")
    if w is None:
        return Metric("minkowski", [float(p)])
    weights = _per_column(w, "w", columns)
    scales = np.where(weights > 0, weights ** (1 / p), 0)
    return Metric("minkowski", [float(p)], scales.tolist())


def _required(params: dict[str, Any], key: str, metric: str) -> Any:
    if params.get(key) is None:
        error = TypeError if metric == "seuclidean" else ValueError
        raise error(f"The {key!r} parameter is required for the {metric} metric, in metric_params.")
    return params.pop(key)


def _per_column(values: Any, name: str, columns: int) -> Array:
    array: Array = np.asarray(values, dtype=float)
    if array.shape != (columns,):
        raise ValueError(f"{name} must have one value for each of the {columns} columns.")
    if not np.all((array >= 0) & np.isfinite(array)):
        raise ValueError(f"{name} cannot contain negative or non-finite values.")
    return array


def _unpack(metric: Any) -> tuple[str, dict[str, Any]]:
    """The name and parameters behind a `DistanceMetric` object."""
    name = type(metric).__name__.partition("Distance")[0].lower()
    p, vector, matrix, *function = metric.__getstate__()
    if name == "pyfunc":
        return name, {"func": function[0], **function[1]}
    by_name: dict[str, dict[str, Any]] = {
        "minkowski": {"p": p, "w": vector if vector.size else None},
        "seuclidean": {"V": vector},
        "mahalanobis": {"VI": matrix},
    }
    return name, by_name.get(name, {})
