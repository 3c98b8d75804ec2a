"""From neighbours and targets to finished answers, as plain functions.

The estimators here and those of `vicini.dask` both call these, so their answers cannot differ.
A prediction takes two steps. The engine aggregates each query's neighbours into a flat float array,
during the search or in `aggregate`. Then an `as_*` function gives that array its type and shape.

`classes` is a classifier's `classes_`: an array, or a list of them if there are several outputs.
A regressor has the empty list.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets

from .._arrays import Array, dense
from .._native import Targets, predict_given

Classes = Array | list[Array]
# From the numbers of the queries whose neighbours have no weight, to a label for each output.
OutlierLabels = Callable[[Array], Any]

NO_WEIGHT = "with any weight"


def per_output(classes: Classes) -> list[Array]:
    return classes if isinstance(classes, list) else [classes]


def check_numbers(y: Array) -> Array:
    return y if y.dtype.kind in "fiub" else y.astype(np.float64)


def encode_labels(y: Array) -> tuple[Classes, Array]:
    """The classes, and each label's class number: its position among them."""
    if y.shape[1:] == (1,):
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Please change the "
            "shape of y to (n_samples,), for example using ravel().",
            DataConversionWarning,
            stacklevel=4,
        )
        y = y.ravel()
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    if y.ndim == 1:
        return np.unique(y, return_inverse=True)
    classes, numbers = zip(*(np.unique(column, return_inverse=True) for column in y.T), strict=True)
    return list(classes), np.column_stack(numbers)


def native_targets(y: Array, classes: Classes) -> Targets:
    """`y` holds a regressor's numbers, or a classifier's class numbers."""
    return Targets(dense(y.reshape(len(y), -1)), [len(names) for names in per_output(classes)])


def aggregate(
    targets: Targets, distances: Array, rows: Array, weights: Any, probabilities: bool
) -> Array:
    """Means, winning class numbers or probabilities, from what a search method has returned."""
    counts = np.fromiter(map(len, rows), np.uintp, len(rows))
    flat_distances = _flatten(distances, np.float64)
    flat_distances[np.isnan(flat_distances)] = np.inf
    own = weights(distances) if callable(weights) else None
    if own is not None:
        if distances.dtype == object:
            own = [np.broadcast_to(weight, n) for weight, n in zip(own, counts, strict=True)]
        else:
            own = np.broadcast_to(own, distances.shape)
        # A row that the metric cannot compare with the query has no weight.
        own = np.where(flat_distances == np.inf, 0.0, _flatten(own, np.float64))
    rows, by_distance = _flatten(rows, np.uintp), weights == "distance"
    return predict_given(targets, probabilities, counts, rows, flat_distances, own, by_distance)


def _flatten(per_query: Any, dtype: Any) -> Array:
    is_ragged = isinstance(per_query, list) or per_query.dtype == object
    return np.array(np.concatenate(list(per_query)) if is_ragged else per_query, dtype).ravel()


def as_means(
    means: Array,
    y_shape: tuple[int, ...],
    y_dtype: np.dtype[Any],
    weights: Any,
    no_neighbours: str = NO_WEIGHT,
) -> Array:
    """As in scikit-learn, only unweighted means keep the type of float targets."""
    # `any` would take a fifth of a one-row call.
    if np.count_nonzero(np.isnan(means)):
        message = f"One or more samples have no neighbors {no_neighbours}; predicting NaN."
        warnings.warn(message, stacklevel=3)
    if y_dtype.kind == "f" and weights in ("uniform", None):
        means = means.astype(y_dtype, copy=False)
    return means if len(y_shape) == 1 else means.reshape(-1, y_shape[1])


def refuse_outliers(outliers: Array) -> Any:
    raise ValueError(
        "All neighbors of some sample is getting zero weights. Please modify 'weights' to "
        f"avoid this case if you are using a user-defined function. (Samples {outliers}. A "
        "row that the metric cannot compare with a sample has no weight either.)"
    )


def as_labels(
    winners: Array, classes: Classes, outlier_labels: OutlierLabels = refuse_outliers
) -> Array:
    """`winners` holds class numbers, or NaN where no neighbour has weight. It is overwritten."""
    outputs = per_output(classes)
    winners = winners.reshape(-1, len(outputs))
    (outliers,) = np.isnan(winners[:, 0]).nonzero()
    if outliers.size:
        winners[outliers] = 0
    labels = np.empty(winners.shape, outputs[0].dtype)
    for output, names in enumerate(outputs):
        labels[:, output] = names.take(winners[:, output].astype(np.intp))
    if outliers.size:
        labels[outliers] = outlier_labels(outliers)
    return labels if isinstance(classes, list) else labels.ravel()


def as_probabilities(
    flat: Array, classes: Classes, outlier_labels: OutlierLabels = refuse_outliers
) -> Any:
    """An array for each output, or the only one. `flat` has zeros where no neighbour has weight."""
    outputs = per_output(classes)
    edges = [0, *accumulate(map(len, outputs))]
    table = flat.reshape(-1, edges[-1])
    arrays = [np.ascontiguousarray(table[:, start:end]) for start, end in pairwise(edges)]
    # Sums each row. On short rows `sum` and `any` take several times as long.
    if (outliers := np.flatnonzero(np.einsum("ij->i", arrays[0]) == 0)).size:
        for array, names, label in zip(arrays, outputs, outlier_labels(outliers), strict=True):
            array[outliers] = names == label
    return arrays if isinstance(classes, list) else arrays[0]


def distance_dtype(effective_metric: Any, rows: Any, queries: Any, is_sparse: bool = False) -> Any:
    """float32 in the few cases where scikit-learn returns that. Takes the two inputs' dtypes."""
    if queries != np.float32:
        return np.float64
    narrow = ["cosine", "nan_euclidean", *(["euclidean", "l2"] if is_sparse else [])]
    is_narrow = rows == np.float32 and effective_metric in narrow
    return np.float32 if is_narrow or effective_metric == "precomputed" else np.float64


def as_distances(distances: Array, metric: Any, dtype: Any) -> Array:
    """The engine's distances as the user sees them."""
    # Only under these does the engine's infinity stand for "cannot be compared".
    if getattr(metric, "name", None) in ("nan_euclidean", "mahalanobis"):
        distances = np.where(distances == np.inf, np.nan, distances)
    return distances.astype(dtype, copy=False)
