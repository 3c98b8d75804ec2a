"""Takes Dask arrays and frames apart into blocks of whole rows, and makes arrays of results."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any, NamedTuple
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef
from scipy.sparse import issparse

from .._arrays import Array


class Blocks(NamedTuple):
    parts: list[Delayed]
    # NaN where Dask does not know.
    lengths: tuple[float, ...]
    # A block with no rows, in the type of the others.
    empty: Any
    # Whether it is a frame whose blocks hold known, rising ranges of its index.
    has_divisions: bool = False


def split(data: Any, name: str, dimensions: tuple[int, ...] = (2,)) -> Blocks:
    """Data that is already in memory is copied into one block.

    Nothing is optimised. Dask would give the columns of X and of y a shuffle each, which can leave
    their rows in different orders, and would join partitions that the caller counts on.
    """
    if issparse(data):
        raise TypeError(f"{name} is sparse; vicini.dask takes dense arrays and frames.")
    if dask.is_dask_collection(data) and not hasattr(data, "_meta"):
        raise TypeError(f"{name} must be an array or a frame, not a Dask {type(data).__name__}.")
    if not hasattr(data, "ndim"):
        data = np.asarray(data)
    if data.ndim not in dimensions:
        expected = " or ".join(f"{count}D" for count in dimensions)
        raise ValueError(f"{name} must be a {expected} array or a frame, but is {data.ndim}D.")
    if isinstance(data, da.Array):
        if data.numblocks[1:] > (1,):
            data = data.rechunk({1: -1})
        parts = data.to_delayed(optimize_graph=False).ravel().tolist()
        columns = [0 if np.isnan(count) else count for count in data.shape[1:]]
        return Blocks(parts, data.chunks[0], np.empty((0, *columns), data.dtype))
    if dask.is_dask_collection(data):
        parts = data.to_delayed(optimize_graph=False)
        return Blocks(parts, (np.nan,) * len(parts), data._meta, data.known_divisions)
    part = dask.delayed(copy(data), unique("data"), traverse=False)
    return Blocks([part], (len(data),), data[:0])


@contextmanager
def naming_block(number: int, name: str) -> Iterator[None]:
    """Adds the block to an error, whose row numbers count from that block's start."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In block {number} of {name}: {error}") from error


def unique(name: str) -> str:
    return f"vicini-{name}-{uuid4().hex}"


class Graph:
    """New tasks that read `inputs`. One `dask.delayed` for each would take quadratic time."""

    def __init__(self, inputs: list[Delayed]) -> None:
        self._inputs = inputs
        self._tasks: dict[Any, Any] = {}
        self._token = uuid4().hex

    def _next_key(self, name: str) -> tuple[str, int]:
        return f"vicini-{name}-{self._token}", len(self._tasks)

    def value(self, name: str, value: Any) -> TaskRef:
        """Something that many tasks need, and that a worker then fetches once."""
        key = self._next_key(name)
        self._tasks[key] = DataNode(key, value)
        return TaskRef(key)

    def call(self, name: str, function: Any, *arguments: Any) -> TaskRef:
        key = self._next_key(name)
        self._tasks[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def array(
        self, calls: list[tuple[Any, ...]], lengths: tuple[float, ...], empty: Array
    ) -> da.Array:
        """Each call, a function and its arguments, gives a block of rows like `empty`."""
        name, tasks = unique("answer"), dict(self._tasks)
        for number, (function, *arguments) in enumerate(calls):
            key = (name, number, *[0] * (empty.ndim - 1))
            tasks[key] = Task(key, function, *arguments)
        graph = HighLevelGraph.from_collections(name, tasks, self._inputs)
        chunks = (lengths, *((count,) for count in empty.shape[1:]))
        return da.Array(graph, name, chunks, meta=empty)
