"""The regressors."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from .._arrays import Array, dense
from .._native import Targets
from ._docs import public
from ._queries import KNeighbors, RadiusNeighbors
from ._supervised import Supervised


class Regressor(RegressorMixin, Supervised):
    _NO_NEIGHBOURS: str

    def _fit_targets(self, y: Array) -> None:
        self._store_targets(y if y.dtype.kind in "fiub" else y.astype(np.float64))

    def _store_targets(self, y: Array) -> None:
        self._targets = Targets(dense(y.reshape(len(y), -1)))
        self._y_shape, self._y_dtype = y.shape, y.dtype

    def predict(self, X: Any) -> Array:
        """The weighted mean of each query's neighbours' targets.

        With `X=None`, each training row is predicted from the other rows.
        """
        self._check_fitted()
        means = self._summarise(X, self._targets)
        # `any` would take a fifth of a one-row call.
        if np.count_nonzero(np.isnan(means)):
            warnings.warn(self._NO_NEIGHBOURS, stacklevel=2)
        if self._y_dtype.kind == "f" and self.weights in ("uniform", None):
            means = means.astype(self._y_dtype, copy=False)
        return means.reshape(-1, *self._y_shape[1:])


@public
class KNeighborsRegressor(KNeighbors, Regressor):
    """Predicts the mean target of the k nearest training rows.

    >>> KNeighborsRegressor(2).fit([[0], [1], [5]], [10, 20, 90]).predict([[0.4]])
    array([15.])
    """

    _NO_NEIGHBOURS = "One or more samples have no neighbors with any weight; predicting NaN."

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
        self._store(locals())


@public
class RadiusNeighborsRegressor(RadiusNeighbors, Regressor):
    """Predicts the mean target of the training rows within a radius, or NaN if there are none."""

    _NO_NEIGHBOURS = (
        "One or more samples have no neighbors within specified radius; predicting NaN."
    )

    def __init__(
        self,
        radius: float = 1.0,
        *,
        weights: Any = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: Any = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
