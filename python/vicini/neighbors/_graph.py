"""Neighbours without targets: the plain search, the graph transformers and the graph functions."""

from __future__ import annotations

from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.neighbors import _base as sklearn_base
from sklearn.utils._param_validation import StrOptions, validate_parameter_constraints

from .._arrays import Matrix
from ._base import Base, store
from ._docs import public
from ._queries import KNeighbors, RadiusNeighbors

Self = TypeVar("Self", bound="Unsupervised")

MODES = [StrOptions({"distance", "connectivity"})]


class Unsupervised(Base):
    def fit(self: Self, X: Any, y: Any = None) -> Self:
        """Copy the training rows, or the distances between them if `metric="precomputed"`.

        `y` is ignored.
        """
        self._fit_rows(self._check_training_rows(X))
        return self


@public
class NearestNeighbors(KNeighbors, RadiusNeighbors, Unsupervised):
    """Finds the k nearest training rows, or those within a radius."""

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        store(locals())


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Unsupervised):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Base._parameter_constraints,
        "mode": MODES,
    }

    @property
    def _n_features_out(self) -> int:
        return self._rows.shape[0]


@public
class KNeighborsTransformer(KNeighbors, Transformer):
    """Turns rows into the sparse graph of their k nearest training rows."""

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        store(locals())

    def transform(self, X: Any) -> Matrix:
        """The graph. In distance mode it has one more neighbour, since a row finds itself."""
        return self.kneighbors_graph(X, self.n_neighbors + (self.mode == "distance"), self.mode)


@public
class RadiusNeighborsTransformer(RadiusNeighbors, Transformer):
    """Turns rows into the sparse graph of the training rows within a radius of them."""

    def __init__(
        self,
        *,
        mode: str = "distance",
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        store(locals())

    def transform(self, X: Any) -> Matrix:
        """The graph. In distance mode each row's entries are in order of distance."""
        return self.radius_neighbors_graph(X, mode=self.mode, sort_results=True)


def kneighbors_graph(
    X: Any,
    n_neighbors: int,
    *,
    mode: str = "connectivity",
    metric: Any = "minkowski",
    p: float = 2,
    metric_params: dict[str, Any] | None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
) -> Matrix:
    """The CSR graph that joins each row of `X` to its `n_neighbors` nearest rows.

    `X` may be a fitted estimator. `include_self="auto"` counts a row as its own neighbour in
    connectivity mode only. The other parameters are those of `NearestNeighbors`.
    """
    model = NearestNeighbors(
        n_neighbors=n_neighbors, metric=metric, p=p, metric_params=metric_params, n_jobs=n_jobs
    )
    model, queries = _prepare("kneighbors_graph", model, X, mode, include_self)
    return model.kneighbors_graph(queries, n_neighbors, mode)


def radius_neighbors_graph(
    X: Any,
    radius: float,
    *,
    mode: str = "connectivity",
    metric: Any = "minkowski",
    p: float = 2,
    metric_params: dict[str, Any] | None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
) -> Matrix:
    """The CSR graph that joins each row of `X` to the rows within `radius` of it.

    `X` may be a fitted estimator. `include_self="auto"` counts a row as its own neighbour in
    connectivity mode only. The other parameters are those of `NearestNeighbors`.
    """
    model = NearestNeighbors(
        radius=radius, metric=metric, p=p, metric_params=metric_params, n_jobs=n_jobs
    )
    model, queries = _prepare("radius_neighbors_graph", model, X, mode, include_self)
    return model.radius_neighbors_graph(queries, radius, mode)


def _prepare(
    caller: str, model: Any, X: Any, mode: str, include_self: bool | str
) -> tuple[Any, Matrix | None]:
    """The fitted model and the queries for a graph function."""
    rules = {"mode": MODES, "include_self": ["boolean", StrOptions({"auto"})]}
    validate_parameter_constraints(rules, {"mode": mode, "include_self": include_self}, caller)
    if isinstance(X, sklearn_base.NeighborsBase):
        for name in ("metric", "p", "metric_params"):
            ours, theirs = getattr(model, name), getattr(X, name)
            if ours is not theirs and not np.array_equal(ours, theirs):
                raise ValueError(
                    f"Got {ours} for {name}, while the estimator has {theirs} for the same "
                    "parameter."
                )
    model = X if isinstance(X, Base) and hasattr(X, caller) else model.fit(X)
    if include_self == "auto":
        include_self = mode == "connectivity"
    if not include_self:
        return model, None
    # A table is its own query, since the fitted rows have lost its column names.
    is_table = hasattr(X, "columns") and not isinstance(X, sklearn_base.NeighborsBase)
    return model, X if is_table else model._fit_X
