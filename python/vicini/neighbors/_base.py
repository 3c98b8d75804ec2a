"""Fitting, validation and pickling, shared by all the estimators."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics import DistanceMetric
from sklearn.neighbors import BallTree, KDTree
from sklearn.neighbors._base import NeighborsBase, _check_precomputed
from sklearn.utils.validation import validate_data

from .._arrays import FLOATS, Array, Matrix, threads
from ._answers import as_distances, distance_dtype
from ._metrics import TREES, Metric, fit_metric, warn_unless_boolean
from ._rows import Batch, CallableRows, DenseRows, PrecomputedRows, Rows, SparseRows

# The neighbours that a search wants: k of them, or those within a radius (one, or one per query).
Wanted = int | Array

PLAIN_TYPES = frozenset({int, float, str, type(None)})
_VALID_PARAMETERS: set[Any] = set()


def store(arguments: dict[str, Any]) -> None:
    """Keeps a constructor's `locals()`. As in scikit-learn, k and the radius always exist."""
    for name, value in {"n_neighbors": None, "radius": None, **arguments}.items():
        if name != "self":
            setattr(arguments["self"], name, value)


class Base(NeighborsBase):
    """Takes scikit-learn's parameter rules and tags from its base class, and nothing else."""

    # What scikit-learn's own estimators read when they are fitted on one of ours.
    _fit_method = "brute"
    _tree = None

    _rows: Rows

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
        """scikit-learn's check takes as long as a small fit, so passes are remembered."""
        values = [getattr(self, name, None) for name in self._parameter_constraints]
        kinds = tuple(map(type, values))
        key = (type(self), kinds, tuple(values)) if PLAIN_TYPES.issuperset(kinds) else None
        if key not in _VALID_PARAMETERS:
            self._validate_params()
            if key and len(_VALID_PARAMETERS) < 1000:
                _VALID_PARAMETERS.add(key)

    def _is_unchecked(self) -> bool:
        """Whether the engine never reads the cells. If it does, it reports a bad one itself."""
        return callable(self.metric) or self.metric == "pyfunc"

    def _validate_rows(self, X: Any, reset: bool) -> Matrix:
        try:
            return validate_data(
                self, X, accept_sparse="csr", ensure_all_finite=self._is_unchecked(), reset=reset
            )
        except ValueError as error:
            raise naming_the_cell(error, X) from None

    def _fit_rows(self, X: Matrix) -> None:
        # A tree or an estimator that is given as the rows brings its own metric.
        inherited = self.__dict__.pop("_source_metric")
        self._metric = fit_metric(self, X.shape[1], issparse(X), inherited)
        if self._metric is None:
            X = _check_distances(X)
            rows, columns = X.shape
            if rows != columns:
                raise ValueError(
                    f"Precomputed matrix must be square. Input is a {rows}x{columns} matrix."
                )
        self._rows = self._index(X)
        self.n_samples_fit_ = X.shape[0]

    def _index(self, X: Matrix) -> Rows:
        metric = self._metric
        if metric is None:
            return PrecomputedRows(X)
        if not isinstance(metric, Metric):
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

    def _batches(self, X: Matrix | None, wanted: Wanted) -> Iterator[tuple[Batch, Wanted]]:
        warn_unless_boolean(self, self._rows.dtype, (self._rows if X is None else X).dtype)
        for batch in self._rows.batches(X):
            own = wanted if isinstance(wanted, int) or len(wanted) == 1 else wanted[batch.which]
            yield batch, own

    def _find(
        self, X: Matrix | None, wanted: Wanted, in_row_order: bool = False
    ) -> tuple[Array, Array, Array]:
        """Each query's number of neighbours, then all their rows and distances."""
        found = [
            batch.searcher.neighbours(batch.queries, own, threads(self.n_jobs), in_row_order)
            for batch, own in self._batches(X, wanted)
        ]
        counts, rows, distances = map(joined, zip(*found, strict=True))
        is_sparse = type(self._rows) is SparseRows or not isinstance(X, np.ndarray | None)
        queries = self._rows if X is None else X
        dtype = distance_dtype(self.effective_metric_, self._rows.dtype, queries.dtype, is_sparse)
        distances = as_distances(distances, self._metric, dtype)
        return counts.view(np.intp), rows.view(np.intp), distances

    @property
    def _fit_X(self) -> Matrix:
        """The training rows, under the name that scikit-learn's other estimators read."""
        return self._rows.matrix()

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_rows" in state:
            state["_rows"] = self._rows.matrix()
            if isinstance(self._metric, Metric):
                state["_metric"] = tuple(self._metric)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The state is plain data of ours, so scikit-learn's version has no bearing on it.
        self.__dict__.update(
            {key: value for key, value in state.items() if key != "_sklearn_version"}
        )
        if "_rows" in state:
            if isinstance(state["_metric"], tuple):
                self._metric = Metric(*state["_metric"])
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
    """Whether all are finite and not negative: any other float's bits are at least infinity's."""
    bits = f"u{values.itemsize}"
    return bool(values.view(bits).max() < np.array(np.inf, values.dtype).view(bits))


def _is_sorted(graph: Matrix) -> bool:
    decreases = np.concatenate(([False], graph.data[1:] < graph.data[:-1], [False]))
    decreases[graph.indptr] = False
    return not decreases.any()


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
