"""Takes arrays and data frames apart into raw columns. The native module reads their cells."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from importlib.util import find_spec
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse

from .._arrays import Array
from .._native import ArrowColumn

# The type that its source declares, if any, and its cells.
Column = tuple[str | None, Any]

SECOND = np.timedelta64(1, "s")
LIST_TYPES = (np.ndarray, list, tuple)
PLAIN_TYPES = {type(None), str, bool, int, float}
# Polars' types that have no valid Arrow form, or none that holds numbers, dates or text.
NOT_IN_ARROW = ("Object", "Int128", "UInt128", "Binary", "Null", "Extension")
HAS_PYARROW = find_spec("pyarrow") is not None


class Table:
    """The columns of `X`, converted only when they are asked for."""

    def __init__(self, X: Any) -> None:
        if issparse(X):
            raise TypeError("Sparse input is not supported here; vicini.neighbors takes it.")
        labels, self._get = _of_matrix(X) if type(X) is np.ndarray else _columns_of(X)
        # A matrix of floats needs no taking apart, which for a wide one would be most of a call.
        is_matrix = type(X) is np.ndarray and X.dtype == np.float64 and X.flags.aligned
        self.whole = X if is_matrix else None
        self.has_names = any(isinstance(label, str) for label in labels)
        self.names = list(map(str, labels)) if self.has_names else _numbered(len(labels))

    def column(self, position: int) -> Column:
        return column(self._get(position))

    def given(self, position: int) -> Any:
        """A column as the user holds it."""
        return self._get(position)


@lru_cache(8)
def _numbered(count: int) -> list[str]:
    return [f"x{at}" for at in range(count)]


def _columns_of(X: Any) -> tuple[list[Any], Any]:
    """The labels of the columns, and a function from a position to that column."""
    if isinstance(X, Mapping):
        columns = [cells if _is_column(cells) else [cells] for cells in X.values()]
        return list(X), columns.__getitem__
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        keys = list(dict.fromkeys(key for row in X for key in row))
        return keys, lambda position: [row.get(keys[position]) for row in X]
    if isinstance(X, list | tuple) and X and _are_rows_with_lists(X):
        return list(range(len(X[0]))), lambda position: [row[position] for row in X]
    if hasattr(X, "iloc") and X.ndim == 2:
        return list(X.columns), lambda position: X.iloc[:, position]
    if _is_lazy(X):
        return _columns_of(X.collect())
    if hasattr(X, "to_series") and hasattr(X, "get_columns"):
        return X.columns, X.to_series
    if hasattr(X, "column_names"):
        return X.column_names, X.column
    if hasattr(X, "__arrow_c_stream__") and not hasattr(X, "__array__"):
        arrow = ArrowColumn.all_of(X)
        return [cells.name for cells in arrow], arrow.__getitem__
    return _of_matrix(_as_array(X))


def _is_column(cells: Any) -> bool:
    return isinstance(cells, list | tuple) or hasattr(cells, "to_pylist") or np.ndim(cells) > 0


def _is_lazy(X: Any) -> bool:
    return hasattr(type(X), "collect_schema") and hasattr(type(X), "collect")


def _are_rows_with_lists(rows: Any) -> bool:
    """Whether they are rows of one length with a vector among their cells, which no array holds."""
    return (
        isinstance(rows[0], list | tuple)
        and any(isinstance(cell, LIST_TYPES) for cell in rows[0])
        and all(isinstance(row, list | tuple) and len(row) == len(rows[0]) for row in rows)
    )


def _of_matrix(array: Array) -> tuple[list[Any], Any]:
    if array.ndim != 2:
        raise ValueError(
            f"Expected a 2D array or a table, got {array.ndim}D. Reshape your data with "
            "X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
        )
    if not array.shape[1]:
        raise ValueError(
            f"Found array with 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    return list(range(array.shape[1])), array.T.__getitem__


def _as_array(values: Any) -> Array:
    """Masked cells become missing ones."""
    if isinstance(values, list | tuple) and np.ma.MaskedArray in set(map(type, values)):
        values = np.ma.asarray(values)
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        blank = {"f": np.nan, "M": "NaT", "m": "NaT"}.get(values.dtype.kind)
        filled: Array = np.array(values.data, None if blank else object)
        filled[values.mask] = blank
        return filled
    array: Array = np.asarray(values)
    # NumPy would turn the numbers in a list that also holds text into text.
    return np.asarray(values, object) if array.dtype.kind == "U" and array is not values else array


def vector(values: Any, name: str) -> Any:
    """One column, given as a series, an array, a list, or a table of one column."""
    if _is_lazy(values):
        values = values.collect()
    if hasattr(values, "__arrow_c_stream__") and len(getattr(values, "shape", "1")) == 1:
        return values
    if hasattr(values, "columns") and len((found := _columns_of(values))[0]) == 1:
        return found[1](0)
    array = _as_array(values)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"{name} should be a 1d array, got one of shape {array.shape}.")
    return array.ravel()


def column(cells: Any) -> Column:
    """A series, an Arrow array, a NumPy array or a list."""
    if type(cells) is np.ndarray:
        return _of_array(cells)
    if isinstance(cells, ArrowColumn):
        return None, cells
    if isinstance(cells, list | tuple):
        return _of_objects(list(cells))
    if hasattr(cells, "iloc") and not isinstance(cells.dtype, np.dtype):
        return _of_pandas_extension(cells)
    if hasattr(cells, "get_chunks"):
        return _of_polars(cells)
    if hasattr(cells, "to_pylist"):
        return _of_pyarrow(cells)
    return _of_array(_as_array(cells))


def as_given(cells: Any, declared: str) -> Column:
    """A column whose text is never read as numbers, and whose numbers are never categories."""
    kind, values = _of_array(_as_array(cells.to_numpy() if hasattr(cells, "iloc") else cells))
    has_text = isinstance(values, list) and any(isinstance(cell, str) for cell in values)
    return declared if has_text else kind, values


def _arrow(table: Any) -> ArrowColumn:
    return ArrowColumn.all_of(table)[0]


def _of_polars(series: Any) -> Column:
    item = getattr(series.dtype, "inner", None)
    dtype = item if item is not None and item.is_numeric() else series.dtype
    if dtype.is_nested() or str(dtype).startswith(NOT_IN_ARROW):
        return column(series.to_list())
    return None, _arrow(series.to_frame())


def _of_pyarrow(cells: Any) -> Column:
    import pyarrow as pa

    dtype = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if isinstance(dtype, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        item = dtype.value_type
        dtype = item if pa.types.is_floating(item) or pa.types.is_integer(item) else dtype
    if isinstance(dtype, pa.BaseExtensionType):
        dtype = dtype.storage_type if pa.types.is_struct(dtype.storage_type) else dtype
    if pa.types.is_nested(dtype) or "binary" in str(dtype):
        return column(cells.to_pylist())
    return None, _arrow(pa.table([cells], ["cells"]))


def _of_pandas_extension(series: Any) -> Column:
    """Text and pandas' Arrow types are shared without a copy, where pyarrow is installed."""
    name = series.dtype.name
    if HAS_PYARROW and (name in ("str", "string") or "[pyarrow]" in name):
        import pyarrow as pa

        return _of_pyarrow(pa.array(series))
    if series.dtype.kind == "M":
        return _of_array(series.dt.tz_convert(None).to_numpy())
    if name == "category" and series.dtype.ordered:
        return "ordered", (_plain(series.tolist()), _plain(series.dtype.categories.tolist()))
    return "text" if name == "category" else None, _plain(series.tolist())


def _of_array(array: Array) -> Column:
    if array.ndim == 2 and array.shape[1] and array.dtype.kind in "fiub":
        return "vector", _floats(array)
    if array.ndim > 1:
        return _of_objects(list(array))
    match array.dtype.kind:
        case "f":
            return "number", np.ascontiguousarray(array, np.float64)
        case "i" | "u" if array.dtype != np.uint64 or array.max(initial=0) < 2**63:
            return "number", np.ascontiguousarray(array, np.int64)
        case "b":
            return "boolean", array.astype(np.float64)
        case "M":
            return "date", (array.astype("M8[us]") - np.datetime64(0, "us")) / SECOND
        case "m":
            return "number", array / SECOND
        case "c":
            raise ValueError("Complex data not supported.")
    return _of_objects(array) if array.dtype == object else (None, _plain(array.tolist()))


def _of_objects(cells: list[Any] | Array) -> Column:
    """The first cell that is not missing says whether they are lists."""
    first = next((cell for cell in cells if not _is_missing(cell)), None)
    if isinstance(first, LIST_TYPES) and (not isinstance(first, np.ndarray) or first.ndim):
        objects = np.fromiter(cells, object, len(cells)) if isinstance(cells, list) else cells
        return "vector", (np.ascontiguousarray(objects), _list_cell)
    return None, _plain(cells if isinstance(cells, list) else cells.tolist())


def _floats(array: Array) -> Array:
    """Half and single precision as `float32`, and all else as `float64`."""
    is_single = array.dtype.kind == "f" and array.dtype.itemsize <= 4
    floats: Array = np.require(array, np.float32 if is_single else np.float64, ["C", "A", "E"])
    return floats


def _list_cell(cell: Any) -> Array | str | None:
    """A list of numbers as an array, and anything else as text."""
    if _is_missing(cell):
        return None
    if isinstance(cell, list | tuple) and not set(map(type, cell)) <= {float, int}:
        is_numeric = all(_is_missing(item) or isinstance(item, Real | Decimal) for item in cell)
        if not is_numeric:
            return str(cell)
        cell = [np.nan if _is_missing(item) else item for item in cell]
    array = _as_array(cell)
    if array.ndim == 1 and array.dtype == object and isinstance(cell, np.ndarray):
        converted = _list_cell(array.tolist())
        return str(cell) if isinstance(converted, str) else converted
    return _floats(array) if array.ndim == 1 and array.dtype.kind in "fiubO" else str(cell)


def _is_missing(cell: Any) -> bool:
    if isinstance(cell, float | np.floating):
        return bool(cell != cell)
    return cell is None or cell is np.ma.masked or type(cell).__name__ in ("NAType", "NaTType")


def _plain(cells: list[Any]) -> list[Any]:
    return cells if set(map(type, cells)) <= PLAIN_TYPES else list(map(_plain_cell, cells))


def _plain_cell(cell: Any) -> Any:
    """A cell as None, text, a boolean or a number. A duration is its number of seconds."""
    if isinstance(cell, str | int | float):
        return cell
    if cell is None or cell is np.ma.masked or str(cell) in ("NaT", "<NA>"):
        return None
    if isinstance(cell, timedelta | np.timedelta64):
        return float(np.timedelta64(cell) / SECOND)
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, np.number | np.bool_ | Decimal):
        return float(cell) if isinstance(cell, Decimal) else cell.item()
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def from_native(kind: str, values: Any) -> Array:
    """Predictions or classes, as an array of their own type."""
    array: Array = np.asarray(values, object if kind == "text" else None)
    if kind == "date":
        return np.round(array * 1e6).astype("M8[us]")
    return array.astype(bool) if kind == "boolean" else array
