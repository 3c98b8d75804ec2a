"""Races vicini against its peers, checks the answers, and prints the ratios as Markdown."""

from __future__ import annotations

import argparse
import os
import subprocess
from importlib import import_module
from pathlib import Path

import accuracy
import drop_in
import memory
import peers
import race
import tables
import threadpoolctl
import web
from jobs import SHAPES, real_jobs

SUITES = ["shapes", "real", "rust", "drop-in", "memory", "tables", "accuracy", "web"]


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
    options = parser.parse_args()
    suites = options.suites or SUITES
    if unknown := set(suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()!r}")

    if not options.data and (left_out := {"real", "accuracy"}.intersection(suites)):
        print(f"Left out, since --data names no folder: {', '.join(sorted(left_out))}")
        suites = [suite for suite in suites if suite not in left_out]

    import_module("faiss")
    kernels = {pool.get("architecture") for pool in threadpoolctl.threadpool_info()} - {None}
    print(f"{peers.CORES} cores; OpenBLAS kernels: {', '.join(sorted(kernels))}")

    def chosen(name: str) -> bool:
        return not options.only or name in options.only

    if "shapes" in suites:
        jobs = (shape.job(name, options.seed) for name, shape in SHAPES.items() if chosen(name))
        race.run("Generated shapes", jobs)
    if "real" in suites:
        race.run(
            "Real arrays", (job for job in real_jobs(options.data / "arrays") if chosen(job.name))
        )
    if "rust" in suites:
        manifest = Path(__file__).parent / "rust/Cargo.toml"
        subprocess.run(
            ["cargo", "run", "--release", "--quiet", "--manifest-path", manifest], check=True
        )
    if "drop-in" in suites:
        drop_in.run(options.seed, options.only)
    if "memory" in suites:
        memory.run(options.seed)
    if "web" in suites:
        web.run(options.seed)
    if "tables" in suites:
        tables.run(options.seed)
    if "accuracy" in suites:
        accuracy.run(options.data, options.seed, options.only)


if __name__ == "__main__":
    main()
