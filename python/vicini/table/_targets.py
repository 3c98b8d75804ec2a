"""Takes `y` apart into its targets, and puts their answers together."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from .._arrays import Array
from ._columns import Table, _as_array, _is_lazy, vector

# The name of each, if it has one, and its cells.
Targets = list[tuple[str | None, Any]]


def split(y: Any) -> Targets:
    if _is_lazy(y):
        y = y.collect()
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
    if not any(hasattr(y, sign) for sign in ("shape", "keys", "__arrow_c_stream__")):
        y = _as_array(y)
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if (isinstance(y, Mapping) and y) or (len(shape) == 2 and shape[1] > 1):
        table = Table(y)
        names = [name if table.has_names else None for name in table.names]
        return [(name, table.given(at)) for at, name in enumerate(names)]
    cells = vector(y, "y")
    return [(str(getattr(cells, "name", "") or "") or None, cells)]


def named(targets: Targets, inputs: list[str]) -> Iterator[tuple[str, Any]]:
    """Each under a name that no other column has."""
    taken = set(inputs)
    for at, (given, cells) in enumerate(targets):
        name = given or ("y" if len(targets) == 1 else f"y{at}")
        while name in taken:
            name += "_"
        taken.add(name)
        yield name, cells


def matched(targets: Targets, names: list[str]) -> Iterator[tuple[str, Any]]:
    """Each under the model's name for it: by name if both have their own, or else by position."""
    if len(targets) != len(names):
        raise ValueError(f"y needs a column for each of {names}, but has {len(targets)}.")
    cells = [own for _, own in targets]
    is_numbered = all(name.rstrip("_") == f"y{at}" for at, name in enumerate(names))
    if len(names) > 1 and targets[0][0] is not None and not is_numbered:
        by_name = dict(targets)
        try:
            cells = [by_name[name if name in by_name else name.rstrip("_")] for name in names]
        except KeyError:
            raise ValueError(f"y needs the columns {names}, but has {list(by_name)}.") from None
    return zip(names, cells, strict=True)


def one_or_list(each: list[Any]) -> Any:
    return each[0] if len(each) == 1 else each


def stacked(each: list[Array]) -> Array:
    """One target's answers, or those of several along a new second axis."""
    if len(each) == 1:
        return each[0]
    # NumPy would turn numbers beside text into text.
    are_alike = len({own.dtype.kind for own in each}) == 1
    return np.stack([own if are_alike else own.astype(object) for own in each], axis=1)
