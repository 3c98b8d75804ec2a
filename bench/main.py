"""Races vicini against its peers, checks the answers, and prints the ratios as Markdown."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from pathlib import Path

import accuracy
import chart
import cliffs
import comparables
import drop_in
import filters
import imputation
import memory
import missing_cells
import peers
import promises
import race
import rare_classes
import scale_out
import settings
import stress
import suite
import tables
import threadpoolctl
import vectors
import web
from jobs import SHAPES, Job, real_jobs

RACES = ["shapes", "random", "real", "rust", "batches", "settings", "drop-in"]
SUITES = [
    *RACES,
    "memory",
    "stress",
    "tables",
    "vectors",
    "filters",
    "cliffs",
    "suite",
    "accuracy",
    "comparables",
    "promises",
    "imputation",
    "web",
    "scale-out",
]


def main() -> None:
    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; by default all")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("VICINI_DATA"),
        help="the folder of public data sets, for the suites that need it",
    )
    parser.add_argument("--only", nargs="+", default=[], help="run only the jobs with these names")
    parser.add_argument("--seed", type=int, default=0, help="for the generated data")
    parser.add_argument("--count", type=int, default=40, help="how many random shapes to draw")
    parser.add_argument(
        "--longest",
        type=float,
        default=3,
        help="draw a random shape again if a peer would need more seconds than this",
    )
    parser.add_argument(
        "--large",
        action="store_true",
        help="draw only random shapes of 1,000 queries or more, that should take a peer over 0.1 s",
    )
    parser.add_argument("--chart", type=Path, help="draw the races' ratios in this SVG file")
    options = parser.parse_args()
    suites = options.suites or SUITES
    if unknown := set(suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()!r}")

    need_data = {"real", "suite", "accuracy", "comparables"}
    if not options.data and (left_out := need_data.intersection(suites)):
        print(f"Left out, since --data names no folder: {', '.join(sorted(left_out))}")
        suites = [name for name in suites if name not in left_out]

    import_module("faiss")
    kernels = {pool.get("architecture") for pool in threadpoolctl.threadpool_info()} - {None}
    print(f"{peers.CORES} cores; OpenBLAS kernels: {', '.join(sorted(kernels))}")

    def chosen(name: str) -> bool:
        return not options.only or name in options.only

    def shapes() -> Iterator[Job]:
        return (shape.job(name, options.seed) for name, shape in SHAPES.items() if chosen(name))

    def real() -> Iterator[Job]:
        jobs = real_jobs(options.data / "arrays") if options.data else []
        return (job for job in jobs if chosen(job.name))

    races = {}
    if "shapes" in suites:
        races["Ten shapes"] = race.run("Ten shapes", shapes())
    if "random" in suites:
        races["Random shapes"] = race.run_random(
            options.seed, options.count, options.longest, options.large
        )
    if "real" in suites:
        races["Real arrays"] = race.run("Real arrays", real())
    if options.chart:
        chart.draw(races, options.chart)
    if "rust" in suites:
        race.run_rust(chain(shapes(), real()))
    if "batches" in suites:
        race.run_batches(shapes())
    if "settings" in suites:
        settings.run(chain(shapes(), real()))
    if "drop-in" in suites:
        drop_in.run(options.seed, options.only)
    if "memory" in suites:
        memory.run(options.seed)
    if "stress" in suites:
        stress.run(options.seed)
    if "scale-out" in suites:
        scale_out.run(options.seed)
    if "web" in suites:
        web.run(options.seed)
    if "tables" in suites:
        tables.run(options.seed)
    if "vectors" in suites:
        vectors.run(options.seed)
    if "filters" in suites:
        filters.run(options.seed, options.only)
    if "cliffs" in suites:
        cliffs.run(options.seed)
    if "promises" in suites:
        promises.run(options.data, options.seed, options.only)
        if not options.only:
            missing_cells.run(options.data, options.seed)
            rare_classes.run(options.seed)
    if "imputation" in suites:
        imputation.run(options.data, options.seed, options.only)
    if "suite" in suites:
        suite.run(options.data, options.seed, options.only)
    if "comparables" in suites:
        comparables.run(options.data)
    if "accuracy" in suites:
        accuracy.run(options.data, options.seed, options.only)


if __name__ == "__main__":
    main()
