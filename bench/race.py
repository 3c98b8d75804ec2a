"""Races vicini against the fastest peer on each job."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import peers
import rust_api
from jobs import Array, Job, is_large, random_shapes
from timing import Report, best_times, once, summary

CHECKED_QUERIES = 40
CHECKED_CELLS = 100_000_000
# A peer whose estimate is this many times the best is not raced.
MARGIN = 1.7
SCANS = ("faiss", "intelex brute", "sklearn brute", "vicini")
# On fewer, a scanning peer is several times slower for each query.
FULL_SPEED_QUERIES = 1024


def plain_scan(job: Job, query: Array) -> float:
    keys = np.zeros(len(job.rows))
    for column, value in zip(job.rows.T, query.astype(float), strict=True):
        keys += (column.astype(float) - value) ** 2
    candidates = np.flatnonzero(keys <= np.partition(keys, job.k - 1)[job.k - 1])
    nearest = candidates[np.argsort(keys[candidates], kind="stable")[: job.k]]
    return float(job.targets[nearest].mean())


def check(job: Job, predictions: Array) -> None:
    by_column = replace(job, rows=np.asfortranarray(job.rows))
    count = min(CHECKED_QUERIES, len(job.queries), 1 + CHECKED_CELLS // job.rows.size)
    for query in np.linspace(0, len(job.queries) - 1, count).astype(int):
        expected = plain_scan(by_column, job.queries[query])
        if not np.isclose(predictions[query], expected, rtol=1e-12, atol=0):
            raise SystemExit(f"{job.name}, query {query}: {predictions[query]}, not {expected}")


def estimate(fit: peers.Fit, job: Job, growth: float = 1, fewest_queries: int = 1) -> float:
    """The time of a fit `growth` times as large, and of all the queries, from some of them."""
    # The first fit pays for imports, and the second shows what does not grow with the rows.
    tiny = replace(job, rows=job.rows[:50], targets=job.targets[:50], k=1)
    overhead = min(once(partial(fit, tiny))[0] for _ in range(2))
    fit_seconds, predict = once(partial(fit, job))
    fit_seconds += max(0, fit_seconds - overhead) * (growth - 1)
    predict(job.queries[:2])
    count = max(32, fewest_queries)
    while True:
        count = min(count, len(job.queries))
        seconds, _ = once(partial(predict, job.queries[:count]))
        if seconds > 0.04 or count == len(job.queries):
            return fit_seconds + seconds * len(job.queries) / count
        count *= 4


def contenders(job: Job) -> list[str]:
    """The peers that might be fastest; some of the rest would take an hour. A trial on a sample of
    the rows gives each a least time, and those still in the running are tried on all."""
    step = min(max(1, job.rows.size // 200_000), max(1, len(job.rows) // (4 * job.k)))
    sample = replace(job, rows=job.rows[::step].copy(), targets=job.targets[::step].copy())
    fits = peers.suited_to(job)
    fewest = {name: FULL_SPEED_QUERIES if name in SCANS else 1 for name in fits}
    least = {name: estimate(fit, sample, step, fewest[name]) for name, fit in fits.items()}
    times: dict[str, float] = {}
    for name in sorted(least, key=least.__getitem__):
        if not times or least[name] < MARGIN * min(times.values()):
            times[name] = least[name] if step == 1 else estimate(fits[name], job, 1, fewest[name])
    return [name for name, seconds in times.items() if seconds < MARGIN * min(times.values())]


def fit_and_predict(fit: peers.Fit, job: Job) -> Array:
    return fit(job)(job.queries)


class Result(NamedTuple):
    queries: int
    peer_seconds: float
    seconds: float


def run(title: str, jobs: Iterable[Job], with_kiddo: bool = False) -> list[Result]:
    headings = ["Job", "Size", "Fastest peer", "Peer ms", "vicini ms", "Ratio", "Peer agrees"]
    report, results = Report(title, headings), []
    for job in jobs:
        fits = {name: peers.PEERS[name] for name in contenders(job)} | {"vicini": peers.vicini}
        times = best_times({name: partial(fit_and_predict, fit, job) for name, fit in fits.items()})
        seconds, predictions = times.pop("vicini")
        check(job, predictions)
        if with_kiddo and rust_api.suits_kiddo(job):
            times["kiddo"] = rust_api.best_time("kiddo", job)
        fastest = min(times, key=lambda name: times[name][0])
        theirs, their_predictions = times[fastest]
        agreement = np.isclose(their_predictions, predictions, rtol=1e-5).mean()
        report.race([job.name, job.describe(), fastest], theirs, seconds, f"{agreement:.1%}")
        results.append(Result(len(job.queries), theirs, seconds))
    report.close()
    return results


def run_random(seed: int, count: int, longest_seconds: float, only_large: bool) -> list[Result]:
    """Returns the large jobs."""
    shapes = islice(random_shapes(seed, longest_seconds, only_large), count)
    jobs = (shape.job(kind, seed + number) for number, (kind, shape) in enumerate(shapes))
    results = run("Random shapes", jobs, with_kiddo=True)
    large = [result for result in results if is_large(result.queries, result.peer_seconds)]
    if large:
        ratios = [result.peer_seconds / result.seconds for result in large]
        print(f"On the {len(large)} large jobs: {summary(ratios)}")
    return large


def run_rust(jobs: Iterable[Job]) -> None:
    report = Report("The Rust API", ["Job", "kiddo ms", "vicini ms", "Ratio", "kiddo agrees"])
    for job in filter(rust_api.suits_kiddo, jobs):
        (theirs, expected), (ours, found) = (
            rust_api.best_time(name, job) for name in ("kiddo", "vicini")
        )
        check(job, found)
        report.race([job.name], theirs, ours, f"{np.isclose(expected, found).mean():.1%}")
    report.close()


def run_batches(jobs: Iterable[Job]) -> None:
    """Predict alone, on a model that is already fitted."""
    headings = ["Job", "Queries", "Fastest peer", "Peer ms", "vicini ms", "Ratio"]
    report = Report("Small batches", headings)
    for job in jobs:
        # Among many columns a tree only scans, and more slowly than the peers that are made for it.
        is_wide = job.rows.shape[1] > 32
        fits = peers.suited_to(job) | {"vicini": peers.vicini}
        models = {name: fit(job) for name, fit in fits.items() if name in SCANS or not is_wide}
        for count in (1, 10, 100):
            calls = {name: partial(model, job.queries[:count]) for name, model in models.items()}
            first = {name: min(once(call)[0], once(call)[0]) for name, call in calls.items()}
            leaders = sorted(calls.keys() - {"vicini"}, key=first.__getitem__)[:2]
            times = best_times({name: calls[name] for name in [*leaders, "vicini"]}, rounds=1)
            seconds, predictions = times.pop("vicini")
            check(replace(job, queries=job.queries[:count]), predictions)
            fastest = min(times, key=lambda name: times[name][0])
            report.race([job.name, str(count), fastest], times[fastest][0], seconds)
    report.close()
