"""What filters and `kneighbors` cost, beside an unfiltered `predict` on the same million rows."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import vicini
from timing import Report, best_times

ROWS, K = 1_000_000, 10
SHARES = [0.5, 0.01, 0.0001]
# The side of the square that places lie in, in degrees and in kilometres.
DEGREES, KILOMETRES = 2.0, 222.4
Columns = dict[str, Any]


def shapes(random: np.random.Generator) -> Iterator[tuple[str, Columns, int]]:
    """Each one's name, its columns, and how many of their last rows are queries."""
    for width, queries in ((3, 20_000), (8, 5000)):
        cells = random.random((width, ROWS + queries))
        yield f"{width} columns", {f"x{at}": own for at, own in enumerate(cells)}, queries
    centres = random.normal(size=(200, 64)).astype(np.float32)
    vectors = centres[random.integers(0, 200, ROWS + 2000)]
    vectors += 0.5 * random.standard_normal(vectors.shape, np.float32)
    yield "clustered vectors of 64", {"vector": vectors}, 2000


def filters(
    random: np.random.Generator, total: int, share: float
) -> dict[str, tuple[Columns, Columns]]:
    """For each filter, the columns and the options under which it passes that share of the rows."""
    uniform, is_query = random.random(total), np.arange(total) >= ROWS
    place = dict(zip(("lat", "lon"), DEGREES * random.random((2, total)), strict=True))
    # Queries keep off the edges, where fewer rows would pass.
    radius = np.sqrt(share / np.pi)
    for cells in place.values():
        cells[is_query] = DEGREES * radius + cells[is_query] * (1 - 2 * radius)
    inner = np.where(is_query, share / 2 + uniform * (1 - share), uniform)
    return {
        "same": ({"key": np.floor(uniform / share)}, {"same": ["key"]}),
        "different": ({"key": 2.0 * ((uniform < share) & ~is_query)}, {"different": ["key"]}),
        "before": ({"key": np.where(is_query, share, uniform)}, {"before": "key"}),
        "within": ({"key": inner}, {"within": {"key": share / 2}}),
        "within_km": (place, {"within_km": KILOMETRES * radius}),
    }


def fitted(features: Columns, others: Columns, options: Columns, y: Any) -> tuple[Any, Columns]:
    """The model, and its queries."""
    columns = features | others
    model = vicini.Regressor(K, features=list(features), **options)
    model.fit({name: cells[:ROWS] for name, cells in columns.items()}, y)
    return model, {name: cells[ROWS:] for name, cells in columns.items()}


def ratio(work: Callable[[], Any], plain: Callable[[], Any]) -> str:
    times = best_times({"work": work, "plain": plain}, rounds=2, pause_seconds=0)
    return f"{times['work'][0] / times['plain'][0]:.2f}"


def run(seed: int, only: list[str]) -> None:
    warnings.simplefilter("ignore")
    random = np.random.default_rng(seed)
    headings = ["Rows", "Search", *(f"{share:.2%} pass" for share in SHARES)]
    report = Report(f"Time over that of an unfiltered predict: {ROWS:,} rows, k = {K}", headings)
    for name, features, count in shapes(random):
        if only and name not in only:
            continue
        y = random.normal(size=ROWS)
        model, queries = fitted(features, {}, {}, y)
        plain = partial(model.predict, queries)
        report.row(
            name,
            "kneighbors, unfiltered",
            ratio(partial(model.kneighbors, queries, K), plain),
            "",
            "",
        )
        by_share = [filters(random, ROWS + count, share) for share in SHARES]
        for kind in by_share[0]:
            models = (fitted(features, *own[kind], y) for own in by_share)
            report.row(
                name, kind, *(ratio(partial(own.predict, asked), plain) for own, asked in models)
            )
