"""The command and the table model: file to file, start-up, loading and adding."""

from __future__ import annotations

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import vicini
from jobs import latent
from process import measure
from sklearn.neighbors import KNeighborsRegressor
from timing import Report, best_times, milliseconds

ROOT = Path(__file__).parents[1]
COUNT, NAMES = 1_000_000, list("abcd")

PANDAS_JOB = """
import sys, pandas as pd
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
train, queries = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
model = make_pipeline(StandardScaler(), KNeighborsRegressor(10, n_jobs=-1))
model.fit(train.drop(columns="y"), train.y)
queries.assign(prediction=model.predict(queries)).to_csv(sys.argv[3], index=False)
"""


def native_command() -> Path:
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    return ROOT / "target/release/vicini"


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def time_tuned_model(rng: np.random.Generator, report: Report) -> None:
    """Against scikit-learn's plain mean of ten, which does less than the tuned model."""
    values = latent(rng, 70_000, 12)
    targets = np.sin(3 * values[:, :6]).sum(axis=1) + rng.normal(scale=0.3, size=len(values))
    (X, queries), (y, truth) = np.split(values, [50_000]), np.split(targets, [50_000])
    model, peer = vicini.Regressor().fit(X, y), KNeighborsRegressor(10, n_jobs=-1).fit(X, y)
    calls = {
        "peer": partial(peer.predict, queries),
        "predict": partial(model.predict, queries),
        "intervals": partial(model.predict_interval, queries, 0.9),
    }
    times = best_times(calls, rounds=2)
    ours, theirs = (np.abs(times[name][1] - truth).mean() for name in ("predict", "peer"))
    lower, upper = times["intervals"][1].T
    np.testing.assert_array_less(ours, theirs)
    np.testing.assert_allclose(np.mean((lower <= truth) & (truth <= upper)), 0.9, atol=0.03)
    for call in ("predict", "intervals"):
        job = f"The tuned model's {call}, 50,000 x 12 and 20,000 queries"
        report.race([job, "scikit-learn's predict"], times["peer"][0], times[call][0])


def run(seed: int) -> None:
    rng, command = np.random.default_rng(seed), native_command()
    X, queries = (rng.random((COUNT, len(NAMES))).round(6) for _ in range(2))
    y = X.sum(axis=1).round(6)
    report = Report(
        "The command and the table model", ["Job", "Against", "Their ms", "vicini ms", "Ratio"]
    )
    with TemporaryDirectory() as name:
        train, asked, theirs, ours, saved = (
            Path(name, file)
            for file in ("train.csv", "q.csv", "theirs.csv", "ours.csv", "m.vicini")
        )
        pd.DataFrame(X, columns=NAMES).assign(y=y).to_csv(train, index=False)
        pd.DataFrame(queries, columns=NAMES).to_csv(asked, index=False)
        flags = ["--target", "y", "-k", "10"]
        times = best_times(
            {
                "theirs": partial(call, sys.executable, "-c", PANDAS_JOB, train, asked, theirs),
                "ours": partial(call, command, "predict", train, asked, *flags, "-o", ours),
            }
        )
        np.testing.assert_allclose(pd.read_csv(ours).prediction, pd.read_csv(theirs).prediction)
        report.race(
            ["CSV to CSV, 1M x 4 and 1M queries", "pandas + scikit-learn"],
            times["theirs"][0],
            times["ours"][0],
        )

        model = vicini.Regressor(10).fit(X, y)
        model.save(saved)
        times = best_times(
            {"fit": partial(vicini.Regressor(10).fit, X, y), "load": partial(vicini.load, saved)}
        )
        report.race(
            ["Loading that model", "fitting it from arrays"], times["fit"][0], times["load"][0]
        )

        def add_and_predict() -> None:
            for row in rng.random((200, 1, len(NAMES))):
                model.add(row, [1.0])
                model.predict(row)

        times = best_times(
            {
                "refit": lambda: KNeighborsRegressor(10).fit(X, y).predict(X[:1]),
                "add": add_and_predict,
            }
        )
        report.race(
            ["Adding a row to it and predicting", "scikit-learn's refit"],
            times["refit"][0],
            times["add"][0] / 200,
        )

        time_tuned_model(rng, report)

        worked: list[str | Path] = [
            command,
            "predict",
            ROOT / "examples/worked.csv",
            "--target",
            "y",
            "-k",
            "3",
            "--at",
            "2,2",
        ]
        seconds = best_times({"worked": partial(call, *worked)})["worked"][0]
        print(f"\nThe worked example takes {milliseconds(seconds)} ms as a whole process.")
        small = Path(name, "small.csv")
        pd.DataFrame(X[:1000], columns=NAMES).assign(y=y[:1000]).to_csv(small, index=False)
        longer = Path(name, "longer.csv")
        longer.write_text(asked.read_text() + 3 * asked.read_text().partition("\n")[2])
        peaks = [
            measure(command, "predict", small, file, *flags, "-o", os.devnull)[-1] / 1e6
            for file in (asked, longer)
        ]
        print(f"Peak memory is {peaks[0]:.0f} MB for 1M queries, and {peaks[1]:.0f} MB for 4M.")
