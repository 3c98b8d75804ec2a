"""Two single-thread Dask workers against one, for too many queries and for too many rows."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import vicini.dask
from distributed import Client, LocalCluster, wait
from timing import Report, best_times
from vicini.neighbors import KNeighborsRegressor

COLUMNS, K = 32, 10
CHECKED_QUERIES = 2000


def normal(seed: int, rows: int, blocks: int) -> Any:
    """Made on the workers, and the same each time."""
    rng = da.random.default_rng(seed)
    return rng.standard_normal((rows, COLUMNS), dtype=np.float32, chunks=(rows // blocks, COLUMNS))


def targets(rows: Any) -> Any:
    return rows[:, 0].astype(np.float64)


def many_queries(_: Any, queries: Any, model: Any) -> Any:
    """Includes sending the model."""
    return vicini.dask.predict(model, queries).compute()


def many_rows(rows: Any, queries: Any, _: Any) -> Any:
    """Includes the fit."""
    model = vicini.dask.KNeighborsRegressor(K, n_jobs=1).fit(rows, targets(rows))
    return model.predict(queries).compute()


# The rows and their blocks, the queries and theirs, and the work.
JOBS = {
    "Many queries": (50_000, 1, 240_000, 24, many_queries),
    "Many rows": (600_000, 4, 20_000, 4, many_rows),
}


def on(client: Client, work: Callable[..., Any], *arguments: Any) -> Any:
    with client.as_current():
        return work(*arguments)


def start(workers: int, stack: ExitStack) -> Client:
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # With no dashboard, the scheduler would still take its port for health checks.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    client: Client = stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))
    # Otherwise the first round would time the imports.
    client.run(exec, "import vicini.dask", {})
    return client


def run(seed: int) -> None:
    headings = ["Job", "Rows", "Queries", "1 worker ms", "2 workers ms", "Ratio"]
    report = Report(f"Scaling out on Dask, {COLUMNS} columns, k = {K}", headings)
    with ExitStack() as stack:
        clients = {"one": start(1, stack), "two": start(2, stack)}
        for name, (row_count, shards, query_count, blocks, work) in JOBS.items():
            rows, queries = normal(seed, row_count, shards), normal(seed + 1, query_count, blocks)
            all_rows, all_queries = (array.compute(scheduler="sync") for array in (rows, queries))
            model = KNeighborsRegressor(K, n_jobs=1).fit(all_rows, targets(all_rows))
            contestants = {}
            for label, client in clients.items():
                held = client.persist([rows, queries])
                on(client, wait, held)
                contestants[label] = partial(on, client, work, *held, model)
            (one, first), (two, second) = best_times(contestants, rounds=2).values()

            checked = slice(None, None, query_count // CHECKED_QUERIES)
            np.testing.assert_array_equal(first, second)
            np.testing.assert_array_equal(second[checked], model.predict(all_queries[checked]))
            report.race([name, f"{row_count:,}", f"{query_count:,}"], one, two)
    report.close()
