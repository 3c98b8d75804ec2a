"""The lazy work of answering from shards: search each, merge, and summarise."""

from __future__ import annotations

from operator import getitem
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.task_spec import TaskRef
from sklearn.base import is_classifier

from .._arrays import Array
from ._answer import altered, answer
from ._blocks import Blocks, Graph
from ._parcel import Parcel
from ._shard import Found, Shard, as_rows, merge

# Bounds the memory of one merge, however many shards there are.
MERGED_AT_ONCE = 8


def query(model: Any, method: str, shards: list[Delayed], X: Blocks) -> list[da.Array]:
    """A Dask array for each array that `method` of the drop-in estimator `model` returns."""
    k, dtype = model.n_neighbors, np.asarray(X.empty).dtype
    dtype = dtype if dtype.kind in "fiub" else np.dtype(np.float64)
    empties = _empties(model, method, dtype)
    graph = Graph([*shards, *X.parts])
    parcel = graph.value("model", Parcel.of(model))
    answers = []
    for number, part in enumerate(X.parts):
        queries = graph.call("queries", as_rows, TaskRef(part.key), number)
        found = [
            graph.call("search", Shard.search, TaskRef(shard.key), queries, number, k, model.n_jobs)
            for shard in shards
        ]
        while len(found) > 1:
            found = [
                graph.call("merge", merge, k, *found[first : first + MERGED_AT_ONCE])
                for first in range(0, len(found), MERGED_AT_ONCE)
            ]
        answers.append(graph.call("summarise", _answer, parcel, method, *found, dtype, empties))
    return [
        graph.array([(getitem, arrays, which) for arrays in answers], X.lengths, empty)
        for which, empty in enumerate(empties)
    ]


def _answer(
    parcel: Parcel, method: str, found: Found, dtype: np.dtype[Any], empties: list[Array]
) -> list[Array]:
    return answer(parcel.open(), method, found, dtype) if len(found.rows) else empties


def _empties(model: Any, method: str, dtype: np.dtype[Any]) -> list[Array]:
    """The answer for no queries, cut from that for a made-up one."""
    if callable(model.weights):
        model = altered(model, weights="distance")
    ones = np.ones((1, model.n_neighbors))
    outputs = int(np.prod(model._y_shape[1:]))
    targets = np.zeros((*ones.shape, outputs), np.uint32 if is_classifier(model) else np.float64)
    found = Found(ones, ones, ones.astype(np.intp), targets)
    return [array[:0] for array in answer(model, method, found, dtype)]
