"""The server against scikit-learn behind FastAPI, and how soon the page redraws."""

from __future__ import annotations

import json
import mmap
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

import numpy as np
from installed import COMMAND
from playwright.sync_api import Page, sync_playwright
from timing import Report
from web_load import latencies, mixed

NAMES = list("abcdefgh")
K = 10
SECONDS = 3
LAP_REQUESTS = 10_000

# Each move is timed from its input event until the frame that shows its reply has been rendered.
MOVES = """async ([slider, watched, values]) => {
    const [input, output] = [slider, watched].map((id) => document.getElementById(id));
    const frame = () => new Promise(requestAnimationFrame);
    const times = [];
    for (const value of values) {
        await new Promise((wake) => setTimeout(wake, 30 + 17 * Math.random()));
        const shown = new Promise((done) => new MutationObserver((_, observer) => {
            if (watched === "canvas" && !output.ariaLabel.endsWith(`k = ${value}`)) return;
            observer.disconnect();
            done();
        }).observe(output, {attributes: true, childList: true}));
        const start = performance.now();
        input.value = value;
        input.dispatchEvent(new Event("input"));
        await shown;
        // The canvas's label is set within its frame; text is set before its frame.
        if (watched !== "canvas") await frame();
        await new Promise((done) => setTimeout(done));
        times.push(performance.now() - start);
    }
    return times;
}"""

# Moves the slider without waiting, with replies delayed at random, and lists each k that is drawn.
RACE = """async () => {
    const [plain, drawn] = [fetch, []];
    const pause = (time) => new Promise((wake) => setTimeout(wake, time));
    window.fetch = (...request) =>
        plain(...request).then((reply) => pause(60 * Math.random()).then(() => reply));
    const [canvas, slider] = ["canvas", "k"].map((id) => document.getElementById(id));
    new MutationObserver(() => drawn.push(Number(canvas.ariaLabel.split("k = ")[1])))
        .observe(canvas, {attributeFilter: ["aria-label"]});
    for (let k = 2; k <= 50; k++) {
        slider.value = k;
        slider.dispatchEvent(new Event("input"));
        await pause(10);
    }
    await pause(500);
    return drawn;
}"""


@contextmanager
def server(command: Sequence[str | Path], **environment: str) -> Iterator[tuple[int, int]]:
    """Runs a command with `--port`. Once it listens, gives the port and the process's id."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    arguments = [*command, "--port", str(port)]
    with subprocess.Popen(
        arguments, env=os.environ | environment, stdout=subprocess.DEVNULL
    ) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield port, process.pid
        finally:
            process.terminate()


def write_table(path: Path, rows: int, rng: np.random.Generator) -> None:
    cells = rng.random((rows, len(NAMES)))
    targets = np.sin(4 * cells[:, 0]) + cells[:, 1:4].sum(axis=1) + rng.normal(0, 0.1, rows)
    header = ",".join([*NAMES, "y"])
    np.savetxt(path, np.c_[cells, targets], "%.6f", ",", header=header, comments="")


def body(rows: Any) -> str:
    return json.dumps({"rows": [dict(zip(NAMES, row, strict=True)) for row in rows.tolist()]})


def post(port: int, text: str) -> list[float]:
    url = f"http://127.0.0.1:{port}/predict"
    with urlopen(Request(url, text.encode(), {"Content-Type": "application/json"})) as response:
        return list(json.load(response)["predictions"])


def serve(table: Path) -> list[str]:
    return [COMMAND, "serve", str(table), "--target", "y", "-k", str(K), "--scale", "none"]


def race_servers(table: Path, rng: np.random.Generator) -> None:
    queries = rng.random((50_000, len(NAMES)))
    singles = [body(queries[row : row + 1]) for row in range(2000)]
    theirs = [sys.executable, "-m", "uvicorn", "web_peer:app", "--log-level", "warning"]
    theirs += ["--app-dir", str(Path(__file__).parent), "--workers", str(os.cpu_count())]
    report = Report("One-row /predict, 100k x 8", ["Server", "Requests/s", "Median ms", "99% ms"])

    def measure(name: str, port: int, connections: int, rounds: int = 3) -> float:
        times = max(
            (latencies(port, singles, connections, SECONDS) for _ in range(rounds)), key=len
        )
        quantiles = (f"{1000 * each:.2f}" for each in np.quantile(times, [0.5, 0.99]))
        report.row(f"{name}, {connections} at a time", f"{len(times) / SECONDS:,.0f}", *quantiles)
        return len(times)

    with server(theirs, TABLE=str(table), K=str(K), OMP_NUM_THREADS="1") as (port, _):
        expected = post(port, body(queries[:200]))
        their_count = measure("scikit-learn, FastAPI", port, 16)
    with server(serve(table)) as (port, _), ThreadPoolExecutor(1) as pool:
        np.testing.assert_allclose(post(port, body(queries[:200])), expected)
        our_count = measure("vicini", port, 16)
        heavy, end = body(queries), time.perf_counter() + SECONDS + 1

        def keep_busy() -> None:
            while time.perf_counter() < end:
                post(port, heavy)

        busy = pool.submit(keep_busy)
        measure("vicini, beside 50,000-row requests", port, 1, rounds=1)
        busy.result()
    print(f"\nvicini answers {our_count / their_count:.1f}x as many requests.")


def soak(table: Path, rng: np.random.Generator) -> None:
    """Checks every reply to a mixed load, and shows the server's memory as it goes. Linux only."""
    queries = rng.random((2000, len(NAMES)))
    report = Report("Good and bad requests, 8 at a time", ["Requests so far", "Resident MB"])
    with server(serve(table)) as (port, process), ThreadPoolExecutor(8) as pool:
        predictions = post(port, body(queries))
        spans: list[slice] = [slice(row, row + 1) for row in range(200)]
        spans += [slice(100), slice(2000)]
        good = [(body(queries[span]), predictions[span]) for span in spans]
        bad = [text[:-5] for text, _ in good[::4]] + [body(queries[:9] * 1e200)] * 25
        bad += [good[0][0].replace('"a"', '"z"')] * 25 + [json.dumps({"rows": [0] * 100_001})]
        cases: list[tuple[str, list[float] | None]] = [*good, *((text, None) for text in bad)]
        for lap in range(1, 9):
            seeds = rng.integers(1 << 32, size=8).tolist()
            list(pool.map(partial(mixed, port, cases, LAP_REQUESTS // 8), seeds))
            pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
            report.row(f"{lap * LAP_REQUESTS:,}", f"{pages * mmap.PAGESIZE / 1e6:.1f}")


def time_page(page: Page, table: Path) -> None:
    report = Report("From a slider move to its frame", ["Page", "Median ms", "95% ms"])

    def visit(url: str) -> None:
        page.goto("about:blank")
        page.goto(url, timeout=0)
        page.locator("body[data-busy=false]").wait_for(timeout=120_000)

    def measure(name: str, slider: str, watched: str) -> None:
        times = page.evaluate(MOVES, [slider, watched, [*range(2, 31), *range(29, 0, -1)]])
        report.row(name, *(f"{each:.0f}" for each in np.quantile(times, [0.5, 0.95])))

    with server([COMMAND, "explore", table, "--target", "y", "--no-open"]) as (port, _):
        visit(f"http://127.0.0.1:{port}/#data")
        measure("50,000 x 8, tuned: sliding a column", "slide", "answer")
        playground = f"http://127.0.0.1:{port}/#playground?size=1000&k=1"
        for name, settings in {
            "equal": "",
            "by distance": "&weights=distance",
            "linear fit, band and residuals": "&aggregate=linear&band=true&residuals=true",
            "surface": "&view=surface",
        }.items():
            visit(playground + settings)
            measure(f"1,000 points, {name}: k", "k", "canvas")
        visit(playground)
        drawn = page.evaluate(RACE)
    stale = np.sum(np.diff(drawn) < 0) + (drawn[-1] != 50)
    print(
        f"\nWith replies delayed at random, {stale} of {len(drawn)} frames went back to an older k."
    )


def run(seed: int) -> None:
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.csv"
        write_table(table, 100_000, rng)
        race_servers(table, rng)
        soak(table, rng)
        if not (chromium := shutil.which("chromium")):
            print("\nThe page is left out: it needs chromium on PATH.")
            return
        write_table(table, 50_000, rng)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
            time_page(browser.new_page(viewport={"width": 1280, "height": 900}), table)
