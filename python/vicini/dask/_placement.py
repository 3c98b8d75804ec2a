"""Spreads the shards evenly, and has Dask take queries to a shard, never a shard to the queries.

Left alone, Dask copies a shard to whichever worker is idle, which must index it again and find the
memory. Worker annotations cannot stop that: optimising an array drops them, a loose restriction
still allows work stealing, and a strict one would wait for ever for a worker that has died.
"""

from __future__ import annotations

from typing import Any

import dask
from dask.delayed import Delayed
from distributed import SchedulerPlugin, futures_of, get_client
from distributed.scheduler import Scheduler, TaskState

SHARD = "shard"


def place(shards: list[Delayed], sources: list[Delayed], lengths: list[int]) -> list[Delayed]:
    """Starts to build the shards, each from its source block, on workers that will keep them."""
    if not (futures := futures_of(sources)):
        # The sources are on no cluster, so the shards too are built in this process.
        return list(dask.persist(*shards))
    client = get_client()
    client.register_plugin(_FollowShards())
    holders = client.who_has(futures)
    workers = _spread(lengths, [holders.get(block.key, ()) for block in sources], client.nthreads())
    placed = {}
    for chosen in set(workers):
        own = [shard for shard, its in zip(shards, workers, strict=True) if its == chosen]
        for shard in client.persist(own, workers=chosen, allow_other_workers=chosen is not None):
            placed[shard.key] = shard
    return [placed[shard.key] for shard in shards]


def check_held(shards: list[Delayed]) -> None:
    """Dask would only report a missing key, and only when the answer is computed."""
    if any(future.status == "cancelled" for future in futures_of(shards)):
        raise RuntimeError(
            "The training rows are gone: the client that fitted this estimator was closed or "
            "restarted, or they were lost and could not be read again. Fit it again."
        )


def _spread(lengths: list[int], holders: list[Any], threads: dict[str, int]) -> list[str | None]:
    """A worker for each block: one that holds it, unless that has its share of the rows already."""
    rows_per_thread = sum(lengths) / max(sum(threads.values()), 1)
    capacity = {worker: count * rows_per_thread for worker, count in threads.items()}
    workers: list[str | None] = [None] * len(lengths)
    for block in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        half = lengths[block] / 2
        local = [worker for worker in holders[block] if capacity.get(worker, 0) > half]
        if chosen := max(local or capacity, key=capacity.__getitem__, default=None):
            workers[block] = chosen
            capacity[chosen] -= lengths[block]
    return workers


class _FollowShards(SchedulerPlugin):
    """Restricts each task that reads a shard to the workers that hold it at the time."""

    name = "vicini-follow-shards"
    idempotent = True

    async def start(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler

    def transition(self, key: Any, start: str, finish: str, *args: Any, **kwargs: Any) -> None:
        task = self._scheduler.tasks[key]
        if finish == "memory" and _is_shard(task):
            self._restrict(task.dependents, task)
        elif finish == "waiting":
            for shard in filter(_is_shard, task.dependencies):
                self._restrict({task}, shard)

    def remove_worker(
        self, scheduler: Scheduler, worker: str, *, stimulus_id: str, **kwargs: Any
    ) -> None:
        """A worker that retires hands its shards on, and their readers must follow."""
        for shard in list(filter(_is_shard, scheduler.tasks.values())):
            self._restrict(shard.dependents, shard)
            stranded = [task.key for task in shard.dependents if task.state == "no-worker"]
            scheduler.transitions(dict.fromkeys(stranded, "released"), stimulus_id)

    def _restrict(self, readers: set[TaskState], shard: TaskState) -> None:
        holders = {worker.address for worker in shard.who_has or ()}
        self._scheduler.set_restrictions({task.key: holders for task in readers})


def _is_shard(task: TaskState) -> bool:
    return bool(task.prefix.name == f"vicini-{SHARD}")
