"""The two kinds of search: for the k nearest rows, and for the rows within a radius."""

from __future__ import annotations

from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn import get_config
from sklearn.neighbors import _base as sklearn_base

from .._arrays import Array, Matrix
from ._base import Base, Wanted


class KNeighbors(sklearn_base.KNeighborsMixin, Base):
    _SEARCH = "kneighbors"

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Find the nearest training rows to each query, ordered by distance and then by row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_queries, n_features), default=None
            The queries. With None, each training row's neighbours among the other rows.
        n_neighbors : int, default=None
            How many to find, if not the estimator's own number.
        return_distance : bool, default=True
            Whether to return the distances as well.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Only if `return_distance`.
        rows : ndarray of shape (n_queries, n_neighbors)
        """
        X = self._check_queries(X)
        counts, rows, distances = self._find(X, self._check_k(X, n_neighbors))
        rows = rows.reshape(len(counts), -1)
        return (distances.reshape(rows.shape), rows) if return_distance else rows

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Matrix:
        """The result of `kneighbors` as a CSR matrix of shape (n_queries, n_samples_fit).

        Its entries are ones if `mode` is "connectivity", and distances if it is "distance".
        """
        X = self._check_queries(X)
        check_mode(mode)
        return graph(self._find(X, self._check_k(X, n_neighbors)), mode, self.n_samples_fit_)

    def _check_k(self, X: Matrix | None, k: Any = None) -> int:
        count = check_k(self.n_neighbors if k is None else k, self.n_samples_fit_, X)
        if self._metric is None and issparse(distances := self._fit_X if X is None else X):
            fewest, needed = np.diff(distances.indptr).min(), count + (X is None)
            if fewest < needed:
                raise ValueError(
                    f"{needed} neighbors per samples are required, but some samples have only "
                    f"{fewest} neighbors in precomputed graph matrix. Lower n_neighbors, or "
                    "compute the graph with more."
                )
        return count

    def _wanted(self, X: Matrix | None) -> Wanted:
        return self._check_k(X)


class RadiusNeighbors(sklearn_base.RadiusNeighborsMixin, Base):
    _SEARCH = "radius_neighbors"

    def radius_neighbors(
        self,
        X: Any = None,
        radius: Any = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """Find the training rows within a radius of each query, those on the boundary included.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_queries, n_features), default=None
            The queries. With None, each training row's neighbours among the other rows.
        radius : float or array-like of shape (n_queries,), default=None
            The radius, if not the estimator's own.
        return_distance : bool, default=True
            Whether to return the distances as well.
        sort_results : bool, default=False
            Whether to order by distance and then by row, instead of by row alone.

        Returns
        -------
        distances : ndarray of shape (n_queries,), of arrays
            Only if `return_distance`.
        rows : ndarray of shape (n_queries,), of arrays
        """
        X = self._check_queries(X)
        if sort_results and not return_distance:
            raise ValueError("return_distance must be True if sort_results is True.")
        counts, rows, distances = self._within(X, radius, sort_results)
        rows = ragged(counts, rows)
        return (ragged(counts, distances), rows) if return_distance else rows

    def radius_neighbors_graph(
        self,
        X: Any = None,
        radius: Any = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Matrix:
        """The result of `radius_neighbors` as a CSR matrix of shape (n_queries, n_samples_fit).

        Its entries are ones if `mode` is "connectivity", and distances if it is "distance".
        """
        X = self._check_queries(X)
        check_mode(mode)
        found = self._within(X, radius, sort_results and mode == "distance")
        return graph(found, mode, self.n_samples_fit_)

    def _within(
        self, X: Matrix | None, radius: Any, sort_results: bool
    ) -> tuple[Array, Array, Array]:
        # scikit-learn keeps a precomputed graph in order of distance, asked or not.
        is_graph = self._metric is None and issparse(self._fit_X if X is None else X)
        return self._find(X, self._radii(X, radius), in_row_order=not (sort_results or is_graph))

    def _radii(self, X: Matrix | None, radius: Any = None) -> Array:
        radius = self.radius if radius is None else radius
        if radius is None:
            raise TypeError("radius must be a number, not None.")
        radii: Array = np.array(radius, dtype=np.float64).ravel()
        queries = self.n_samples_fit_ if X is None else X.shape[0]
        if len(radii) not in (1, queries):
            raise ValueError(f"There are {len(radii)} radii for {queries} queries.")
        return radii

    def _wanted(self, X: Matrix | None) -> Wanted:
        return self._radii(X)


def check_k(k: Any, rows: int, X: Matrix | None) -> int:
    """With no queries each training row is left out in turn, so one more row is needed."""
    if type(k) is not int and not isinstance(k, Integral):
        raise TypeError(f"n_neighbors does not take {type(k)} value, enter integer value")
    if (count := int(k)) <= 0:
        raise ValueError(f"Expected n_neighbors > 0. Got {count}")
    if count + (X is None) > rows:
        raise ValueError(
            f"Expected n_neighbors {'<' if X is None else '<='} n_samples_fit, but "
            f"n_neighbors = {count}, n_samples_fit = {rows}, "
            f"n_samples = {rows if X is None else X.shape[0]}"
        )
    return count


def starts(counts: Array) -> Array:
    return np.concatenate(([0], np.cumsum(counts)))


def ragged(counts: Array, values: Array) -> Array:
    """An object array holding each query's values."""
    pieces = (values[start:end] for start, end in pairwise(starts(counts).tolist()))
    return np.fromiter(pieces, dtype=object, count=len(counts))


def check_mode(mode: str) -> None:
    if mode not in ("connectivity", "distance"):
        raise ValueError(
            f'Unsupported mode, must be one of "connectivity", or "distance" '
            f'but got "{mode}" instead'
        )


def graph(found: tuple[Array, Array, Array], mode: str, training_rows: int) -> Matrix:
    counts, rows, distances = found
    entries = distances if mode == "distance" else np.ones(len(rows))
    matrix = csr_array((entries, rows, starts(counts)), shape=(len(counts), training_rows))
    return matrix if get_config().get("sparse_interface") == "sparray" else csr_matrix(matrix)
