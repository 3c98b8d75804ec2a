"""Generated tables on which a naive validation promises too much, with the user's next rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator


@dataclass(frozen=True)
class Case:
    """`y` is the target of both tables."""

    train: pd.DataFrame
    test: pd.DataFrame
    options: dict[str, Any] = field(default_factory=dict)
    group: str | None = None
    # Whether each row, training or test, is drawn by itself.
    is_independent: bool = False


def inputs(rng: Generator, rows: int, columns: int = 4) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")


def smooth(rng: Generator, rows: int, noise: Any = 1.0) -> pd.DataFrame:
    table = inputs(rng, rows)
    return table.assign(y=table.x0 + np.sin(2 * table.x1) + noise * rng.normal(size=rows))


def split(table: pd.DataFrame, rows: int, **others: Any) -> Case:
    return Case(table[:rows], table[rows:], **others)


def plain(rng: Generator) -> Case:
    return split(smooth(rng, 8000), 3000, is_independent=True)


def small(rng: Generator) -> Case:
    return split(smooth(rng, 5400), 400, is_independent=True)


def joined(rng: Generator, least: int = 1, most: int = 5) -> Case:
    """Each row is there several times, as a join leaves them."""
    table = smooth(rng, 2000)
    copies = table.loc[table.index.repeat(rng.integers(least, most + 1, len(table)))]
    return Case(copies.sample(frac=1, random_state=rng), smooth(rng, 4000))


def tripled(rng: Generator) -> Case:
    return joined(rng, 3, 3)


def joined_categories(rng: Generator) -> Case:
    """Copies whose inputs are too few to give them away."""
    table = pd.DataFrame(rng.integers(0, 12, (5000, 2)), columns=["a", "b"])
    table["y"] = np.sin(table.a) + 0.2 * table.b + rng.normal(size=len(table))
    return Case(table.loc[table.index[:600].repeat(rng.integers(1, 6, 600))], table[600:])


def few_inputs(rng: Generator) -> Case:
    """Rows repeat because there are few of them to draw, so new rows will repeat them too."""
    table = pd.DataFrame(rng.integers(0, 8, (8000, 2)), columns=["a", "b"])
    levels = rng.normal(0, 3, (8, 8))
    table["y"] = np.round(levels[table.a, table.b] + rng.normal(0, 0.5, len(table)))
    return split(table, 3000, is_independent=True)


def stores(rng: Generator, count: int = 100, each: int = 40) -> Case:
    """New stores, each with an effect of its own."""
    store = np.arange(4 * count).repeat(each)
    table = smooth(rng, len(store), 0.5).assign(store=[f"store {at}" for at in store])
    table["y"] += rng.normal(0, 3, 4 * count)[store]
    return split(table, count * each, group="store")


def stores_in_regions(rng: Generator) -> Case:
    """A store's size and its region of four stores would each give its effect away."""
    case = stores(rng)
    table = pd.concat([case.train, case.test])
    store = pd.factorize(table.store)[0]
    table = table.assign(size=rng.normal(size=400)[store], region=[f"r{at % 25}" for at in store])
    return split(table, len(case.train), group="store")


def batches(rng: Generator) -> Case:
    """Later days, each with a label and an effect of its own."""
    day = np.arange(250).repeat(30)
    table = smooth(rng, len(day)).assign(day=day, batch=[f"batch {at}" for at in day])
    table["y"] += rng.normal(0, 3, 250)[day]
    return split(table, 150 * 30, options={"time": "day"})


def noise_categories(rng: Generator, real: float = 0.0) -> Case:
    table = inputs(rng, 10_000, 1)
    table["y"] = 0.3 * table.x0 + rng.normal(size=len(table))
    for at in range(10):
        level = rng.integers(0, 200, len(table))
        table[f"c{at}"] = [f"level {own}" for own in level]
        table["y"] += rng.normal(0, real if at < 3 else 0, 200)[level]
    return split(table, 5000, is_independent=True)


def real_categories(rng: Generator) -> Case:
    return noise_categories(rng, 0.7)


def wander(rng: Generator, count: int, memory: float, spread: float) -> Any:
    steps = rng.normal(0, spread * np.sqrt(1 - memory**2), count)
    for at in range(1, count):
        steps[at] += memory * steps[at - 1]
    return steps


def weather(rng: Generator, **options: Any) -> Case:
    """The mean temperature of the next 14 days, which neighbouring days nearly share."""
    days = np.arange(7 * 365 + 14)
    heat = 10 - 9 * np.cos(2 * np.pi * days / 365.25) + wander(rng, len(days), 0.85, 4)
    table = pd.DataFrame(
        {
            "date": pd.Timestamp("2015-01-01") + pd.to_timedelta(days, "D"),
            "temperature": heat,
            "humidity": 70 - 0.5 * heat + wander(rng, len(days), 0.6, 8),
            "y": pd.Series(heat).rolling(14).mean().shift(-14),
        }
    )
    return split(table.dropna(), 6 * 365, options=options)


def weather_by_time(rng: Generator) -> Case:
    return weather(rng, time="date")


def weather_with_horizon(rng: Generator) -> Case:
    return weather(rng, time="date", horizon="365d")


def drifting_sales(rng: Generator) -> Case:
    """Many rows a day, on a level that wanders."""
    day = np.sort(rng.integers(0, 1100, 11_000))
    table = smooth(rng, len(day), 0.5)
    table["y"] += wander(rng, 1100, 0.95, 1.5)[day]
    table["sold"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
    return split(table, int(np.searchsorted(day, 800)))


def stations(rng: Generator) -> Case:
    """New places, with no flag to say that rows share one."""
    station = np.arange(240).repeat(30)
    latitude, longitude = rng.uniform(40, 50, 240), rng.uniform(0, 10, 240)
    table = inputs(rng, len(station), 1).assign(
        station_id=station, latitude=latitude[station], longitude=longitude[station]
    )
    level = 0.4 * latitude + rng.normal(0, 1.3, 240)
    table["y"] = level[station] + table.x0 + rng.normal(0, 0.3, len(station))
    return split(table, 40 * 30)


def patients(rng: Generator) -> Case:
    """New patients, whose visits look alike."""
    patient = np.arange(2000).repeat(4)
    table = smooth(rng, 2000, 1.5).iloc[patient].reset_index(drop=True)
    table += rng.normal(0, [0.03] * 4 + [0.3], table.shape)
    return split(table.assign(patient_id=patient), 3000)


def prices(rng: Generator) -> Case:
    """Errors that grow with the price, and are lopsided."""
    table = smooth(rng, 20_000, 0.6)
    return split(table.assign(y=1e5 * np.exp(0.5 * table.y)), 8000, is_independent=True)


def noisy_category(rng: Generator) -> Case:
    """One kind of row is far noisier than the rest, but no different on average."""
    kind = rng.choice(list("abcde"), 24_000, p=[0.1, 0.3, 0.2, 0.2, 0.2])
    table = smooth(rng, len(kind), np.where(kind == "a", 4, 0.5))
    return split(table.assign(kind=kind), 8000, is_independent=True)


CASES: dict[str, Callable[[Generator], Case]] = {
    make.__name__: make
    for make in (
        plain,
        small,
        joined,
        tripled,
        joined_categories,
        few_inputs,
        stores,
        stores_in_regions,
        batches,
        noise_categories,
        real_categories,
        weather,
        weather_by_time,
        weather_with_horizon,
        drifting_sales,
        stations,
        patients,
        prices,
        noisy_category,
    )
}
