"""The user's own names for rows: the index of a pandas frame."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import Array


def index_of(X: Any) -> Array | None:
    """The index of `X` as an array of its own, or None if it has no index."""
    return np.array(X.index) if hasattr(X, "iloc") and np.ndim(X) == 2 else None


class RowLabels:
    """The index labels of training rows, by their row ids. A row that has none goes by its id."""

    def __init__(self, parts: tuple[tuple[int, Array], ...] = (), name: Any = None) -> None:
        self._parts, self._name = parts, name

    def with_rows(self, first: int, X: Any) -> RowLabels:
        """These, and those of `X`, whose first row has the id `first`."""
        labels = index_of(X)
        if labels is None or (
            labels.dtype.kind == "i" and np.array_equal(labels, first + np.arange(len(labels)))
        ):
            return self
        return RowLabels((*self._parts, (first, labels)), self._name or X.index.name)

    def of(self, rows: Array) -> Array | None:
        """Those of the rows with these ids, or None if every row goes by its id."""
        if not self._parts:
            return None
        found, count = rows.astype(object), 0
        for first, labels in self._parts:
            are_here = (first <= rows) & (rows < first + len(labels))
            # One by one, since a cast to objects makes integers of nanoseconds.
            own = labels[rows[are_here] - first]
            found[are_here] = np.fromiter(own, object, len(own)) if _are_times(own) else own
            count += len(own)
        dtypes = {labels.dtype for _, labels in self._parts}
        return found.astype(dtypes.pop()) if count == len(rows) and len(dtypes) == 1 else found

    def for_grids(self) -> tuple[str, Callable[[list[int]], list[str]]] | None:
        """A heading and a function from row ids to texts, or None if every row goes by its id."""
        if not self._parts:
            return None
        return str(self._name or "index"), lambda rows: [_text(self[row]) for row in rows]

    def __getitem__(self, row: int) -> Any:
        for first, labels in self._parts:
            if first <= row < first + len(labels):
                return labels[row - first]
        return row


def _are_times(labels: Array) -> bool:
    return labels.dtype.kind in "mM"


def _text(label: Any) -> str:
    is_date = isinstance(label, np.datetime64)
    return str(np.datetime_as_string(label, unit="auto") if is_date else label)
