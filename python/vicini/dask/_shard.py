"""What a worker does with its block of the training rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array

from .._arrays import Array, dense, threads
from .._native import largest_in_shard, merge_shards
from ..neighbors._base import naming_the_cell
from ..neighbors._metrics import Metric
from ..neighbors._rows import DenseRows
from ._blocks import naming_block


def as_rows(block: Any, number: int) -> Array:
    with naming_block(number, "X"):
        try:
            rows: Array = check_array(block, ensure_all_finite=False, ensure_min_samples=0)
        except ValueError as error:
            raise naming_the_cell(error, block) from None
    return rows


@dataclass(frozen=True)
class BlockSummary:
    """All that the client learns of a block of rows."""

    length: int
    columns: int
    dtype: np.dtype[Any]
    # The largest absolute value.
    largest: float

    @classmethod
    def of(cls, rows: Array, number: int) -> BlockSummary:
        with naming_block(number, "X"):
            return cls(len(rows), rows.shape[1], rows.dtype, largest_in_shard(dense(rows)))


@dataclass(frozen=True)
class IndexSettings:
    """The same for all shards, so that their reduced distances can be compared."""

    metric: Metric
    algorithm: str
    k: int
    n_jobs: int | None
    largest: float


@dataclass(frozen=True)
class Neighbours:
    """The nearest rows so far. Each array has a row per query and a column per neighbour.

    Their targets come along, which saves a second trip to the shards.
    """

    # Distances before the final root, which can make unequal ones equal. Merging compares these.
    reduced: Array
    distances: Array
    rows: Array
    targets: Array

    def __sizeof__(self) -> int:
        return sum(array.nbytes for array in vars(self).values())


class Shard:
    """An index on consecutive training rows, with their targets or class numbers."""

    def __init__(
        self, rows: Array, targets: Array, first_row: int, settings: IndexSettings
    ) -> None:
        metric, n_threads = settings.metric, threads(settings.n_jobs)
        self._rows = DenseRows(
            dense(rows), metric, settings.algorithm, settings.k, n_threads, settings.largest
        )
        self._targets, self._first_row, self._settings = targets, first_row, settings

    def search(self, queries: Array, number: int, k: int, n_jobs: int | None) -> Neighbours:
        shape = len(queries), min(k, len(self._targets))
        with naming_block(number, "X"):
            found = self._rows._searcher.nearest_in_shard(dense(queries), k, threads(n_jobs))
        rows = found[0].view(np.intp).reshape(shape)
        distances, reduced = (array.reshape(shape) for array in found[1:])
        targets = self._targets.take(rows, axis=0)
        return Neighbours(reduced, distances, rows + self._first_row, targets)

    def __len__(self) -> int:
        return len(self._targets)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, (self._rows.matrix(), self._targets, self._first_row, self._settings)

    def __sizeof__(self) -> int:
        cells = len(self) * self._rows.shape[1]
        return int(cells * self._rows.dtype.itemsize + self._targets.nbytes)


def merge(k: int, *found: Neighbours) -> Neighbours:
    """The k nearest of all. `found` is in the order of the training rows, which breaks ties."""
    reduced = [dense(shard.reduced) for shard in found]
    queries, width = len(reduced[0]), sum(array.shape[1] for array in reduced)
    k = min(k, width)
    positions = merge_shards(reduced, k).view(np.intp).reshape(-1, k)
    positions += width * np.arange(queries)[:, None]

    def picked(arrays: tuple[Array, ...]) -> Array:
        joined = np.concatenate(arrays, axis=1)
        return joined.reshape(queries * width, *joined.shape[2:]).take(positions, axis=0)

    return Neighbours(*map(picked, zip(*(vars(shard).values() for shard in found), strict=True)))
