"""The jobs that contestants race on: generated shapes and real arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Draw = Callable[[np.random.Generator, int, int], Array]


@dataclass(frozen=True)
class Job:
    name: str
    rows: Array
    targets: Array
    queries: Array
    k: int = 10

    def describe(self) -> str:
        count, columns = self.rows.shape
        return f"{count}x{columns} {self.rows.dtype}, {self.queries.shape[0]} queries, k={self.k}"


def uniform(rng: np.random.Generator, count: int, columns: int) -> Array:
    return rng.random((count, columns))


def normal(rng: np.random.Generator, count: int, columns: int) -> Array:
    return rng.standard_normal((count, columns))


def latent(rng: np.random.Generator, count: int, columns: int) -> Array:
    """Forty clusters on a curved 12-dimensional surface, with noise: like an embedding."""
    centres = rng.normal(scale=2, size=(40, 12))
    hidden = rng.standard_normal((count, 12)) + centres[rng.integers(40, size=count)]
    surface: Array = np.tanh(hidden @ rng.standard_normal((12, columns)) / 8)
    return surface + rng.normal(scale=0.05, size=surface.shape)


def small_integers(rng: np.random.Generator, count: int, columns: int) -> Array:
    return rng.integers(5, size=(count, columns))


def heavy_tailed(rng: np.random.Generator, count: int, columns: int) -> Array:
    """Student's t with two degrees of freedom, which has no variance."""
    return rng.standard_t(2, (count, columns))


def duplicated(rng: np.random.Generator, count: int, columns: int) -> Array:
    """About twenty copies of each row."""
    distinct = normal(rng, count // 20 + 1, columns)
    return distinct[rng.integers(len(distinct), size=count)]


@dataclass(frozen=True)
class Shape:
    draw: Draw
    dtype: str
    rows: int
    columns: int
    queries: int
    k: int = 10
    is_sorted: bool = False

    def job(self, name: str, seed: int) -> Job:
        rng = np.random.default_rng(seed)
        values = self.draw(rng, self.rows + self.queries, self.columns).astype(self.dtype)
        rows = values[: self.rows]
        if self.is_sorted:
            rows = rows[np.argsort(rows[:, 0])]
        return Job(name, rows, rng.random(self.rows), values[self.rows :], self.k)

    def peer_seconds(self) -> float:
        """A rough guess at the best peer's time, by a full scan or by a tree."""
        scanned = self.rows * (0.65 + 0.0125 * self.columns)
        walked = 100 * 1.7 ** min(self.columns, 40) * self.k**0.5
        return 1e-9 * self.queries * (min(scanned, walked) + 100 * self.k)


SHAPES = {
    "d1": Shape(uniform, "f8", 1_000_000, 1, 500_000),
    "d3": Shape(uniform, "f8", 1_000_000, 3, 500_000),
    "d8": Shape(normal, "f8", 200_000, 8, 20_000),
    "d16": Shape(normal, "f8", 100_000, 16, 10_000),
    "d32": Shape(latent, "f8", 100_000, 32, 10_000),
    "d128": Shape(latent, "f4", 100_000, 128, 10_000),
    "d128-gauss": Shape(normal, "f4", 100_000, 128, 10_000),
    "d768": Shape(latent, "f4", 50_000, 768, 5_000),
    "k100": Shape(latent, "f8", 100_000, 32, 10_000, k=100),
    "ties": Shape(small_integers, "f8", 200_000, 4, 50_000),
}


KINDS = {
    "uniform": uniform,
    "clustered": latent,
    "heavy-tailed": heavy_tailed,
    "sorted": normal,
    "duplicated": duplicated,
}
LARGEST_BYTES = 2e9


def is_large(queries: int, peer_seconds: float) -> bool:
    return queries >= 1000 and peer_seconds > 0.1


def random_shapes(
    seed: int, longest_seconds: float, only_large: bool
) -> Iterator[tuple[str, Shape]]:
    """The kinds of data in turn, in sizes that are uniform in their logarithms. A size is drawn
    again if its arrays are too large, or if it would take the peers too long."""
    rng = np.random.default_rng(seed)

    def between(least: int, most: int) -> int:
        return round(float(np.exp(rng.uniform(np.log(least), np.log(most)))))

    for kind, draw in cycle(KINDS.items()):
        while True:
            dtype, rows = str(rng.choice(["f4", "f8"])), between(100, 5_000_000)
            sizes = rows, between(1, 1536), between(1, 1_000_000), between(1, min(rows, 1000))
            shape = Shape(draw, dtype, *sizes, is_sorted=kind == "sorted")
            size = max(rows, shape.queries) * shape.columns * np.dtype(dtype).itemsize
            is_wanted = not only_large or is_large(shape.queries, shape.peer_seconds())
            if is_wanted and size <= LARGEST_BYTES and shape.peer_seconds() <= longest_seconds:
                yield kind, shape
                break


def real_jobs(folder: Path) -> Iterator[Job]:
    """Each `NAME.npz` (holding `X` and `y`), raw and standardised. Every fifth row is a query."""
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as arrays:
            raw, labels = arrays["X"], arrays["y"]
        complete = ~np.isnan(raw).any(axis=1)
        raw = raw[complete].astype("f4" if raw.shape[1] >= 128 else "f8")
        if labels.dtype.kind not in "fiu":
            labels = np.unique(labels, return_inverse=True)[1]
        targets = labels[complete].astype("f8")
        spread = raw.std(axis=0)
        standardised = (raw - raw.mean(axis=0)) / np.where(spread > 0, spread, 1)
        held_out = np.arange(len(raw)) % 5 == 4
        for name, values in ((path.stem, raw), (f"{path.stem}-std", standardised)):
            yield Job(name, values[~held_out], targets[~held_out], values[held_out])
