"""For too many queries: a whole model on each worker."""

from __future__ import annotations

import warnings
from typing import Any

import dask.array as da
import numpy as np
from dask.task_spec import TaskRef
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .. import table
from .._arrays import Array
from ..neighbors._answers import as_labels
from ..neighbors._classification import Classifier
from ._blocks import Graph, naming_block, split
from ._estimators import Sharded
from ._lazy_pickle import LazyPickle


def predict(model: Any, rows: Any, *, meta: Array | None = None) -> da.Array:
    """`model.predict` on each block of a Dask array or frame, as a lazy Dask array.

    Parameters
    ----------
    model : fitted estimator
        It is copied now, so later changes to it have no effect. When the result is computed, each
        worker gets it once.
    rows : Dask array or frame of shape (n_queries, n_features)
        The queries.
    meta : ndarray, default=None
        An example of what `model.predict` returns, for its type and number of columns. Needed
        only for another library's model that cannot predict for a row of ones.
    """
    if isinstance(model, Sharded):
        return model.predict(rows)
    if not hasattr(model, "predict"):
        raise TypeError(f"model must have a predict method, and {type(model).__name__} has none.")
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    blocks = split(rows, "rows")
    empty = np.asarray(_example(model, blocks.empty) if meta is None else meta)[:0]
    graph = Graph(blocks.parts)
    pickled = graph.value("model", LazyPickle.of(model))
    calls = [
        (_predict_block, pickled, TaskRef(part.key), number, empty)
        for number, part in enumerate(blocks.parts)
    ]
    return graph.array(calls, blocks.lengths, empty)


def _predict_block(pickled: LazyPickle, rows: Any, number: int, empty: Array) -> Array:
    with naming_block(number, "rows"):
        return np.asarray(pickled.load().predict(rows)) if rows.shape[0] else empty


def _example(model: Any, no_rows: Any) -> Any:
    """Predictions of the model's type and width, found without computing any of the rows."""
    if isinstance(model, Pipeline):
        return _example(model[-1], no_rows)
    if hasattr(model, "best_estimator_"):
        return _example(model.best_estimator_, no_rows)
    if isinstance(model, Classifier):
        return as_labels(np.empty(0), model.classes_)
    if isinstance(model, table.Classifier):
        return model.classes_
    dtype = np.float32 if np.asarray(no_rows).dtype == np.float32 else np.float64
    # The table model can predict for no rows, and ones may not suit its columns.
    count = 0 if isinstance(model, table.Regressor) else 1
    ones = np.ones((count, getattr(model, "n_features_in_", no_rows.shape[1])), dtype)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return model.predict(ones)
    except Exception as error:
        raise ValueError(
            f"Could not find the type of {type(model).__name__}'s predictions from a row of ones "
            f"({error}). If it can predict for your rows, give an example of the result as `meta`."
        ) from error
