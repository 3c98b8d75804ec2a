"""Turns blocks of training rows into shards, where they lie."""

from __future__ import annotations

from itertools import accumulate, pairwise
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed, delayed
from sklearn.utils import assert_all_finite, check_array, check_consistent_length

from .._arrays import Array, dense
from ..neighbors._answers import Classes, check_numbers, native_targets, per_output
from ._blocks import Blocks, naming_block, unique
from ._placement import SHARD, place
from ._shard import BlockSummary, IndexSettings, Shard, as_rows


class Training:
    """Reads and checks the blocks, and keeps them on the workers until they are indexed."""

    def __init__(self, X: Blocks, y: Blocks, are_labels: bool) -> None:
        self._rows, self._targets = dask.persist(
            [delayed(as_rows)(part, number) for number, part in enumerate(X.parts)],
            [delayed(_as_targets)(part, number, are_labels) for number, part in enumerate(y.parts)],
        )
        summaries, lengths, examples = dask.compute(
            [delayed(BlockSummary.of)(part, number) for number, part in enumerate(self._rows)],
            [delayed(len)(part) for part in self._targets],
            [delayed(_representatives)(part, are_labels) for part in self._targets],
        )
        self._row_edges = [0, *accumulate(summary.length for summary in summaries)]
        self._target_edges = [0, *accumulate(lengths)]
        self.length = self._row_edges[-1]
        check_consistent_length(range(self.length), range(self._target_edges[-1]))
        if not self.length:
            raise ValueError("There are no training rows; at least one is needed.")
        filled = [summary for summary in summaries if summary.length]
        if len(widths := sorted({summary.columns for summary in filled})) > 1:
            raise ValueError(f"The blocks of X differ in their number of columns: {widths}.")
        self.columns = widths[0]
        self.dtype = np.result_type(*{summary.dtype for summary in filled})
        self.largest = max(summary.largest for summary in filled)
        # Stands for all the targets: it has their type, their width and each class.
        self.y = _representatives(np.concatenate([y for y in examples if len(y)]), are_labels)

    def index(self, settings: IndexSettings, classes: Classes) -> list[Delayed]:
        """A shard for each block that has rows, in order."""
        # The engine checks the metric here, so that its error is not blamed on a block.
        Shard(np.zeros((1, self.columns)), np.zeros((1, 1)), 0, settings)
        # Wrapped, so that Dask neither searches them for tasks nor copies them for each shard.
        shared = delayed((settings, classes), unique("settings"), traverse=False)
        shards, sources, lengths = [], [], []
        for number, (first, end) in enumerate(pairwise(self._row_edges)):
            if first < end:
                targets = _between(self._targets, self._target_edges, first, end)
                arguments = self._rows[number], targets, number, first, shared
                shards.append(delayed(_index)(*arguments, dask_key_name=unique(SHARD)))
                sources.append(self._rows[number])
                lengths.append(end - first)
        shards = place(shards, sources, lengths)
        # Waits for them, and raises whatever was wrong with the rows.
        dask.compute([delayed(len)(shard) for shard in shards])
        return shards


def _as_targets(block: Any, number: int, are_labels: bool) -> Array:
    with naming_block(number, "y"):
        # Dask marks missing text with pandas' NA, which scikit-learn's checks cannot compare.
        if hasattr(block, "isna") and len(missing := np.argwhere(np.asarray(block.isna()))):
            raise ValueError(f"Input y contains NaN: row {missing[0, 0]} has no target.")
        y: Array = check_array(
            block, ensure_2d=False, dtype=None, ensure_all_finite=False, ensure_min_samples=0
        )
        if are_labels:
            assert_all_finite(y, input_name="y")
        elif len(y):
            y = check_numbers(y)
            # The engine refuses NaN and infinity, and names the row.
            native_targets(y, [])
    return y


def _representatives(y: Array, are_labels: bool) -> Array:
    """A few rows of `y` that show its type and shape, and each of its classes."""
    # Fractions will be refused as labels. One is enough for that, and all could be very many.
    if are_labels and y.dtype.kind == "f" and len(fractions := np.argwhere(y % 1)):
        return y.take(fractions[:1, 0], axis=0)
    if not are_labels or not len(y):
        return y[:1].copy()
    firsts = [np.unique(column, return_index=True)[1] for column in y.reshape(len(y), -1).T]
    return y.take(np.unique(np.concatenate(firsts)), axis=0)


def _between(blocks: list[Delayed], edges: list[int], first: int, end: int) -> list[Delayed]:
    """The slices that hold rows `first` to `end`. `edges` are where the blocks start and end."""
    return [
        block[max(first - start, 0) : end - start]
        for block, (start, stop) in zip(blocks, pairwise(edges), strict=True)
        if max(start, first) < min(stop, end)
    ]


def _index(
    rows: Array,
    targets: list[Array],
    number: int,
    first_row: int,
    shared: tuple[IndexSettings, Classes],
) -> Shard:
    settings, classes = shared
    y = np.concatenate(targets).reshape(len(rows), -1)
    if len(classes):
        y = np.column_stack(list(map(np.searchsorted, per_output(classes), y.T))).astype(np.uint32)
    else:
        y = dense(y)
    with naming_block(number, "X"):
        return Shard(rows, y, first_row, settings)
