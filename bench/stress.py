"""Jobs of ten times the usual size, each in a fresh process under a memory cap. Linux only."""

from __future__ import annotations

import io
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from installed import COMMAND
from process import measure
from timing import Report, once
from vicini.neighbors import KNeighborsRegressor

MB = 10**6
CHECKED_QUERIES = 4
FILE_K = 10


class Arrays(NamedTuple):
    rows: int
    columns: int
    dtype: str
    queries: int
    k: int = 10

    def megabytes(self) -> int:
        return self.rows * self.columns * np.dtype(self.dtype).itemsize // MB


ARRAYS = {
    "10M x 8": Arrays(10_000_000, 8, "f8", 100_000),
    "1M x 128": Arrays(1_000_000, 128, "f4", 2000),
    "10k x 10,000": Arrays(10_000, 10_000, "f4", 1000),
    "200k x 16, k = 10,000": Arrays(200_000, 16, "f8", 10_000, k=10_000),
}


def spot_check(rows: Any, targets: Any, queries: Any, predictions: Any, k: int) -> None:
    assert len(predictions) == len(queries)
    pieces = np.array_split(rows, 1 + rows.size // 10**6)
    for at in np.linspace(0, len(queries) - 1, CHECKED_QUERIES, dtype=int):
        query = queries[at].astype(float)
        squares = np.concatenate([np.square(piece - query).sum(axis=1) for piece in pieces])
        expected = targets[np.argpartition(squares, k)[:k]].mean()
        np.testing.assert_allclose(predictions[at], expected, rtol=1e-9)


def fit_and_predict(job: Arrays, seed: int) -> float:
    rng = np.random.default_rng(seed)
    dtype: Any = job.dtype
    rows, queries = (rng.random((count, job.columns), dtype) for count in (job.rows, job.queries))
    targets = rng.random(job.rows)
    seconds, predictions = once(
        lambda: KNeighborsRegressor(job.k).fit(rows, targets).predict(queries)
    )
    spot_check(rows, targets, queries, predictions, job.k)
    return seconds


def csv(cells: Any, digits: int) -> bytes:
    text = io.BytesIO()
    np.savetxt(text, cells, f"%.{digits}f", ",")
    return text.getvalue()


def file_to_file(
    rows: Any, targets: Any, block: Any, digits: int, copies: int, cap: int
) -> tuple[int, float, float]:
    """Predicts for `copies` of a block of queries, whose first columns are those of `rows`.

    Gives the larger input's bytes, the seconds and the peak.
    """
    names = [f"x{column}" for column in range(block.shape[1])]
    with TemporaryDirectory() as folder:
        train, asked, out = (Path(folder, f"{name}.csv") for name in ("train", "asked", "out"))
        header = ",".join([*names[: rows.shape[1]], "y\n"]).encode()
        train.write_bytes(header + csv(np.c_[rows, targets], digits))
        with asked.open("wb") as file:
            file.writelines([f"{','.join(names)}\n".encode(), *[csv(block, digits)] * copies])
        flags = ["--target", "y", "-k", str(FILE_K), "--scale", "none"]
        seconds, peak = measure(
            COMMAND, "predict", train, asked, *flags, "-o", out, cap_bytes=cap * MB
        )
        with out.open("rb") as lines:
            next(lines)
            first = b"".join(next(lines) for _ in block)
            assert all(lines.read(len(first)) == first for _ in range(copies - 1))
            assert not lines.read(1)
        predictions = [float(line.rpartition(b",")[2]) for line in first.splitlines()]
        spot_check(rows, targets, block[:, : rows.shape[1]], predictions, FILE_K)
        return max(train.stat().st_size, asked.stat().st_size), seconds, peak


def run(seed: int) -> None:
    report = Report(
        "Ten times the usual size", ["Job", "Queries", "Input MB", "Cap MB", "Peak MB", "Seconds"]
    )

    def show(name: str, queries: int, size: int, cap: int, peak: float, seconds: float) -> None:
        figures = (f"{figure:,.0f}" for figure in (queries, size, cap, peak / MB))
        report.row(name, *figures, f"{seconds:.1f}")

    for name, job in ARRAYS.items():
        # The caller's rows, twice that for vicini, and Python with its libraries.
        cap = 3 * job.megabytes() + 600
        seconds, _, peak = measure(sys.executable, __file__, name, str(seed), cap_bytes=cap * MB)
        show(name, job.queries, job.megabytes(), cap, peak, seconds)

    rng = np.random.default_rng(seed)
    for name, shape, block_shape, digits, copies, cap in [
        ("The command, 2 GB of queries", (100_000, 3), (50_000, 10), 9, 334, 400),
        ("The command, 2k x 10,000", (2000, 10_000), (500, 10_000), 4, 1, 1200),
    ]:
        rows, targets, block = (
            rng.random(size).round(digits) for size in (shape, shape[0], block_shape)
        )
        size, seconds, peak = file_to_file(rows, targets, block, digits, copies, cap)
        show(name, len(block) * copies, size // MB, cap, peak, seconds)


if __name__ == "__main__":
    print(fit_and_predict(ARRAYS[sys.argv[1]], int(sys.argv[2])))
