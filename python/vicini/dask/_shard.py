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
class Survey:
    """All that the client learns of a block of rows."""

    length: int
    columns: int
    dtype: np.dtype[Any]
    largest: float

    @classmethod
    def of(cls, rows: Array, number: int) -> Survey:
        with naming_block(number, "X"):
            return cls(len(rows), rows.shape[1], rows.dtype, largest_in_shard(dense(rows)))


@dataclass(frozen=True)
class Settings:
    """What is the same for all shards."""

    metric: Metric
    algorithm: str
    k: int
    n_jobs: int | None
    largest: float


@dataclass(frozen=True)
class Found:
    """The nearest rows so far. Each array has a row for each query, and a column for each of them.

    Their targets come along, which saves a second trip to the shards.
    """

    keys: Array
    distances: Array
    rows: Array
    targets: Array

    def __sizeof__(self) -> int:
        return sum(array.nbytes for array in vars(self).values())


class Shard:
    """An index on consecutive training rows, with their targets or class numbers."""

    def __init__(self, rows: Array, targets: Array, first_row: int, settings: Settings) -> None:
        metric, n_threads = settings.metric, threads(settings.n_jobs)
        self._rows = DenseRows(
            dense(rows), metric, settings.algorithm, settings.k, n_threads, settings.largest
        )
        self._targets, self._first_row, self._settings = targets, first_row, settings

    def search(self, queries: Array, number: int, k: int, n_jobs: int | None) -> Found:
        shape = len(queries), min(k, len(self._targets))
        with naming_block(number, "X"):
            found = self._rows._searcher.nearest_in_shard(dense(queries), k, threads(n_jobs))
        rows = found[0].view(np.intp).reshape(shape)
        distances, keys = (array.reshape(shape) for array in found[1:])
        return Found(keys, distances, rows + self._first_row, self._targets.take(rows, axis=0))

    def __len__(self) -> int:
        return len(self._targets)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, (self._rows.matrix(), self._targets, self._first_row, self._settings)

    def __sizeof__(self) -> int:
        cells = len(self) * self._rows.shape[1]
        return int(cells * self._rows.dtype.itemsize + self._targets.nbytes)


def merge(k: int, *parts: Found) -> Found:
    """`parts` come in the order of their training rows."""
    queries, width = len(parts[0].keys), sum(part.keys.shape[1] for part in parts)
    k = min(k, width)
    places = merge_shards([dense(part.keys) for part in parts], k).view(np.intp).reshape(-1, k)
    places += width * np.arange(queries)[:, None]

    def picked(arrays: tuple[Array, ...]) -> Array:
        joined = np.concatenate(arrays, axis=1)
        return joined.reshape(queries * width, *joined.shape[2:]).take(places, axis=0)

    return Found(*map(picked, zip(*(vars(part).values() for part in parts), strict=True)))
