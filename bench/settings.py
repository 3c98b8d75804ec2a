"""vicini against itself: one thread against all, and the planner against each forced path."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import peers
from jobs import Job
from race import estimate, fit_and_predict
from timing import Report, best_times, milliseconds


def fit(**options: Any) -> peers.Fit:
    return partial(peers.estimator, "vicini.neighbors", **options)


def run(jobs: Iterable[Job]) -> None:
    headings = ["Job", "ms", "Best forced path", "Planner takes", "All threads gain"]
    report = Report("Threads and the planner", headings)
    for job in jobs:
        paths = {name: fit(algorithm=name) for name in ("kd_tree", "brute")}
        few = replace(job, queries=job.queries[:20_000])
        guesses = {name: estimate(path, few) for name, path in paths.items()}
        fits = {name: paths[name] for name in paths if guesses[name] < 3 * min(guesses.values())}
        calls = {name: partial(fit_and_predict, each, job) for name, each in fits.items()}
        calls["auto"] = partial(fit_and_predict, fit(), job)
        for threads in (1, -1):
            calls[f"on {threads}"] = partial(fit(n_jobs=threads)(job), job.queries)
        times = best_times(calls, rounds=2, pause_seconds=0)
        seconds, expected = times["auto"]
        for _, predictions in times.values():
            np.testing.assert_array_equal(predictions, expected)
        best = min(fits, key=lambda name: times[name][0])
        planned, gain = seconds / times[best][0], times["on 1"][0] / times["on -1"][0]
        report.row(job.name, milliseconds(seconds), best, f"{planned:.2f}x", f"{gain:.2f}x")
