"""Takes arrays and pandas, Polars or Arrow tables apart into columns for the native module."""

from __future__ import annotations

from datetime import date
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from scipy.sparse import issparse

from .._arrays import Array

# A name, a type (None if it is to be found from text), and numbers or text.
Column = tuple[str, str | None, Any]

SECOND = np.timedelta64(1, "s")


class Table:
    """The columns of `X`, converted only when they are asked for."""

    def __init__(self, X: Any) -> None:
        if issparse(X):
            raise TypeError("Sparse input is not supported here; vicini.neighbors takes it.")
        self._columns: list[Any]
        if isinstance(X, dict):
            labels = list(X)
            self._columns = [np.atleast_1d(np.asarray(cells, object)) for cells in X.values()]
        elif type(X) is not np.ndarray and isinstance(
            frame := nw.from_native(X, pass_through=True, eager_only=True), nw.DataFrame
        ):
            labels, self._columns = list(frame.columns), list(frame.iter_columns())
        else:
            array = _as_array(X)
            if array.ndim != 2:
                raise ValueError(
                    f"Expected a 2D array or a table, got {array.ndim}D. Reshape your data with "
                    "X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
                )
            labels, self._columns = list(range(array.shape[1])), list(array.T)
        self.has_names = any(isinstance(label, str) for label in labels)
        self.names = [str(label) if self.has_names else f"x{at}" for at, label in enumerate(labels)]

    def column(self, position: int, name: str, kind: str | None = None) -> Column:
        return column(self._columns[position], name, kind)


def _as_array(values: Any) -> Array:
    array: Array = np.asarray(values)
    # NumPy would turn the numbers in a list that also holds text into text.
    return np.asarray(values, object) if array.dtype.kind == "U" and array is not values else array


def vector(values: Any, name: str) -> Any:
    """One column, given as a series, an array or a list."""
    if type(values) is not np.ndarray:
        series = nw.from_native(values, allow_series=True, pass_through=True, eager_only=True)
        if isinstance(series, nw.DataFrame) and len(series.columns) == 1:
            return series[series.columns[0]]
        if isinstance(series, nw.Series):
            return series
    array = _as_array(values)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"{name} should be a 1d array, got one of shape {array.shape}.")
    return array.ravel()


def column(cells: Any, name: str, kind: str | None = None) -> Column:
    """`kind` is the type that the model needs, if that is known."""
    found, values = _of_series(cells) if isinstance(cells, nw.Series) else _of_array(cells)
    if isinstance(values, list):
        return name, kind or found, values
    if kind == "text":
        return name, kind, [_text(value) for value in values.astype(object)]
    return name, found, np.ascontiguousarray(values, np.float64)


def _of_series(series: nw.Series[Any]) -> tuple[str | None, Any]:
    dtype = series.dtype
    if dtype.is_numeric():
        return "number", series.cast(nw.Float64).to_numpy()
    if dtype == nw.Datetime and dtype.time_zone:  # type: ignore[attr-defined]
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if dtype in (nw.Datetime, nw.Duration):
        return _of_array(series.to_numpy())
    gaps = series.is_null().to_list()
    cells = [None if gap else cell for cell, gap in zip(series.to_list(), gaps, strict=True)]
    if dtype in (nw.Categorical, nw.Enum):
        return "text", [_text(cell) for cell in cells]
    return _of_objects(cells)


def _of_array(array: Array) -> tuple[str | None, Any]:
    match array.dtype.kind:
        case "f" | "i" | "u":
            return "number", array
        case "b":
            return "boolean", array
        case "M":
            return "date", (array.astype("M8[us]") - np.datetime64(0, "us")) / SECOND
        case "m":
            return "number", array / SECOND
        case "c":
            raise ValueError("Complex data not supported.")
    return _of_objects(array.tolist())


def _of_objects(cells: list[Any]) -> tuple[str | None, Any]:
    types = set(map(type, cells)) - {type(None)}
    if types <= {str}:
        return None, cells
    texts = [_text(cell) for cell in cells]
    types = {type(cell) for cell, text in zip(cells, texts, strict=True) if text is not None}
    is_boolean = types <= {bool, np.bool_}
    if types and (is_boolean or all(issubclass(kind, Real) for kind in types)):
        numbers = [
            np.nan if text is None else cell for cell, text in zip(cells, texts, strict=True)
        ]
        return "boolean" if is_boolean else "number", np.array(numbers, np.float64)
    return None, texts


def _text(cell: Any) -> str | None:
    """A cell as a file would hold it, so that 3 and 3.0 are one category."""
    if isinstance(cell, str):
        return cell
    if cell is None or str(cell) in ("nan", "NaT", "<NA>"):
        return None
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def from_native(kind: str, values: Any) -> Array:
    """Predictions or classes, as an array of their own type."""
    array: Array = np.asarray(values, object if kind == "text" else None)
    if kind == "date":
        return np.round(array * 1e6).astype("M8[us]")
    return array.astype(bool) if kind == "boolean" else array
