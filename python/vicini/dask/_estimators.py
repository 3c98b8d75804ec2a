"""For too many training rows: estimators whose rows stay on the workers."""

from __future__ import annotations

from typing import Any, TypeVar

import dask.array as da
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import neighbors
from ._answer import altered
from ._blocks import gather, split
from ._fit import fit
from ._placement import check_held
from ._query import query

Self = TypeVar("Self", bound="Sharded")

COPIED = (
    "classes_",
    "effective_metric_",
    "effective_metric_params_",
    "n_features_in_",
    "n_samples_fit_",
    "outputs_2d_",
)


class Sharded(BaseEstimator):
    """
    It has the parameters of its namesake in `vicini.neighbors`, and gives the same answers bit for
    bit, as lazy Dask arrays. The metric must be a built-in one, and `n_jobs` counts the threads of
    each task. A fitted estimator lasts as long as the client that fitted it.
    """

    _SINGLE: Any
    _SCORE: Any

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Any = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: Any = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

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
        self._single = self._SINGLE(**self.get_params(deep=False))
        self._single._validate_params()
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y, but the target y is None.")
        rows = split(X, "X")
        validate_data(self, rows.empty, skip_check_array=True)
        self._shards = fit(self._single, rows, split(y, "y", (1, 2)))
        self.__dict__.update(item for item in vars(self._single).items() if item[0] in COPIED)
        return self

    def predict(self, X: Any) -> da.Array:
        """A prediction for each query, in the same blocks as `X`."""
        return self._ask("predict", X)[0]

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and the numbers of each query's nearest rows, counted across all blocks.

        Compute the two together, with `dask.compute`, so that they share one search.
        """
        distances, rows = self._ask("kneighbors", X, n_neighbors)
        return (distances, rows) if return_distance else rows

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R2 for a regressor, and accuracy for a classifier. It is computed at once.

        The predictions and `y` come to the client, and the rows of `X` do not.
        """
        columns = gather(y_true=y, y_pred=self.predict(X), sample_weight=sample_weight)
        return float(type(self)._SCORE(**columns))

    def _ask(self, method: str, X: Any, k: int | None = None) -> list[da.Array]:
        check_is_fitted(self)
        check_held(self._shards)
        if X is None:
            raise ValueError("X is None; vicini.dask needs queries, and has no leave-one-out.")
        queries = split(X, "X")
        # Where Dask does not know the number of columns, the shards check it.
        if queries.empty.shape[1]:
            validate_data(self, queries.empty, reset=False, skip_check_array=True)
        # As on a single machine, these can be changed after fitting.
        model = altered(self._single, weights=self.weights, n_jobs=self.n_jobs)
        model.n_neighbors = model._count(np.empty((0, 0)), self.n_neighbors if k is None else k)
        return query(model, method, self._shards, queries)

    def __sklearn_is_fitted__(self) -> bool:
        return "_shards" in vars(self)


class KNeighborsRegressor(RegressorMixin, Sharded):
    __doc__ = f"Predicts the mean target of the k nearest rows of a Dask array.\n{Sharded.__doc__}"
    __module__ = "vicini.dask"
    _SINGLE, _SCORE = neighbors.KNeighborsRegressor, r2_score
    score = Sharded.score


class KNeighborsClassifier(ClassifierMixin, Sharded):
    __doc__ = f"Predicts by a vote of the k nearest rows of a Dask array.\n{Sharded.__doc__}"
    __module__ = "vicini.dask"
    _SINGLE, _SCORE = neighbors.KNeighborsClassifier, accuracy_score
    score = Sharded.score

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the weight, in the order of `classes_`; a list if multi-output."""
        shares = self._ask("predict_proba", X)
        return shares if self.outputs_2d_ else shares[0]
