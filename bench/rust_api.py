"""Times a job through a Rust API, by way of the program in `rust/`."""

from __future__ import annotations

import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from jobs import Array, Job

ROOT = Path(__file__).parents[1]
# kiddo is compiled for each column count. Past this many, a full scan beats it.
MOST_COLUMNS = 11


@cache
def program() -> Path:
    build = ["cargo", "build", "--release", "--quiet", "--target-dir", "target"]
    subprocess.run([*build, "--manifest-path", "bench/rust/Cargo.toml"], cwd=ROOT, check=True)
    return ROOT / "target/release/vicini-bench"


def suits_kiddo(job: Job) -> bool:
    return bool(job.rows.shape[1] <= MOST_COLUMNS)


def best_time(contestant: str, job: Job) -> tuple[float, Array]:
    """The least seconds for fit + predict, and the predictions."""
    sizes = (job.rows.itemsize, *job.rows.shape, job.k)
    given = b"".join(array.tobytes() for array in (job.targets, job.rows, job.queries))
    output = subprocess.check_output([str(program()), contestant, *map(str, sizes)], input=given)
    numbers = np.frombuffer(output)
    return float(numbers[0]), numbers[1:]
