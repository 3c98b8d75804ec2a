"""Has the drop-in estimator answer from merged neighbours, so that its rules are written once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._arrays import Array, Matrix
from .._native import Labels, Targets, summarise_given
from ..neighbors._rows import Part, Rows
from ._shard import Found


def answer(model: Any, method: str, found: Found, query_dtype: np.dtype[Any]) -> list[Array]:
    """The arrays that `method` returns. `model` is a drop-in estimator, fitted without its rows."""
    queries, k = found.rows.shape
    model = altered(model, n_neighbors=k)
    if method == "kneighbors":
        model._rows = _FoundRows(model._rows, found.rows, found.distances)
    else:
        model._rows = _FoundRows(model._rows, np.arange(queries * k), found.distances)
        model._targets = _native_targets(model, found.targets.reshape(queries * k, -1))
    # Only their number and type are read.
    blank = np.broadcast_to(np.zeros((), query_dtype), (queries, model.n_features_in_))
    result = getattr(model, method)(blank)
    return [result] if isinstance(result, np.ndarray) else list(result)


def altered(model: Any, **attributes: Any) -> Any:
    """A shallow copy. `copy.copy` would go through the pickled form, and build an index."""
    twin = object.__new__(type(model))
    vars(twin).update(vars(model), **attributes)
    return twin


def _native_targets(model: Any, targets: Array) -> Targets | Labels:
    if isinstance(model._targets, Targets):
        return Targets(targets)
    # One more row, that is nobody's neighbour, tells how many classes there are.
    last_classes = [len(names) - 1 for names in model._classes_per_output()]
    return Labels(np.vstack([targets, np.array(last_classes, np.uint32)]))


class _FoundRows(Rows):
    """Stands in for the training rows and their searcher, when the search has been done."""

    def __init__(self, like: Rows, rows: Array, distances: Array) -> None:
        super().__init__(like)
        counts = np.full(len(distances), distances.shape[1], np.uintp)
        self._found = counts, rows.astype(np.uintp).ravel(), distances.flatten()

    def matrix(self) -> Matrix:
        raise TypeError("The training rows are on the workers.")

    def parts(self, X: Matrix | None) -> Iterator[Part]:
        searcher: Any = self
        yield Part(searcher, None)

    def neighbours(self, *_: Any) -> tuple[Array, Array, Array]:
        return self._found

    def summarise(
        self, queries: None, reach: int, threads: int, asked: Any, by_distance: bool
    ) -> Array:
        return summarise_given(asked, *self._found, None, by_distance)
