"""What the regressors and the classifiers share: targets, weights and the call that uses them."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_array

from .._arrays import Array, threads
from .._native import summarise_given
from ._base import Base, joined

Self = TypeVar("Self", bound="Supervised")


class Supervised(Base):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Base._parameter_constraints,
        "weights": [StrOptions({"uniform", "distance"}), callable, None],
    }

    # The native targets or labels, which are the only copy of them.
    _targets: Any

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
        if len(y) != X.shape[0]:
            raise ValueError(
                "Found input variables with inconsistent numbers of samples: "
                f"[{X.shape[0]}, {len(y)}]"
            )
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

    def _summarise(self, X: Any, asked: Any) -> Array:
        """Each query's answer, one after another."""
        if callable(self.weights) or self._has_own_search():
            return self._summarise_found(X, asked)
        X = self._check_queries(X)
        by_distance, n_threads = self.weights == "distance", threads(self.n_jobs)
        return joined(
            [
                part.searcher.summarise(part.queries, reach, n_threads, asked, by_distance)
                for part, reach in self._parts(X, self._reach(X))
            ]
        )

    def _has_own_search(self) -> bool:
        """Whether a subclass has replaced the search, which predictions must then go through."""
        module: str = getattr(type(self), self._SEARCH).__module__
        return module != "vicini.neighbors._queries"

    def _summarise_found(self, X: Any, asked: Any) -> Array:
        given, found = getattr(self, self._SEARCH)(X)
        counts = np.fromiter(map(len, found), np.uintp, len(found))
        rows, distances = _flat(found, np.uintp), _flat(given, np.float64)
        distances[np.isnan(distances)] = np.inf
        weights = self.weights(given) if callable(self.weights) else None
        if weights is not None:
            if given.dtype == object:
                weights = [np.broadcast_to(w, n) for w, n in zip(weights, counts, strict=True)]
            else:
                weights = np.broadcast_to(weights, given.shape)
            weights = np.where(distances == np.inf, 0.0, _flat(weights, np.float64))
        return summarise_given(asked, counts, rows, distances, weights, self.weights == "distance")

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_targets" in state:
            state["_targets"] = self._y
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_targets" in state:
            self._store_targets(state["_targets"])


def _flat(per_query: Any, dtype: Any) -> Array:
    is_ragged = isinstance(per_query, list) or per_query.dtype == object
    return np.array(np.concatenate(list(per_query)) if is_ragged else per_query, dtype).ravel()
