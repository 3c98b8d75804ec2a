"""Fit + predict through Python, against the fastest peer on each job."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import numpy as np
import peers
from jobs import Array, Job
from timing import Report, best_times, once

CHECKED_QUERIES = 40


def plain_scan(job: Job, query: Array) -> float:
    keys = np.zeros(len(job.rows))
    for column, value in zip(job.rows.T, query.astype(float), strict=True):
        keys += (column.astype(float) - value) ** 2
    candidates = np.flatnonzero(keys <= np.partition(keys, job.k - 1)[job.k - 1])
    nearest = candidates[np.argsort(keys[candidates], kind="stable")[: job.k]]
    return float(job.targets[nearest].mean())


def check(job: Job, predictions: Array) -> None:
    by_column = Job(job.name, np.asfortranarray(job.rows), job.targets, job.queries, job.k)
    for query in np.linspace(0, len(job.queries) - 1, CHECKED_QUERIES).astype(int):
        expected = plain_scan(by_column, job.queries[query])
        if not np.isclose(predictions[query], expected, rtol=1e-12, atol=0):
            raise SystemExit(f"{job.name}, query {query}: {predictions[query]}, not {expected}")


def contenders(job: Job) -> list[str]:
    """The peers that might be fastest. Each fits in full, and predicts ever more of the queries
    until it finishes or is clearly beaten: some would otherwise take an hour."""
    estimates: dict[str, float] = {}
    for name, fit in peers.installed().items():
        if name == "pykdtree" and job.rows.shape[1] > 127:  # It refuses more.
            continue
        fit_seconds, predict = once(partial(fit, job))
        predict(job.queries[:2])
        count = 64
        while True:
            count = min(count, len(job.queries))
            seconds, _ = once(partial(predict, job.queries[:count]))
            estimates[name] = fit_seconds + seconds * len(job.queries) / count
            if seconds > 0.3 or count == len(job.queries):
                break
            count *= 4
    return [
        name for name, estimate in estimates.items() if estimate < 2.5 * min(estimates.values())
    ]


def fit_and_predict(fit: peers.Fit, job: Job) -> Array:
    return fit(job)(job.queries)


def run(title: str, jobs: Iterable[Job]) -> None:
    headings = ["Job", "Size", "Fastest peer", "Peer ms", "vicini ms", "Ratio", "Peer agrees"]
    report = Report(title, headings)
    for job in jobs:
        fits = {name: peers.PEERS[name] for name in contenders(job)} | {"vicini": peers.vicini}
        results = best_times(
            {name: partial(fit_and_predict, fit, job) for name, fit in fits.items()}
        )
        seconds, predictions = results.pop("vicini")
        check(job, predictions)
        fastest = min(results, key=lambda name: results[name][0])
        agreement = np.isclose(results[fastest][1], predictions, rtol=1e-5).mean()
        report.race(
            [job.name, job.describe(), fastest], results[fastest][0], seconds, f"{agreement:.1%}"
        )
    report.close()
