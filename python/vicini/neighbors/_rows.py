"""The training rows of a fitted estimator, in each of the forms that they can take."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from .._arrays import Array, Matrix, canonical, csr_parts, dense
from .._native import Searcher
from ._metrics import Metric

# The most cells in a temporary array.
CELLS_PER_CHUNK = 1 << 20


class Batch(NamedTuple):
    """Some of a call's queries, ready for the native module."""

    searcher: Searcher
    # None for the training rows themselves.
    queries: Any
    # Their positions among the call's queries.
    which: slice = slice(None)


class Rows(ABC):
    """Owns a copy of the rows. Pickles hold that copy and no index."""

    def __init__(self, X: Matrix) -> None:
        self.shape: tuple[int, int] = X.shape
        self.dtype = X.dtype

    @abstractmethod
    def matrix(self) -> Matrix:
        """The rows as they were given."""

    @abstractmethod
    def batches(self, X: Matrix | None) -> Iterator[Batch]:
        """With no queries, each training row is left out in turn."""


def native(X: Matrix | None) -> Any:
    if X is None:
        return None
    return dense(X) if isinstance(X, np.ndarray) else csr_parts(canonical(X))


class DenseRows(Rows):
    def __init__(
        self, X: Array, metric: Metric, algorithm: str, k: int, threads: int, largest: float = 0.0
    ) -> None:
        """If the rows are a shard, `largest` is the largest absolute value in any shard."""
        super().__init__(X)
        self._searcher = Searcher.dense(dense(X), metric, algorithm, k, threads, largest)

    def matrix(self) -> Array:
        rows = np.empty(self.shape, self.dtype)
        step = 1 + CELLS_PER_CHUNK // self.shape[1]
        for first in range(0, len(rows), step):
            chunk = np.empty(rows[first : first + step].shape)
            self._searcher.copy_rows(first, chunk)
            rows[first : first + step] = chunk
        return rows

    def batches(self, X: Matrix | None) -> Iterator[Batch]:
        yield Batch(self._searcher, native(X))


class KeptRows(Rows):
    """Rows whose copy lives in Python."""

    def __init__(self, X: Matrix) -> None:
        super().__init__(X)
        self._matrix = X.copy()

    def matrix(self) -> Matrix:
        return self._matrix


class SparseRows(KeptRows):
    def __init__(self, X: Matrix, metric: Metric, threads: int) -> None:
        super().__init__(X)
        self._searcher = Searcher.sparse(native(X), metric.name, threads)

    def batches(self, X: Matrix | None) -> Iterator[Batch]:
        yield Batch(self._searcher, native(X))


class PrecomputedRows(KeptRows):
    def batches(self, X: Matrix | None) -> Iterator[Batch]:
        distances = self._matrix if X is None else X
        # A graph's entries are in order of distance, and must not be merged or reordered.
        queries = csr_parts(distances) if issparse(distances) else dense(distances)
        yield Batch(Searcher.precomputed(0 if X is None else None), queries)


class CallableRows(KeptRows):
    """Calls the user's metric on every pair, and has the engine pick the nearest."""

    def __init__(self, X: Matrix, metric: Callable[..., float]) -> None:
        super().__init__(X)
        self._metric = metric

    def batches(self, X: Matrix | None) -> Iterator[Batch]:
        rows = _one_by_one(self._matrix)
        queries = self._matrix if X is None else X
        step = 1 + CELLS_PER_CHUNK // len(rows)
        for first in range(0, queries.shape[0], step):
            which = slice(first, first + step)
            chunk = _one_by_one(queries[which])
            distances = np.empty((len(chunk), len(rows)))
            for out, query in zip(distances, chunk, strict=True):
                out[:] = list(map(self._metric, repeat(query), rows))
            yield Batch(Searcher.precomputed(first if X is None else None), distances, which)


def _one_by_one(X: Matrix) -> list[Matrix]:
    """Copies, so that a metric which writes to its arguments changes nothing that is kept."""
    X = X.astype(np.float32 if X.dtype == np.float32 else np.float64)
    return [X[[row], :] for row in range(X.shape[0])] if issparse(X) else list(X)
