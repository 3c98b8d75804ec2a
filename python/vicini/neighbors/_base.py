"""Fitting, validation and pickling, shared by all the estimators."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.metrics import DistanceMetric
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS
from sklearn.neighbors import VALID_METRICS_SPARSE, BallTree, KDTree
from sklearn.neighbors._base import NeighborsBase, _check_precomputed
from sklearn.utils.validation import validate_data

from .._arrays import FLOATS, Array, Matrix, threads
from . import _metrics
from ._rows import CallableRows, DenseRows, Part, PrecomputedRows, Rows, SparseRows

# A count of neighbours; or one radius, or one for each query.
Reach = int | Array

TREES = ("kd_tree", "ball_tree")
PLAIN_TYPES = frozenset({int, float, str, type(None)})
_VALID_PARAMETERS: set[Any] = set()


class Base(NeighborsBase):
    """Takes scikit-learn's parameter rules and tags from its base class, and nothing else."""

    # What scikit-learn's own estimators read when they are fitted on one of ours.
    _fit_method = "brute"
    _tree = None

    _rows: Rows

    def _store(self, parameters: dict[str, Any]) -> None:
        """Keeps a constructor's arguments. As in scikit-learn, both reaches always exist."""
        self.n_neighbors: Any = None
        self.radius: Any = None
        for name, value in parameters.items():
            if name != "self":
                setattr(self, name, value)

    def _check_training_rows(self, X: Any) -> Matrix:
        self._check_parameters()
        self._source_metric = None
        if isinstance(X, NeighborsBase):
            self._source_metric, X = (X.effective_metric_, X.effective_metric_params_), X._fit_X
        elif isinstance(X, KDTree | BallTree):
            (metric,) = (part for part in X.__getstate__() if isinstance(part, DistanceMetric))
            self._source_metric, X = (metric, {}), np.asarray(X.data)
        # A fit that fails must not leave the old rows beside the new targets.
        self.__dict__.pop("_rows", None)
        if _is_plain(X) and not self._is_unchecked():
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = X.shape[1]
            return X
        return self._validate_rows(X, reset=True)

    def _check_parameters(self) -> None:
        """scikit-learn's check takes as long as a small fit, so plain values that pass are kept."""
        values = [getattr(self, name, None) for name in self._parameter_constraints]
        kinds = tuple(map(type, values))
        key = (type(self), kinds, tuple(values)) if PLAIN_TYPES.issuperset(kinds) else None
        if key not in _VALID_PARAMETERS:
            self._validate_params()
            if key and len(_VALID_PARAMETERS) < 1000:
                _VALID_PARAMETERS.add(key)

    def _is_unchecked(self) -> bool:
        """The engine checks the values that it reads, and names the row and column of a bad one."""
        return callable(self.metric) or self.metric == "pyfunc"

    def _validate_rows(self, X: Any, reset: bool) -> Matrix:
        try:
            return validate_data(
                self, X, accept_sparse="csr", ensure_all_finite=self._is_unchecked(), reset=reset
            )
        except ValueError as error:
            raise naming_the_cell(error, X) from None

    def _fit_rows(self, X: Matrix) -> None:
        self._check_algorithm_metric()
        self.effective_metric_, self.effective_metric_params_ = _metrics.effective(
            self.metric, self.p, self.metric_params
        )
        # A tree or an estimator given as the rows brings its metric, if ours is the default.
        if (
            source := self.__dict__.pop("_source_metric")
        ) and self.effective_metric_ == "euclidean":
            self.effective_metric_, self.effective_metric_params_ = source
        self._check_path(X)
        if self.effective_metric_ == "precomputed":
            X = _check_distances(X)
            rows, columns = X.shape
            if rows != columns:
                raise ValueError(
                    f"Precomputed matrix must be square. Input is a {rows}x{columns} matrix."
                )
            self._metric = None
        else:
            self._metric = _metrics.resolve(
                self.effective_metric_, self.effective_metric_params_, X.shape[1]
            )
        self._rows = self._index(X)
        self.n_samples_fit_ = X.shape[0]

    def _check_path(self, X: Matrix) -> None:
        """Refuses, or warns about, the combinations that scikit-learn does."""
        metric, params = self.effective_metric_, self.effective_metric_params_
        if issparse(X):
            if self.algorithm in TREES:
                warnings.warn("cannot use tree with sparse input: using brute force", stacklevel=4)
            if isinstance(metric, str) and metric not in VALID_METRICS_SPARSE["brute"]:
                raise ValueError(
                    f"Metric '{metric}' not valid for sparse input. Use one of "
                    f"{sorted(VALID_METRICS_SPARSE['brute'])}, or a callable."
                )
        elif metric == "minkowski" and params["p"] is not None and params["p"] < 1:
            if self.algorithm in TREES:
                raise ValueError(
                    f'algorithm="{self.algorithm}" does not support 0 < p < 1 for the Minkowski '
                    'metric. To resolve this problem either set p >= 1 or algorithm="brute".'
                )
            warnings.warn(
                "Mind that for 0 < p < 1, Minkowski metrics are not distance metrics. "
                "Continuing the execution with `algorithm='brute'`.",
                stacklevel=4,
            )
        elif metric == "minkowski" and params["w"] is not None and self.algorithm == "kd_tree":
            raise ValueError(
                "algorithm='kd_tree' is not valid for metric='minkowski' with a weight parameter "
                "'w': try algorithm='ball_tree' or algorithm='brute' instead."
            )

    def _index(self, X: Matrix) -> Rows:
        metric = self._metric
        if metric is None:
            return PrecomputedRows(X)
        if not isinstance(metric, _metrics.Metric):
            return CallableRows(X, metric)
        if issparse(X):
            return SparseRows(X, metric, threads(self.n_jobs))
        if metric.name == "haversine" and X.shape[1] != 2:
            if self.algorithm != "brute":
                _refuse_haversine()
            # Under "brute", scikit-learn objects only at the first query.
            return CallableRows(X, _refuse_haversine)
        return DenseRows(X, metric, self.algorithm, self.n_neighbors or 10, threads(self.n_jobs))

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                "appropriate arguments before using this estimator."
            )

    def __sklearn_is_fitted__(self) -> bool:
        return "_rows" in self.__dict__

    def _check_queries(self, X: Any) -> Matrix | None:
        """None stands for each training row in turn, left out of its own neighbours."""
        self._check_fitted()
        if X is None:
            return None
        if self._metric is None:
            X = _check_distances(X)
            if X.shape[1] != self._rows.shape[0]:
                raise ValueError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self._rows.shape[0]} features as input: a distance to each training row."
                )
            return X
        if (
            _is_plain(X)
            and X.shape[1] == self._rows.shape[1]
            and "feature_names_in_" not in self.__dict__
            and type(self._rows) is DenseRows
        ):
            return X
        X = self._validate_rows(X, reset=False)
        if issparse(X) and self.algorithm in TREES and isinstance(self._rows, DenseRows):
            raise ValueError(
                f"{self.algorithm} does not work with sparse matrices. Densify the data, or set "
                "algorithm='brute'"
            )
        return X

    def _parts(self, X: Matrix | None, reach: Reach) -> Iterator[tuple[Part, Reach]]:
        if self.effective_metric_ in PAIRWISE_BOOLEAN_FUNCTIONS:
            self._warn_unless_boolean(X)
        for part in self._rows.parts(X):
            yield part, reach if isinstance(reach, int) or len(reach) == 1 else reach[part.which]

    def _warn_unless_boolean(self, X: Matrix | None) -> None:
        # scikit-learn warns only off its trees, which by default it leaves above 15 columns.
        wide = self.algorithm == "auto" and (self._rows.shape[1] > 15 or self.metric == "yule")
        dtypes = {self._rows.dtype, (self._rows if X is None else X).dtype}
        if (wide or self.algorithm == "brute") and dtypes != {np.dtype(bool)}:
            message = f"Data was converted to boolean for metric {self.metric}"
            warnings.warn(message, DataConversionWarning, stacklevel=2)

    def _find(
        self, X: Matrix | None, reach: Reach, in_row_order: bool = False
    ) -> tuple[Array, Array, Array]:
        """Each query's number of neighbours, then all their rows and distances."""
        found = [
            part.searcher.neighbours(part.queries, part_reach, threads(self.n_jobs), in_row_order)
            for part, part_reach in self._parts(X, reach)
        ]
        counts, rows, distances = (joined(arrays) for arrays in zip(*found, strict=True))
        # Only under these does infinity stand for "cannot be compared".
        if getattr(self._metric, "name", None) in ("nan_euclidean", "mahalanobis"):
            distances[distances == np.inf] = np.nan
        return (
            counts.view(np.intp),
            rows.view(np.intp),
            distances.astype(self._distance_dtype(X), copy=False),
        )

    def _distance_dtype(self, X: Matrix | None) -> Any:
        """float32 in the few cases where scikit-learn returns that."""
        queries = self._rows if X is None else X
        if self._metric is None:
            return np.float32 if queries.dtype == np.float32 else np.float64
        narrow = ["cosine", "nan_euclidean"]
        if isinstance(self._rows, SparseRows) or issparse(X):
            narrow += ["euclidean", "l2"]
        both_narrow = queries.dtype == np.float32 == self._rows.dtype
        return np.float32 if both_narrow and self.effective_metric_ in narrow else np.float64

    @property
    def _fit_X(self) -> Matrix:
        """The training rows, under the name that scikit-learn's other estimators read."""
        return self._rows.matrix()

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_rows" in state:
            state["_rows"] = self._rows.matrix()
            if isinstance(self._metric, _metrics.Metric):
                state["_metric"] = tuple(self._metric)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The state is plain data of ours, so scikit-learn's version has no bearing on it.
        self.__dict__.update(
            {key: value for key, value in state.items() if key != "_sklearn_version"}
        )
        if "_rows" in state:
            if isinstance(state["_metric"], tuple):
                self._metric = _metrics.Metric(*state["_metric"])
            self._rows = self._index(state["_rows"])


def joined(arrays: Any) -> Array:
    joined: Array = arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
    return joined


def _is_plain(X: Any) -> bool:
    """Such an array needs none of scikit-learn's checks, which take longer than a small search."""
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype in FLOATS and X.size > 0


def _check_distances(X: Any) -> Matrix:
    """scikit-learn's check of precomputed distances, after a quicker look at the usual forms."""
    is_graph = issparse(X) and X.format == "csr"
    if (is_graph or type(X) is np.ndarray) and X.ndim == 2 and X.dtype in FLOATS and X.size:
        values = X.data if is_graph else X
        if _are_distances(values) and (not is_graph or _is_sorted(X)):
            return X
    return _check_precomputed(X)


def _are_distances(values: Array) -> bool:
    """One pass: as unsigned integers, NaN and negative numbers come after infinity."""
    bits = f"u{values.itemsize}"
    return bool(values.view(bits).max() < np.array(np.inf, values.dtype).view(bits))


def _is_sorted(graph: Matrix) -> bool:
    falls = np.concatenate(([False], graph.data[1:] < graph.data[:-1], [False]))
    falls[graph.indptr] = False
    return not falls.any()


def _refuse_haversine(*_: Any) -> float:
    raise ValueError("Haversine distance only valid in 2 dimensions: latitude and longitude.")


def naming_the_cell(error: ValueError, X: Any) -> ValueError:
    """Adds the row and column of the first cell that is not a number, if that was the trouble."""
    if "string" not in str(error):
        return error
    for (row, column), cell in np.ndenumerate(np.atleast_2d(np.asarray(X, dtype=object))):
        try:
            float(cell)
        except (TypeError, ValueError):
            name = repr(X.columns[column]) if hasattr(X, "columns") else column
            return ValueError(f"{error} (row {row}, column {name} holds {cell!r})")
    return error
