"""Tables on which a search could take far longer than on a like one. Linux only."""

from __future__ import annotations

import os
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import vicini
from process import measure
from timing import Report, best_times, milliseconds, once


def categories(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """Two categories of three levels, so that a ninth of the rows tie."""
    a, b = random.integers(0, 3, (2, rows))
    levels = np.array(["low", "middle", "high"])
    return pd.DataFrame({"a": levels[a], "b": levels[b], "y": a + b + random.normal(size=rows)})


def commands(random: np.random.Generator, folder: Path) -> None:
    """Each command as a whole process, beside the same one without the option or the column."""
    headings = ["Case", "Without, s", "With, s", "Without, MB", "With, MB"]
    report = Report("Cliffs in the command", headings)

    def case(name: str, table: pd.DataFrame, plain: str, steep: str) -> None:
        table.to_csv(folder / "table.csv", index=False)
        table[:100].to_csv(folder / "queries.csv", index=False)
        figures = []
        for line in (plain, steep):
            command, *rest = (folder / own if "." in own else own for own in line.split())
            program = sys.executable, "-m", "vicini", command, folder / "table.csv"
            silent = "sh", "-c", f'exec "$@" > {os.devnull} 2>&1', "sh"
            figures.append(measure(*silent, *program, *rest, "--target", "y"))
        (before, small), (after, large) = figures
        report.row(
            name, f"{before:.2f}", f"{after:.2f}", f"{small / 1e6:.0f}", f"{large / 1e6:.0f}"
        )

    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1000, 20_000), "D")
    table = categories(random, 20_000).assign(shop=random.integers(0, 1000, 20_000), day=days)
    table["site"] = random.choice(list("pqrst"), 20_000)
    for fit in ("fit --features a,b -k 5", "fit --features a,b"):
        how = "k = 5" if "-k" in fit else "tuned"
        for option in ("--group shop", "--time day", "--group shop --time day", "--group site"):
            case(f"Two categories, 20,000 rows, {how}, `{option}`", table, fit, f"{fit} {option}")

    site = random.integers(0, 5, 20_000)
    sites = pd.DataFrame(10 * site[:, None] + random.normal(size=(20_000, 3)), columns=list("abc"))
    sites = sites.assign(site=np.array(list("pqrst"))[site], y=sites.a + random.normal(size=20_000))
    for fit in ("fit --features a,b,c -k 5", "fit --features a,b,c"):
        how = "k = 5" if "-k" in fit else "tuned"
        case(f"Five sites far apart, {how}, `--group site`", sites, fit, f"{fit} --group site")

    years = pd.to_datetime(random.integers(2015, 2025, 200_000).astype(str))
    yearly = pd.DataFrame(random.normal(size=(200_000, 3)), columns=list("aby")).assign(year=years)
    case("200,000 rows, k = 5, a yearly date", yearly, "fit -k 5 --ignore year", "fit -k 5")
    line = "queries.csv -k 5"
    name = "Two categories, 200,000 rows: `explain` of 100 queries, against `predict`"
    case(name, categories(random, 200_000), f"predict {line}", f"explain {line}")


def removed_region(random: np.random.Generator) -> None:
    headings = ["Columns", "Before, ms", "The first call after, ms", "Later calls, ms"]
    report = Report("2,000 queries in a removed fifth of 200,000 rows", headings)
    for width in (2, 8):
        X, queries = random.random((200_000, width)), random.random((2000, width))
        queries[:, 0] *= 0.2
        model = vicini.Regressor(10).fit(X, random.normal(size=len(X)))
        work = {"predict": lambda: model.predict(queries)}  # noqa: B023
        before = best_times(work)["predict"][0]
        model.remove(np.flatnonzero(X[:, 0] < 0.2))
        seconds = before, once(work["predict"])[0], best_times(work)["predict"][0]
        report.row(str(width), *map(milliseconds, seconds))


def run(seed: int) -> None:
    warnings.simplefilter("ignore")
    random = np.random.default_rng(seed)
    with TemporaryDirectory() as folder:
        commands(random, Path(folder))
    removed_region(random)
