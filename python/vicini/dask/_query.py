"""The lazy work of answering from shards: search each, merge, and aggregate."""

from __future__ import annotations

from collections.abc import Callable
from operator import getitem
from typing import Any

from dask.delayed import Delayed
from dask.task_spec import TaskRef

from ._blocks import Blocks, Graph
from ._lazy_pickle import LazyPickle
from ._shard import Neighbours, Shard, as_rows, merge

# Bounds the memory of one merge, however many shards there are.
MERGED_AT_ONCE = 8


def query(
    shards: list[Delayed],
    X: Blocks,
    k: int,
    n_jobs: int | None,
    answer: Callable[[Neighbours], Any],
    empty: Any,
) -> Any:
    """`answer` for the neighbours of each block of queries, as a Dask array or a list of them.

    `empty` is the answer for no queries: an array, or a list of them.
    """
    graph = Graph([*shards, *X.parts])
    pickled = graph.value("model", LazyPickle.of(answer))
    answers = []
    for number, part in enumerate(X.parts):
        queries = graph.call("queries", as_rows, TaskRef(part.key), number)
        found = [
            graph.call("search", Shard.search, TaskRef(shard.key), queries, number, k, n_jobs)
            for shard in shards
        ]
        while len(found) > 1:
            found = [
                graph.call("merge", merge, k, *found[first : first + MERGED_AT_ONCE])
                for first in range(0, len(found), MERGED_AT_ONCE)
            ]
        answers.append((_answer_block, pickled, *found, empty))
    if not isinstance(empty, list):
        return graph.array(answers, X.lengths, empty)
    lists = [graph.call("answers", *call) for call in answers]
    return [
        graph.array([(getitem, arrays, which) for arrays in lists], X.lengths, example)
        for which, example in enumerate(empty)
    ]


def _answer_block(answer: LazyPickle, found: Neighbours, empty: Any) -> Any:
    return answer.load()(found) if len(found.rows) else empty
