"""Peak memory of fit + predict, beyond the caller's input and the output. Linux only."""

from __future__ import annotations

import ctypes
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from jobs import SHAPES, Shape, latent, normal, uniform
from scipy import sparse
from timing import Report
from vicini.neighbors import KNeighborsRegressor

MB = 1e6
LARGE = {
    "10M x 3": Shape(uniform, "f8", 10_000_000, 3, 2_000_000),
    "4M x 16": Shape(normal, "f4", 4_000_000, 16, 1000),
    "k = 5,000": Shape(latent, "f8", 100_000, 32, 2000, k=5000),
}
METRICS = ["manhattan", "cosine", "correlation", "canberra", "nan_euclidean"]


def status(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def peak(model: Any, rows: Any, queries: Any) -> float:
    targets = np.ones(rows.shape[0])
    # Gives back what making the data freed, which would otherwise be reused unseen.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    predictions = model.fit(rows, targets).predict(queries)
    return float(status("VmHWM") - before - predictions.nbytes)


def measure(name: str, seed: int) -> tuple[float, float]:
    """The size of the training rows, and the peak."""
    if name == "sparse":
        rng = np.random.default_rng(seed)
        rows = sparse.random_array(
            (100_000, 100_000), density=0.0005, format="csr", random_state=rng
        )
        return rows.data.nbytes + rows.indices.nbytes, peak(KNeighborsRegressor(), rows, rows)
    job = (SHAPES | LARGE).get(name, SHAPES["d128"]).job(name, seed)
    if name in METRICS:
        return job.rows.nbytes, peak(KNeighborsRegressor(metric=name), job.rows, job.queries[:500])
    return job.rows.nbytes, peak(KNeighborsRegressor(job.k), job.rows, job.queries)


def run(seed: int) -> None:
    report = Report("Peak memory", ["Job", "Rows MB", "Peak MB", "2 x rows + 64 MB"])
    for name in [*SHAPES, *LARGE, *METRICS, "sparse"]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
            rows, used = fresh_process.submit(measure, name, seed).result()
        label = f"d128, {name}" if name in METRICS else name
        report.row(label, f"{rows / MB:,.0f}", f"{used / MB:,.0f}", f"{2 * rows / MB + 64:,.0f}")
