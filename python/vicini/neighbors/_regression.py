"""The regressors."""

from __future__ import annotations

from typing import Any

from sklearn.base import RegressorMixin

from .._arrays import Array
from ._answers import NO_WEIGHT, as_means, check_numbers, native_targets
from ._base import store
from ._docs import public
from ._queries import KNeighbors, RadiusNeighbors
from ._supervised import KNeighborsParameters, Supervised


class Regressor(RegressorMixin, Supervised):
    # Ends the warning that some queries have no neighbours.
    _NO_NEIGHBOURS = NO_WEIGHT

    def _fit_targets(self, y: Array) -> None:
        self._store_targets(check_numbers(y))

    def _store_targets(self, y: Array) -> None:
        self._targets = native_targets(y, [])
        self._y_shape, self._y_dtype = y.shape, y.dtype

    def predict(self, X: Any) -> Array:
        """The weighted mean of each query's neighbours' targets.

        With `X=None`, each training row is predicted from the other rows.
        """
        means = self._aggregate(X)
        return as_means(means, self._y_shape, self._y_dtype, self.weights, self._NO_NEIGHBOURS)


@public
class KNeighborsRegressor(KNeighborsParameters, KNeighbors, Regressor):
    """Predicts the mean target of the k nearest training rows.

    >>> KNeighborsRegressor(2).fit([[0], [1], [5]], [10, 20, 90]).predict([[0.4]])
    array([15.])
    """


@public
class RadiusNeighborsRegressor(RadiusNeighbors, Regressor):
    """Predicts the mean target of the training rows within a radius, or NaN if there are none."""

    _NO_NEIGHBOURS = "within specified radius"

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
        store(locals())
