"""What `evaluate` returns."""

from __future__ import annotations

from html import escape
from importlib import import_module
from typing import Any

import numpy as np

from .._arrays import Array
from ._columns import from_native


class Evaluation(dict[str, Any]):
    """A dict of scores, with the keys of `vicini evaluate --json`. It prints as that command does.

    Attributes
    ----------
    rows : dict of str to array
        Each row's own columns, and then "actual", "prediction", either "lower" and "upper" or
        "probability", and "surprise". Sort by that to find mispriced or mislabelled rows.
    """

    __module__ = "vicini"

    def __init__(
        self, scores: dict[str, Any], text: str, columns: list[tuple[str, Array]], index: Any
    ) -> None:
        super().__init__(scores)
        self._text, self._index = text, index
        self.rows: dict[str, Array] = {}
        for name, cells in columns:
            while name in self.rows:
                name += "_"
            self.rows[name] = cells

    def to_frame(self) -> Any:
        """`rows` as a pandas data frame, with the index of `X` or else the model's row ids."""
        return import_module("pandas").DataFrame(self.rows, index=self._index)

    def __repr__(self) -> str:
        return self._text

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(self._text)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self._text)}</pre>"


def native_cells(kind: str, values: Any) -> Array:
    """As `from_native`, but a missing boolean stays missing."""
    cells = from_native(kind, values)
    is_incomplete = kind == "boolean" and np.isnan(values).any()
    return np.where(np.isnan(values), np.array(None), cells) if is_incomplete else cells


def own_cells(cells: Any) -> Array:
    """A copy of one of the user's columns, with one cell for each row, even if those are lists."""
    if hasattr(cells, "iloc"):
        copied: Array = cells.array.copy()
        return copied
    if not isinstance(cells, list | tuple) and np.ndim(cells) == 1:
        return np.array(cells)
    return np.fromiter(cells, object, len(cells))
