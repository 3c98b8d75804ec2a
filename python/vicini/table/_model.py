"""What the table regressor and classifier share."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Sequence
from numbers import Integral
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._arrays import Array, threads
from .._native import TableModel, find_columns
from ._columns import Column, Table, column, vector
from ._explanation import Explanation, Explanations

Self = TypeVar("Self", bound="Model")
# Column names, or positions from 0.
Columns = Sequence[str | int] | str | None

# The options that tuning chooses if they are left open.
TUNED = ("k", "weights", "metric", "scale", "aggregate")
# The names under which `sample_weight` and `groups` are kept in the model.
WEIGHT, GROUP = "(weight)", "(group)"


class DataNote(UserWarning):
    """Something was assumed about a table, or left out of it."""


class Model(BaseEstimator):
    """
    Give `k`, and you get textbook kNN: standardised columns, Euclidean distance, equal weights and
    the mean, changed only by the other options that you give. Leave `k` out, and everything that
    you did not fix is tuned.

    `X` is an array or a pandas, Polars or Arrow table, and may hold text, dates and missing cells.
    Whatever is assumed or left out is said in a `DataNote` warning.

    Parameters
    ----------
    k : int, default=None
        The number of neighbours.
    weights : str, default=None
        "uniform", "distance", "triangular", "epanechnikov", "biweight", "triweight", "gaussian"
        or "rank".
    metric : str, default=None
        "euclidean", "manhattan", "chebyshev", "cosine", or "haversine" for degrees of latitude
        and longitude.
    scale : str, default=None
        "none", "standard", "range" or "robust". Fixing it stops column weights being learned.
    aggregate : str, default=None
        "mean", "median", "linear" or "kriging".
    ties : {"share", "first"}, default="share"
        Whether rows that tie for the last places share them, or the lowest rows take them.
    features, ignore : list of names or positions, default=None
        The columns to use, or to leave out. By default all but ids, free text and constants.
    time : name or position, default=None
        A column of times. Errors are then estimated from earlier rows only.
    missing : list, default=None
        More values that mark a missing cell, such as -9999.
    n_jobs : int, default=None
        How many threads. None and -1 use every core, within OMP_NUM_THREADS.

    Attributes
    ----------
    k_, weights_, metric_, scale_, aggregate_
        What was chosen. Of a blend, they describe the largest part.
    blend_ : list of dict
        Every part of the blend, with its share.
    features_ : list of str
        The columns in use.
    notes_ : list of str
        What fitting assumed or left out.
    """

    _TASK: str

    def __init__(
        self,
        k: int | None = None,
        *,
        weights: str | None = None,
        metric: str | None = None,
        scale: str | None = None,
        aggregate: str | None = None,
        ties: str = "share",
        features: Columns = None,
        ignore: Columns = None,
        time: str | int | None = None,
        missing: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.weights = weights
        self.metric = metric
        self.scale = scale
        self.aggregate = aggregate
        self.ties = ties
        self.features = features
        self.ignore = ignore
        self.time = time
        self.missing = missing
        self.n_jobs = n_jobs

    def fit(self: Self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Copy the rows, and tune whatever was left open.

        `sample_weight` multiplies each row's vote, and 0 removes the row. With `groups`, errors
        are estimated by leaving out a row's whole group. Row ids are positions in `X`, from 0.
        """
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if self.k is not None and (not isinstance(self.k, Integral) or self.k < 0):
            raise ValueError(f"k must be a whole number from 1 up, or None, not {self.k!r}.")
        table, y = Table(X), vector(y, "y")
        features, ignore, time = (
            _positions(table, given) for given in (self.features, self.ignore, self.time)
        )
        used = [
            at
            for at in (range(len(table.names)) if self.features is None else features)
            if at not in ignore
        ]
        columns = [table.column(at, table.names[at]) for at in sorted({*used, *time})]

        target = str(getattr(y, "name", "") or "y")
        while target in table.names:
            target += "_"
        columns += [self._target_column(y, target), *_side_columns(sample_weight, groups)]
        parameters = {
            **{name: getattr(self, name) for name in (*TUNED, "ties")},
            "task": self._TASK,
            "target": target,
            "features": None if self.features is None else [table.names[at] for at in used],
            "ignore": [table.names[at] for at in time if at in ignore],
            "time": table.names[time[0]] if time else None,
            "row_weights": None if sample_weight is None else WEIGHT,
            "group": None if groups is None else GROUP,
        }
        missing = [str(mark) for mark in _listed(self.missing)]
        model, notes = TableModel.fit(
            columns, parameters, missing, table.names, threads(self.n_jobs)
        )
        self.__dict__.pop("feature_names_in_", None)
        self._adopt(model, table.has_names, notes)
        _warn(notes)
        return self

    def _target_column(self, y: Any, name: str, kind: str | None = None) -> Column:
        return column(y, name, kind)

    def _adopt(self, model: TableModel, has_names: bool, notes: list[str] | None = None) -> None:
        about = json.loads(model.describe())
        self._model, self._target, self._kinds = model, about["target"], dict(about["columns"])
        self._names = [name for name in about["names"] or about["features"] if name != self._target]
        self.n_features_in_ = len(self._names)
        if has_names:
            self.feature_names_in_ = np.array(self._names, dtype=object)
        for name in (*TUNED, "blend", "features"):
            setattr(self, f"{name}_", about[name])
        self.notes_ = about["notes"] if notes is None else notes

    def _columns(self, X: Any, also: Iterable[str] = ()) -> list[Column]:
        """The model's features, and those of `also` that `X` has."""
        check_is_fitted(self)
        table, wanted = Table(X), self.features_
        names = table.names
        if not table.has_names:
            if len(names) not in (len(self._names), len(wanted)):
                raise ValueError(
                    f"X has {len(names)} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            names = self._names if len(names) == len(self._names) else wanted
        elif not hasattr(self, "feature_names_in_") and not set(wanted) <= set(names):
            names = self._names if len(names) == len(self._names) else names
        wanted = wanted + [name for name in also if name in names and name not in wanted]
        positions = range(len(names)) if names == wanted else find_columns(names, wanted)
        return [
            table.column(at, name, self._kinds[name])
            for at, name in zip(positions, wanted, strict=True)
        ]

    def _predict(
        self, X: Any, coverage: float | None = None, probabilities: bool = False
    ) -> tuple[Any, list[Array]]:
        columns = self._columns(X)
        values, extras, notes = self._model.predict(columns, coverage, probabilities)
        _warn(notes, stacklevel=4)
        return values, extras

    def explain(self, X: Any) -> Explanations:
        """A list with an `Explanation` for each row of `X`. Print it, or show it in a notebook."""
        columns = self._columns(X)
        return Explanations(
            Explanation(**fields) for fields in json.loads(self._model.explain(columns))
        )

    def add(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Array:
        """Add rows, and return their ids. They count at once; the scaling and settings stay."""
        check_is_fitted(self)
        columns = self._columns(X, also=(name for name in self._kinds if name != self._target))
        columns.append(self._target_column(vector(y, "y"), self._target, self._kinds[self._target]))
        for side in _side_columns(sample_weight, groups, self._kinds.get(GROUP)):
            if side[0] not in self._kinds:
                raise ValueError(
                    f"The model was fitted without a {side[0].strip('()')} for each row."
                )
            columns.append(side)
        first, end, notes = self._model.add(columns)
        self._rows_changed()
        _warn(notes)
        return np.arange(first, end)

    def remove(self, row_ids: Any) -> None:
        """Remove rows by their ids, at once. Other rows keep theirs."""
        check_is_fitted(self)
        ids = np.ravel(row_ids if isinstance(row_ids, np.ndarray) else _listed(row_ids))
        if ids.size and (ids.dtype.kind not in "iu" or ids.min() < 0):
            raise ValueError("Row ids are whole numbers from 0 up, as `row_ids_` holds them.")
        self._model.remove(ids.tolist())
        self._rows_changed()

    def _rows_changed(self) -> None:
        pass

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, with its training rows, to a file for `vicini.load` or the command."""
        check_is_fitted(self)
        self._model.save(path)

    def report(self) -> str:
        """What fitting chose and the error to expect, in a few plain lines."""
        check_is_fitted(self)
        return self._model.report()[0]

    def curve(self, greatest_k: int = 50, weights: Sequence[str] | None = None) -> dict[str, Array]:
        """For each weighting, the validation error of the plain mean or vote at k = 1, 2, ...

        That is the RMSE, or for classes the share that are wrong. One search gives them all.
        """
        check_is_fitted(self)
        curves = json.loads(
            self._model.curves(greatest_k, None if weights is None else _listed(weights))
        )
        return {name: np.array(errors) for name, errors in curves.items()}

    @property
    def curve_(self) -> dict[str, Array]:
        """`curve()`, up to k = 50."""
        return self.curve()

    @property
    def expected_(self) -> dict[str, Any] | None:
        """The scores to expect on new rows: "rmse", "mae" and "r2", or "accuracy"."""
        check_is_fitted(self)
        expected: dict[str, Any] | None = json.loads(self._model.report()[1]).get("expected")
        return expected

    @property
    def importance_(self) -> dict[str, float]:
        """Each column's share of the distance between typical rows, the largest first."""
        check_is_fitted(self)
        return dict(self._model.importance())

    @property
    def row_ids_(self) -> Array:
        """The ids of the training rows."""
        check_is_fitted(self)
        return self._model.ids().astype(np.int64)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(self.__dict__)
        if "_model" in state:
            state["_model"] = self._model.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_model" in state:
            self._model = TableModel.from_bytes(state["_model"], threads(self.n_jobs))


def _listed(given: Any) -> list[Any]:
    return [] if given is None else [given] if np.isscalar(given) else list(given)


def _positions(table: Table, given: Any) -> list[int]:
    def position(name: Any) -> int:
        if isinstance(name, Integral) and -len(table.names) <= int(name) < len(table.names):
            return int(name) % len(table.names)
        return find_columns(table.names, [str(name)])[0]

    return [position(name) for name in _listed(given)]


def _side_columns(sample_weight: Any, groups: Any, group_kind: str | None = None) -> list[Column]:
    columns = []
    if sample_weight is not None:
        columns.append(column(vector(sample_weight, "sample_weight"), WEIGHT, "number"))
    if groups is not None:
        name, kind, cells = column(vector(groups, "groups"), GROUP, group_kind)
        columns.append((name, kind or "text", cells))
    return columns


def _warn(notes: list[str], stacklevel: int = 3) -> None:
    for note in notes:
        warnings.warn(note, DataNote, stacklevel=stacklevel)
