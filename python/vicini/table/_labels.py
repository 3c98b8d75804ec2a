"""The user's own names for rows: the index of a pandas frame."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import Array


def index_of(X: Any) -> Array | None:
    """The index of `X` as an array of its own, or None if it has no index."""
    return np.array(X.index) if hasattr(X, "iloc") and np.ndim(X) == 2 else None


class RowLabels:
    """The index labels of training rows, by their row ids. A row that has none goes by its id."""

    def __init__(self, parts: tuple[tuple[int, Array], ...] = ()) -> None:
        self._parts = parts

    def with_rows(self, first: int, X: Any) -> RowLabels:
        """These, and those of `X`, whose first row has the id `first`."""
        labels = index_of(X)
        if labels is None or (
            labels.dtype.kind == "i" and np.array_equal(labels, first + np.arange(len(labels)))
        ):
            return self
        return RowLabels((*self._parts, (first, labels)))

    def of(self, rows: Array) -> Array | None:
        """Those of the rows with these ids, or None if every row goes by its id."""
        if not self._parts:
            return None
        found = rows.astype(object)
        for first, labels in self._parts:
            are_here = (first <= rows) & (rows < first + len(labels))
            found[are_here] = labels[rows[are_here] - first]
        return found

    def __getitem__(self, row: int) -> Any:
        for first, labels in self._parts:
            if first <= row < first + len(labels):
                return labels[row - first]
        return row
