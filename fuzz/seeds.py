"""Writes each target's first inputs into corpus/. It needs the `vicini` command on PATH."""

from __future__ import annotations

import json
import random
import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).parent
HOMES = (HERE / "../examples/homes.csv").read_text().splitlines(keepends=True)
HOME = {"sold": "2024-03-01", "district": "Harbour", "rooms": 4, "area": 120.5, "built": None}
HOME |= {"garden": True, "station_km": "1,5"}
CELLS = [
    *["€ 9 800,-", "8GB", "$361K", "1.2m", "8.61 Lakh", "1億2000万円", "Rs. 1,200/-", "01001"],
    *["6:15 pm", "1h 25m", "P1DT2H", "2024Q2", "May-24", "1 März 2024", "2024年5月16日", "[1, 2]"],
    *("12", "-1,5e3", "1,234,567.5", "1.234,5 €", "1\u00a0234,5", "$(12)", "12-", "\u22123 %"),
    *("25.461", "1e308", "NA", "#N/A", "--", "yes"),
    *("2024-03-01", "01/02/2024", "1.3.24", "01-MAR-24", "March 1st, 2024", "2024-03"),
    *("2024-02-29T19:00-05:00", "1/3/2024 2:30 PM", "2024-03-01 23:59:60.250+0530", "Café"),
]
FITS = [
    "--target price",
    "--target district",
    "--target sold -k 2 --aggregate median --ties first",
    "--target price -k 4 --aggregate linear --weights distance --metric manhattan --time sold",
    "--target garden -k 3 --metric chebyshev --row-weights rooms --group district",
    "--target price -k 2 --metric cosine --features area,built",
    "--target price -k 2 --metric haversine --features rooms,station_km",
]


def write(target: str, seeds: Iterable[bytes]) -> None:
    folder = HERE / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)


def models() -> Iterable[bytes]:
    yield (HERE / "../crates/vicini-cli/tests/format-1/every-transform.vicini").read_bytes()
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.vicini")
        for flags in FITS:
            table = "".join(HOMES[: 9 if "-k" in flags else 41]).encode()
            command = ["vicini", "fit", "-", *flags.split(), "-o", str(path)]
            subprocess.run(command, input=table, check=True, capture_output=True)
            yield path.read_bytes()


def cells() -> Iterable[bytes]:
    rng = random.Random(0)
    tables = [f'Title\n\na{mark}b\n(m){mark}(s)\n1,5{mark}2\n3{mark}"4"\nTotal' for mark in ";\t| "]
    columns = ["\n".join(rng.sample(CELLS, 3)) for _ in range(20)]
    for text in [*CELLS, *columns, *tables, "".join(HOMES[:5]), "sep=;\n# a;b\n1;2"]:
        yield b"\0" + text.encode()


def ats() -> Iterable[bytes]:
    for cell in CELLS:
        for name in ("sold", "area"):
            home = HOME | {"station_km": 1.5, name: cell}
            yield ",".join(f"{name}={value}" for name, value in home.items()).encode()
            yield ",".join(map(str, home.values())).encode()


def requests() -> Iterable[bytes]:
    """Each route's number is its place in targets/requests.rs."""
    rows = [HOME, list(HOME.values())]
    points: list[list[float]] = [[1, 2, 0], [3, 4.5, 1], [3, 4.5, 2], [9, 1e-3, 1], [0, 7, 0]]
    scene = {"k": 2, "weights": "distance", "aggregate": "linear", "band": 0.5}
    curve = scene | {"view": "curve", "points": [point[:2] for point in points]}
    scenes = [curve, curve | {"weights": "uniform", "aggregate": "median"}]
    scenes += [scene | {"view": view, "points": points} for view in ("surface", "regions")]
    replay = {"rows": [[1, 1, "10"], [2, 1, "20"]], "query": [2, 2], "k": 1, "weights": "uniform"}
    sample = {"set": "clusters", "size": 9, "noise": 0.5, "seed": 1}
    routes: list[list[object]] = [
        [{"rows": rows}, {"rows": rows, "interval": 0.9}],
        [{"rows": rows}],
        [{"rows": [HOME | {"price": "$300,000"}], "probabilities": True}],
        [{"serial": 0, "row": 7}],
        [{"serial": 0, "cells": rows[1], "slide": 1}],
        [replay | {"task": task} for task in ("regress", "classify")],
        [sample | {"view": view} for view in ("curve", "regions")],
        [*scenes],
        [*scenes],
        [{"scene": scene, "at": [2, 2]} for scene in scenes],
    ]
    for route, bodies in enumerate(routes):
        yield from (bytes([route]) + json.dumps(body).encode() for body in bodies)
    yield bytes([len(routes)]) + "".join(HOMES[:5]).encode()


if __name__ == "__main__":
    write("at", ats())
    write("cells", cells())
    write("requests", requests())
    write("model", models())
