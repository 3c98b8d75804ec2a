"""Puts new cells into a copy of a table, which keeps its kind and its columns' types."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from importlib import import_module
from typing import Any

import numpy as np

from .._arrays import Array
from ._columns import _as_array, _is_column, _is_lazy

# The rows of a column's new cells, and those cells: Python's own objects, or an array of floats.
NewCells = tuple[Array, list[Any] | Array]


def in_memory(X: Any) -> Any:
    """`X` in a form that can be read twice, and put together again."""
    if _is_lazy(X):
        return X.collect()
    if isinstance(X, Mapping):
        return {name: cells if _is_column(cells) else [cells] for name, cells in X.items()}
    is_known = any(
        hasattr(X, name) for name in ("iloc", "get_columns", "column_names", "__array__")
    )
    if hasattr(X, "__arrow_c_stream__") and not is_known:
        return import_module("pyarrow").table(X)
    return X


def objects_at(cells: Any, rows: Array) -> list[Any]:
    """Some of a column's cells, as Python's own objects."""
    found: list[Any]
    if hasattr(cells, "iloc"):
        found = cells.iloc[rows].tolist()
    elif hasattr(cells, "get_chunks"):
        found = cells.gather(rows).to_list()
    elif hasattr(cells, "to_pylist"):
        found = [cells[row].as_py() for row in rows.tolist()]
    else:
        found = [cells[row] for row in rows.tolist()]
    return found


def number_kind(cells: Any) -> str | None:
    """Whether a column's type is for floats ("f") or for integers ("i"), if it is either."""
    dtype = getattr(cells, "dtype", getattr(cells, "type", None))
    name = str(dtype).lower()
    if name.startswith(("float", "double", "halffloat")) or getattr(dtype, "kind", "") == "f":
        return "f"
    is_integer = name.startswith(("int", "uint")) and not name.startswith("interval")
    return "i" if is_integer else None


def like(example: Any, value: float) -> Any:
    """A number in the type of `example`, which is another cell of its column."""
    if isinstance(example, timedelta | np.timedelta64):
        return timedelta(seconds=round(value) if abs(value) >= 100 else value)
    if isinstance(example, Decimal):
        return Decimal(value).quantize(example)
    return example if example == value else value


def filled(X: Any, new: dict[int, NewCells], added: dict[str, Array]) -> Any:
    """A copy of `X` with the `new` cells of the columns at some positions, and `added` columns."""
    if isinstance(X, Mapping):
        columns = enumerate(X.items())
        own = {name: _put(cells, *new[at]) if at in new else cells for at, (name, cells) in columns}
        return own | added
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        keys = list(dict.fromkeys(key for row in X for key in row))
        records = [dict(row) for row in X]
        for at, (rows, cells) in new.items():
            for row, cell in zip(rows, _listed(cells), strict=True):
                records[row][keys[at]] = cell
        for name, marks in added.items():
            for record, mark in zip(records, marks.tolist(), strict=True):
                record[name] = mark
        return records
    if hasattr(X, "iloc"):
        X = X.copy()
        for at, (rows, cells) in new.items():
            X.isetitem(at, _put(X.iloc[:, at], rows, cells))
        return X.assign(**added)
    if hasattr(X, "get_columns"):
        series = [_put(X.to_series(at), *cells) for at, cells in new.items()]
        return X.with_columns(*series, **added)
    if hasattr(X, "column_names"):
        for at, (rows, cells) in new.items():
            own = _put(X.column(at), rows, cells)
            X = X.set_column(at, X.schema.field(at).with_type(own.type), own)
        for name, marks in added.items():
            X = X.append_column(name, import_module("pyarrow").array(marks))
        return X
    array = _copy_to_hold(_as_array(X), [cells for _, cells in new.values()])
    for at, (rows, cells) in new.items():
        array[rows, at] = cells
    return np.column_stack([array, *added.values()]) if added else array


def table_like(X: Any, columns: dict[str, Array]) -> Any:
    """A data frame of the library of `X`, or else a dict of arrays."""
    library = type(X).__module__.partition(".")[0]
    if hasattr(X, "iloc"):
        return import_module("pandas").DataFrame(columns)
    if library in ("polars", "pyarrow"):
        lists = {
            name: cells.tolist() if cells.dtype == object else cells
            for name, cells in columns.items()
        }
        module = import_module(library)
        return module.DataFrame(lists) if library == "polars" else module.table(lists)
    return columns


def _listed(cells: list[Any] | Array) -> list[Any]:
    return cells if isinstance(cells, list) else list(cells.tolist())


def _copy_to_hold(array: Array, new: list[Any]) -> Array:
    """A copy, of objects if its own type could not hold the `new` cells."""
    has_text = any(isinstance(cells[0], str) for cells in new if len(cells))
    return array.astype(object if has_text or (new and array.dtype.kind in "US") else array.dtype)


def _put(column: Any, rows: Array, cells: list[Any] | Array) -> Any:
    """A copy of one column with new cells. One that had no cells may have to change its type."""
    if hasattr(column, "iloc"):
        return _put_in_pandas(column, rows, cells)
    if not hasattr(column, "get_chunks") and not hasattr(column, "to_pylist"):
        if not isinstance(column, list | tuple):
            array = _copy_to_hold(_as_array(column), [cells])
            array[rows] = cells
            return array
        copy = list(column)
        for row, cell in zip(rows, _listed(cells), strict=True):
            copy[row] = cell
        return copy

    # Arrow's arrays cannot be changed, so the new cells are appended and then moved to their rows.
    order = np.arange(len(column))
    order[rows] = len(column) + np.arange(len(rows))
    is_untyped = len(rows) == len(column) and isinstance(cells, list)
    if hasattr(column, "get_chunks"):
        pl = import_module("polars")
        if is_untyped and (column.dtype == pl.Null or column.dtype.is_numeric()):
            return pl.Series(column.name, cells)
        return pl.concat([column, pl.Series(column.name, cells, column.dtype)]).gather(order)
    pa = import_module("pyarrow")
    if is_untyped and (pa.types.is_null(column.type) or number_kind(column)):
        return pa.array(cells)
    # `take` has no kernel for views.
    plain = column.cast(pa.large_string()) if str(column.type) == "string_view" else column
    is_encoded = pa.types.is_dictionary(plain.type)
    new = pa.array(cells).cast(plain.type.value_type if is_encoded else plain.type, safe=False)
    new = (new.dictionary_encode() if is_encoded else new).cast(plain.type)
    whole = pa.chunked_array([*getattr(plain, "chunks", [plain]), new]).take(order)
    return whole.cast(column.type).combine_chunks()


def _put_in_pandas(series: Any, rows: Array, cells: list[Any] | Array) -> Any:
    pd = import_module("pandas")
    if len(rows) == len(series) and isinstance(cells, list) and number_kind(series):
        return pd.Series(cells, series.index, name=series.name)
    copy = series.copy()
    if series.dtype.name == "category":
        own = pd.Index(cells).unique()
        copy = copy.cat.add_categories(own[~own.isin(copy.cat.categories)])
    copy.iloc[rows] = pd.Series(cells, dtype=copy.dtype).array
    return copy
