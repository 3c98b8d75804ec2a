"""Timing and reporting, shared by the suites."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

# Idle OpenMP threads spin for a while, and would slow whoever runs next.
PAUSE_SECONDS = 0.25


def once(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best_times(
    contestants: Mapping[str, Callable[[], Any]],
    rounds: int = 3,
    pause_seconds: float = PAUSE_SECONDS,
) -> dict[str, tuple[float, Any]]:
    """Each contestant's best time and its result. They take turns, so that they share any noise."""
    best: dict[str, tuple[float, Any]] = {}
    for _ in range(rounds):
        for name, work in contestants.items():
            if name in best and best[name][0] > 5:
                continue
            time.sleep(pause_seconds)
            # Short jobs repeat, since the first run after a pause finds the cores asleep.
            spent = 0.0
            while spent < 0.1:
                seconds, result = once(work)
                spent += seconds
                if name not in best or seconds < best[name][0]:
                    best[name] = seconds, result
    return best


class Report:
    """Prints a Markdown table as its rows arrive."""

    def __init__(self, title: str, headings: Sequence[str]) -> None:
        self.ratios: list[float] = []
        print(f"\n## {title}\n")
        self.row(*headings)
        self.row(*["---"] * len(headings))

    def row(self, *cells: str) -> None:
        print(f"| {' | '.join(cells)} |", flush=True)

    def race(self, cells: Sequence[str], theirs: float, ours: float, *notes: str) -> None:
        self.ratios.append(theirs / ours)
        self.row(*cells, milliseconds(theirs), milliseconds(ours), f"{theirs / ours:.1f}x", *notes)

    def close(self) -> None:
        if self.ratios:
            print(f"\nIn all: {summary(self.ratios)}")


def summary(ratios: Sequence[float]) -> str:
    return f"geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x."


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{0 if seconds >= 0.1 else 1 if seconds >= 0.001 else 4}f}"
