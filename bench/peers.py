"""The Python contestants. Each fits on a job and returns its predict function."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from jobs import Array, Job

Predict = Callable[[Array], Array]
Fit = Callable[[Job], Predict]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def estimator(module: str, job: Job, **options: Any) -> Predict:
    model = import_module(module).KNeighborsRegressor(job.k, **{"n_jobs": -1, **options})
    predict: Predict = model.fit(job.rows, job.targets).predict
    return predict


def averaging(job: Job, find_rows: Callable[[Array], Array]) -> Predict:
    return lambda queries: job.targets[find_rows(queries)].reshape(-1, job.k).mean(axis=1)


def faiss(job: Job) -> Predict:
    index = import_module("faiss").IndexFlatL2(job.rows.shape[1])
    index.add(job.rows)
    return averaging(job, lambda queries: index.search(queries, job.k)[1])


def scipy(job: Job) -> Predict:
    tree = import_module("scipy.spatial").cKDTree(job.rows)
    return averaging(job, lambda queries: tree.query(queries, job.k, workers=-1)[1])


def pykdtree(job: Job) -> Predict:
    tree = import_module("pykdtree.kdtree").KDTree(job.rows)
    return averaging(job, lambda queries: tree.query(queries, job.k, sqr_dists=True)[1])


def napf(job: Job) -> Predict:
    tree = import_module("napf").KDT(job.rows, nthread=CORES)
    return averaging(job, lambda queries: tree.knn_search(queries, job.k, nthread=CORES)[1])


vicini: Fit = partial(estimator, "vicini.neighbors")

PEERS: dict[str, Fit] = {
    "faiss": faiss,
    "pykdtree": pykdtree,
    "napf": napf,
    "scipy": scipy,
    "intelex brute": partial(estimator, "sklearnex.neighbors", algorithm="brute"),
    "intelex kd": partial(estimator, "sklearnex.neighbors", algorithm="kd_tree"),
    "sklearn brute": partial(estimator, "sklearn.neighbors", algorithm="brute"),
    "sklearn kd": partial(estimator, "sklearn.neighbors", algorithm="kd_tree"),
    "sklearn ball": partial(estimator, "sklearn.neighbors", algorithm="ball_tree"),
}


def suited_to(job: Job) -> dict[str, Fit]:
    """scikit-learn-intelex exists only for x86-64, and pykdtree refuses more than 127 columns."""
    lacking = [] if find_spec("sklearnex") else ["intelex brute", "intelex kd"]
    lacking += ["pykdtree"] if job.rows.shape[1] > 127 else []
    return {name: fit for name, fit in PEERS.items() if name not in lacking}
