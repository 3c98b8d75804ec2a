"""Draws each race's ratio against the time that the peer took."""

from __future__ import annotations

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from race import Result


def draw(races: dict[str, list[Result]], path: Path) -> None:
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log")
    for (title, results), marker in zip(races.items(), "os^", strict=False):
        peer_seconds = [result.peer_seconds for result in results]
        ratios = [result.peer_seconds / result.seconds for result in results]
        axes.scatter(peer_seconds, ratios, label=title, marker=marker, alpha=0.8)
    axes.set(xlabel="The fastest peer's fit + predict, in seconds", ylabel="vicini is faster by")
    ticks = [tick for tick in (1, 2, 3, 5, 10, 20, 50, 100, 200) if tick <= axes.get_ylim()[1]]
    axes.set_yticks(ticks, [f"{tick}x" for tick in ticks])
    axes.tick_params(axis="y", which="minor", left=False, labelleft=False)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "vicini"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
