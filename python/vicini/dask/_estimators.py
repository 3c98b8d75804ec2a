"""For too many training rows: estimators whose rows stay on the workers."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import Array
from ..neighbors import _answers
from ..neighbors._metrics import Metric, fit_metric, warn_unless_boolean
from ..neighbors._queries import check_k
from ..neighbors._supervised import KNeighborsParameters, Supervised
from ._blocks import Blocks, split
from ._fit import Training
from ._placement import check_held
from ._query import query
from ._row_order import check_same_order
from ._shard import IndexSettings, Neighbours

Self = TypeVar("Self", bound="Sharded")


class Sharded(KNeighborsParameters, BaseEstimator):
    """
    It has the parameters of its namesake in `vicini.neighbors`, and gives the same answers bit for
    bit, as lazy Dask arrays. The metric must be a built-in one, and `n_jobs` counts the threads of
    each task. A fitted estimator lasts as long as the client that fitted it.
    """

    _parameter_constraints = Supervised._parameter_constraints
    _SCORE: Any

    def fit(self: Self, X: Any, y: Any) -> Self:
        """Index each block of rows on the worker that holds it, and wait until all are done.

        Parameters
        ----------
        X : Dask array or frame of shape (n_samples, n_features)
            The training rows. Blocks may be empty, or of unknown length.
        y : Dask array, series or frame of shape (n_samples,) or (n_samples, n_outputs)
            Their targets, in blocks of any lengths.
        """
        self.__dict__.pop("_shards", None)
        self._validate_params()
        rows = split(X, "X")
        # Also refuses a `y` of None.
        validate_data(self, rows.empty, y, skip_check_array=True)
        targets = split(y, "y", (1, 2))
        check_same_order(rows, targets, "y")
        training = Training(rows, targets, is_classifier(self))
        self.n_samples_fit_, self.n_features_in_ = training.length, training.columns
        if not isinstance(metric := fit_metric(self, training.columns), Metric):
            raise ValueError("vicini.dask takes built-in metrics, not a function or 'precomputed'.")
        self._metric, self._dtype = metric, training.dtype
        self._fit_targets(training.y)
        settings = IndexSettings(
            metric, self.algorithm, self.n_neighbors or 10, self.n_jobs, training.largest
        )
        self._shards = training.index(settings, getattr(self, "classes_", []))
        return self

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and the numbers of each query's nearest rows, counted across all blocks.

        Compute the two together, with `dask.compute`, so that they share one search.
        """
        check_is_fitted(self)
        queries, k, report = self._check_queries(X, n_neighbors)
        empty = [report(np.empty((0, k))), np.empty((0, k), np.intp)]

        def answer(found: Neighbours) -> list[Array]:
            return [report(found.distances), found.rows]

        distances, rows = query(self._shards, queries, k, self.n_jobs, answer, empty)
        return (distances, rows) if return_distance else rows

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R2 for a regressor, and accuracy for a classifier. It is computed at once.

        The predictions and `y` come to the client, and the rows of `X` do not.
        """
        columns, queries = [split(self.predict(X), "predictions", (1, 2)).parts], split(X, "X")
        for name, data in {"y": y, "sample_weight": sample_weight}.items():
            if data is not None:
                check_same_order(queries, blocks := split(data, name, (1, 2)), name)
                columns.append(blocks.parts)
        # Computed together, so that a shuffle which they share is run only once.
        predicted, y, *weights = map(np.concatenate, dask.compute(*columns))
        return float(type(self)._SCORE(y, predicted, sample_weight=weights[0] if weights else None))

    def _predict(self, X: Any, finish: Callable[[Array], Any], probabilities: bool = False) -> Any:
        """`finish` gives the aggregated neighbours their type and shape."""
        queries, k, report = self._check_queries(X)
        classes, weights = getattr(self, "classes_", []), self.weights

        def answer(found: Neighbours) -> Any:
            # Each neighbour brought its own copy of its targets, so it is known by its position.
            rows = np.arange(found.rows.size).reshape(found.rows.shape)
            targets = _answers.native_targets(found.targets.reshape(rows.size, -1), classes)
            # As on a single machine, only the user's function sees distances rounded to float32.
            distances = report(found.distances) if callable(weights) else found.distances
            return finish(_answers.aggregate(targets, distances, rows, weights, probabilities))

        return query(self._shards, queries, k, self.n_jobs, answer, finish(np.empty(0)))

    def _check_queries(self, X: Any, k: Any = None) -> tuple[Blocks, int, Callable[[Array], Array]]:
        """The blocks, k, and the function that gives distances their final form."""
        check_held(self._shards)
        if X is None:
            raise ValueError("X is None; vicini.dask needs queries, and has no leave-one-out.")
        queries = split(X, "X")
        # Where Dask does not know the number of columns, the shards check it.
        if queries.empty.shape[1]:
            validate_data(self, queries.empty, reset=False, skip_check_array=True)
        k = check_k(self.n_neighbors if k is None else k, self.n_samples_fit_, queries.empty)
        dtypes = self._dtype, np.asarray(queries.empty).dtype
        warn_unless_boolean(self, *dtypes)
        dtype = _answers.distance_dtype(self.effective_metric_, *dtypes)
        return queries, k, partial(_answers.as_distances, metric=self._metric, dtype=dtype)

    def __sklearn_is_fitted__(self) -> bool:
        return "_shards" in vars(self)


class KNeighborsRegressor(RegressorMixin, Sharded):
    __doc__ = f"Predicts the mean target of the k nearest rows of a Dask array.\n{Sharded.__doc__}"
    __module__ = "vicini.dask"
    _SCORE = r2_score
    score = Sharded.score

    def _fit_targets(self, y: Array) -> None:
        self._y_shape, self._y_dtype = y.shape, y.dtype

    def predict(self, X: Any) -> da.Array:
        """The weighted mean of each query's neighbours' targets, in the same blocks as `X`."""
        check_is_fitted(self)
        form = {"y_shape": self._y_shape, "y_dtype": self._y_dtype, "weights": self.weights}
        return self._predict(X, partial(_answers.as_means, **form))


class KNeighborsClassifier(ClassifierMixin, Sharded):
    __doc__ = f"Predicts by a vote of the k nearest rows of a Dask array.\n{Sharded.__doc__}"
    __module__ = "vicini.dask"
    _SCORE = accuracy_score
    score = Sharded.score

    def _fit_targets(self, y: Array) -> None:
        with warnings.catch_warnings():
            # This `y` has about one row for each class, which says nothing about the whole.
            warnings.filterwarnings("ignore", "The number of unique classes")
            self.classes_, numbers = _answers.encode_labels(y)
        self.outputs_2d_ = numbers.ndim == 2

    def predict(self, X: Any) -> da.Array:
        """The class with the most weight among a query's neighbours, in the same blocks as `X`."""
        check_is_fitted(self)
        return self._predict(X, partial(_answers.as_labels, classes=self.classes_))

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the weight, in the order of `classes_`; a list if multi-output."""
        check_is_fitted(self)
        finish = partial(_answers.as_probabilities, classes=self.classes_)
        return self._predict(X, finish, probabilities=True)
