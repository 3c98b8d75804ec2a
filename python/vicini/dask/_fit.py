"""Turns blocks of training rows into shards, where they lie."""

from __future__ import annotations

import warnings
from itertools import accumulate, pairwise
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed, delayed
from sklearn.base import is_classifier

from .._arrays import Array
from ..neighbors._metrics import Metric
from ._blocks import Blocks, naming_block, unique
from ._placement import SHARD, settle
from ._shard import Settings, Shard, Survey, as_rows
from ._targets import as_targets, encode, sample

BUILT_IN_ONLY = "vicini.dask takes built-in metrics, not a function or 'precomputed'."


def fit(model: Any, X: Blocks, y: Blocks) -> list[Delayed]:
    """Returns the shards, in order. `model`, a drop-in estimator, learns all but the rows."""
    if model.metric == "precomputed":
        raise ValueError(BUILT_IN_ONLY)
    are_labels = is_classifier(model)
    # Kept until they are indexed, so that they are read only once.
    rows, targets = dask.persist(
        [delayed(as_rows)(part, number) for number, part in enumerate(X.parts)],
        [delayed(as_targets)(part, number, are_labels) for number, part in enumerate(y.parts)],
    )
    surveys, lengths, samples = dask.compute(
        [delayed(Survey.of)(part, number) for number, part in enumerate(rows)],
        [delayed(len)(part) for part in targets],
        [delayed(sample)(part, are_labels) for part in targets],
    )
    row_edges = [0, *accumulate(survey.length for survey in surveys)]
    target_edges = [0, *accumulate(lengths)]
    if row_edges[-1] != target_edges[-1]:
        raise ValueError(
            "Found input variables with inconsistent numbers of samples: "
            f"[{row_edges[-1]}, {target_edges[-1]}]"
        )
    if not row_edges[-1]:
        raise ValueError("There are no training rows; at least one is needed.")
    filled = [number for number, survey in enumerate(surveys) if survey.length]
    _fit_without_rows(model, [surveys[number] for number in filled], samples)

    largest = max(survey.largest for survey in surveys)
    settings = Settings(model._metric, model.algorithm, model.n_neighbors, model.n_jobs, largest)
    classes = model._classes_per_output() if are_labels else None
    # Wrapped, so that Dask neither searches them for tasks nor copies them for each shard.
    shared = delayed((settings, classes), unique("settings"), traverse=False)
    shards = [
        delayed(_index)(
            rows[number],
            _between(targets, target_edges, *row_edges[number : number + 2]),
            number,
            row_edges[number],
            shared,
            dask_key_name=unique(SHARD),
        )
        for number in filled
    ]
    shards = settle(shards, [rows[n] for n in filled], [surveys[n].length for n in filled])
    # Waits for them, and raises whatever was wrong with the rows.
    dask.compute([delayed(len)(shard) for shard in shards])
    return shards


def _fit_without_rows(model: Any, surveys: list[Survey], samples: list[Array]) -> None:
    """Fitting on one made-up row checks the parameters just as a single machine does."""
    if len(columns := {survey.columns for survey in surveys}) > 1:
        raise ValueError(f"The blocks of X differ in their number of columns: {sorted(columns)}.")
    y = sample(np.concatenate([part for part in samples if len(part)]), is_classifier(model))
    row = np.zeros((1, *columns), np.result_type(*{survey.dtype for survey in surveys}))
    model.fit(row, y[:1])
    if not isinstance(model._metric, Metric):
        raise ValueError(BUILT_IN_ONLY)
    with warnings.catch_warnings():
        # That the sample is all classes says nothing about y, and anything else has been said.
        warnings.simplefilter("ignore")
        model._fit_targets(y)
    model.n_samples_fit_ = sum(survey.length for survey in surveys)


def _between(blocks: list[Delayed], edges: list[int], first: int, end: int) -> list[Delayed]:
    return [
        block[max(first - start, 0) : end - start]
        for block, (start, stop) in zip(blocks, pairwise(edges), strict=True)
        if max(start, first) < min(stop, end)
    ]


def _index(
    rows: Array,
    targets: list[Array],
    number: int,
    first_row: int,
    shared: tuple[Settings, list[Array] | None],
) -> Shard:
    settings, classes = shared
    with naming_block(number, "X"):
        return Shard(rows, encode(np.concatenate(targets), classes), first_row, settings)
