"""What `neighbours` returns."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from .._arrays import Array
from ._evaluation import native_cells
from ._labels import RowLabels


class Neighbours(dict[str, Array]):
    """The columns of `vicini neighbours`, with a row for each neighbour of each query."""

    def __init__(
        self, columns: list[tuple[str, tuple[str, Any]]], queries: RowLabels, rows: RowLabels
    ) -> None:
        super().__init__()
        for name, (kind, values) in columns:
            cells = native_cells(kind, values)
            is_whole = kind == "number" and np.all((cells % 1 == 0) & (np.abs(cells) <= 2**53))
            self._add(name, cells.astype(np.int64) if is_whole and name != "distance" else cells)
        self._add("query_index", queries.of(self["query"]))
        self._add("index", rows.of(self["row"]))

    def _add(self, name: str, cells: Array | None) -> None:
        while name in self:
            name += "_"
        if cells is not None:
            self[name] = cells

    def to_frame(self) -> Any:
        """The same as a pandas data frame."""
        return import_module("pandas").DataFrame(self)
