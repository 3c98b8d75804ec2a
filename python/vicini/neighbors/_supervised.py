"""What the regressors and the classifiers share: targets, weights and the call that uses them."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_array, check_consistent_length

from .._arrays import Array, threads
from .._native import Targets
from ._answers import aggregate
from ._base import Base, joined, store

Self = TypeVar("Self", bound="Supervised")


class KNeighborsParameters:
    """The constructor of the k-nearest regressor and classifier, here and in `vicini.dask`."""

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
        store(locals())


class Supervised(Base):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Base._parameter_constraints,
        "weights": [StrOptions({"uniform", "distance"}), callable, None],
    }

    # The targets or the labels' class numbers. They are the only copy.
    _targets: Targets

    def fit(self: Self, X: Any, y: Any) -> Self:
        """Copy the training rows and their targets. Later changes to either have no effect.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows, or the distances between them if `metric="precomputed"`.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Their targets.
        """
        if y is None:
            raise ValueError(
                f"This {type(self).__name__} estimator requires y to be passed, but the "
                "target y is None."
            )
        X = self._check_training_rows(X)
        if not (type(y) is np.ndarray and y.dtype.kind in "fiub" and y.ndim in (1, 2) and y.size):
            y = check_array(y, ensure_2d=False, dtype=None, ensure_all_finite=False, input_name="y")
        # The check is slow, and is called only for its error.
        if len(y) != X.shape[0]:
            check_consistent_length(X, y)
        self._fit_targets(y)
        self._fit_rows(X)
        return self

    @abstractmethod
    def _fit_targets(self, y: Array) -> None: ...

    @abstractmethod
    def _store_targets(self, y: Array) -> None:
        """The inverse of `_y`."""

    @property
    def _y(self) -> Array:
        """The targets, or the labels' class numbers, under scikit-learn's name for them."""
        y: Array = self._targets.values().astype(self._y_dtype, copy=False).reshape(self._y_shape)
        return y

    def _aggregate(self, X: Any, probabilities: bool = False) -> Array:
        """What `aggregate` gives. If it can, the engine does that during the search."""
        self._check_fitted()
        if callable(self.weights) or self._has_own_search():
            distances, rows = getattr(self, self._SEARCH)(X)
            return aggregate(self._targets, distances, rows, self.weights, probabilities)
        X = self._check_queries(X)
        output, n_threads = (self.weights == "distance", probabilities), threads(self.n_jobs)
        return joined(
            [
                batch.searcher.predict(batch.queries, wanted, n_threads, self._targets, output)
                for batch, wanted in self._batches(X, self._wanted(X))
            ]
        )

    def _has_own_search(self) -> bool:
        """Whether a subclass has replaced the search, which predictions must then go through."""
        module: str = getattr(type(self), self._SEARCH).__module__
        return module != "vicini.neighbors._queries"

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_targets" in state:
            state["_targets"] = self._y
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_targets" in state:
            self._store_targets(state["_targets"])
