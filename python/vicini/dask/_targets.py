"""Targets and labels that come in blocks."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_array

from .._arrays import Array, dense
from .._native import Targets
from ._blocks import naming_block


def as_targets(block: Any, number: int, are_labels: bool) -> Array:
    with naming_block(number, "y"):
        # Dask marks a gap in text with pandas' NA, which scikit-learn's checks cannot compare.
        if hasattr(block, "isna") and len(gaps := np.argwhere(np.asarray(block.isna()))):
            raise ValueError(f"Input y contains NaN: row {gaps[0, 0]} has no target.")
        y: Array = check_array(
            block, ensure_2d=False, dtype=None, ensure_all_finite=False, ensure_min_samples=0
        )
        if are_labels:
            assert_all_finite(y, input_name="y")
        elif len(y):
            y = y if y.dtype.kind in "fiub" else y.astype(np.float64)
            Targets(encode(y, None))
    return y


def sample(y: Array, are_labels: bool) -> Array:
    """Few rows from which an estimator learns all that it would about `y`: its type and classes."""
    # Fractions are no classes. One is enough for the estimator to refuse, and all could be many.
    if are_labels and y.dtype.kind == "f" and len(fractions := np.argwhere(y % 1)):
        return y.take(fractions[:1, 0], axis=0)
    if not are_labels or not len(y):
        return y[:1].copy()
    firsts = [np.unique(column, return_index=True)[1] for column in y.reshape(len(y), -1).T]
    return y.take(np.unique(np.concatenate(firsts)), axis=0)


def encode(y: Array, classes: list[Array] | None) -> Array:
    """A column for each output, as the engine takes it: numbers, or places among `classes`."""
    columns = y.reshape(len(y), -1)
    if classes is None:
        return dense(columns)
    numbers = [
        np.searchsorted(names, column) for names, column in zip(classes, columns.T, strict=True)
    ]
    return np.column_stack(numbers).astype(np.uint32)
