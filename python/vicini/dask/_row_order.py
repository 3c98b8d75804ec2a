"""Refuses X and y whose rows Dask may put in different orders.

Dask promises no order of rows after a shuffle, which `merge`, `set_index`, `sort_values`,
`drop_duplicates` and `groupby` also use. Rows that come out of one shuffle match each other. But
`.values` optimises each selection of columns separately, and so gives X and y a shuffle each. Their
orders then depend on timing, and on how many Parquet files the optimiser joined into a partition.

An array no longer knows its frame, so it cannot be mended. Its tasks do show the shuffle.
"""

from __future__ import annotations

import re
from typing import Any

import dask
from dask.core import get_dependencies
from dask.task_spec import Task
from distributed import futures_of, wait

from ._blocks import Blocks

# A step inside each kind of shuffle or join. Names of results would not do: persisting keeps them.
SHUFFLE_STEP = re.compile(
    r"shuffle-transfer|hash-join-transfer|shuffle-partition|inter-broadcastjoin"
    r"|split-(stage-\d+-)?(task|simple)shuffle"
)


def check_same_order(X: Blocks, other: Blocks, name: str) -> None:
    """`other`, called `name`, must have a row for each row of `X`, in the same order."""
    sides = X, other
    # Merged as Dask will merge them: of two tasks with one key, only one is run.
    graph = {**X.parts[0].dask, **other.parts[0].dask}
    own = _own_shuffles([[part.key for part in side.parts] for side in sides], graph)
    futures = [futures_of(side.parts[0]) for side in sides]
    if not any(own) and all(futures):
        # Only the scheduler knows where persisted blocks came from. Their order no longer changes,
        # so a shuffle on one side is sound: the other side may have been copied from it.
        # Waiting ensures that their tasks have reached it.
        wait(futures)
        keys = [[future.key for future in side] for side in futures]
        past = futures[0][0].client.run_on_scheduler(_own_past_shuffles, keys)
        own = past if all(past) else own
    if any(mine and not _is_sorted_uniquely(side) for mine, side in zip(own, sides, strict=True)):
        raise ValueError(
            f"The rows of X and {name} may not be in the same order: they do not come from the "
            "same shuffle (of a shuffle, merge, set_index, sort_values, drop_duplicates or "
            "groupby). Dask shuffles a frame again for each .values, .to_dask_array() or "
            ".persist() of some of its columns. Pass columns of one frame, such as "
            "frame[['a', 'b']] and frame['y'], or take both from frame.persist()."
        )


def _own_past_shuffles(keys: list[list[Any]], dask_scheduler: Any) -> tuple[set[str], set[str]]:
    return _own_shuffles(keys, {key: task.run_spec for key, task in dask_scheduler.tasks.items()})


def _own_shuffles(keys: list[list[Any]], graph: dict[Any, Any]) -> tuple[set[str], set[str]]:
    """For each of two sides, the shuffles that order its rows and not the other's."""
    first, second = (_last_shuffles(side, graph) for side in keys)
    return first - second, second - first


def _last_shuffles(keys: list[Any], graph: dict[Any, Any]) -> set[str]:
    """Follows the rows of these blocks back, as far as the first shuffle on each path."""
    shuffles, seen, stack = set(), set(keys), list(keys)
    while stack:
        if (key := stack.pop()) not in graph:
            continue
        if name := _shuffle_name(key, graph[key]):
            shuffles.add(name)
            continue
        inputs = get_dependencies(graph, task=[graph[key]])
        # Beside an input in several blocks, one in a single block is a total or a look-up table.
        in_blocks = {k for k in inputs if isinstance(k, tuple) and (k[0], 1, *k[2:]) in graph}
        stack += (unseen := (in_blocks or inputs) - seen)
        seen |= unseen
    return shuffles


def _shuffle_name(key: Any, task: Any) -> str | None:
    """The shuffle of which this task, or one that was fused into it, is a step."""
    name = str(key[0] if isinstance(key, tuple) else key)
    if SHUFFLE_STEP.search(name):
        return name
    if isinstance(task, Task) and task.has_subgraph():
        return next(filter(None, (_shuffle_name(*step) for step in task.args[0].items())), None)
    # `small.merge(large)` needs no shuffle, but puts each block in the order of the small frame.
    if isinstance(task, Task) and name.startswith("blockwisemerge-"):
        left_block, own_block = task.args[0].key[1:], key[1:]
        return name if left_block != own_block else None
    return None


def _is_sorted_uniquely(side: Blocks) -> bool:
    """A frame that is sorted by an index without duplicates has only one possible order."""
    rises = dask.delayed(lambda part: part.index.is_monotonic_increasing and part.index.is_unique)
    return side.has_divisions and all(dask.compute(*map(rises, side.parts)))
