"""What the table regressor and classifier share."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from importlib import import_module
from numbers import Integral, Real
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from .._arrays import Array, threads
from .._native import TableModel
from ._columns import Column, Table, as_given, column, vector
from ._evaluation import Evaluation, native_cells, own_cells
from ._explanation import Explanation, Explanations
from ._labels import RowLabels, index_of
from ._neighbours import Neighbours
from ._progress import progress
from ._targets import Targets, matched, named, one_or_list, split

Self = TypeVar("Self", bound="Model")
# Column names, or positions from 0.
Columns = Sequence[str | int] | str | None

# The options that tuning chooses if they are left open.
TUNED = ("k", "weights", "metric", "scale", "aggregate")
# The names under which `sample_weight` and `groups` are kept in the model.
WEIGHT, GROUP = "(weight)", "(group)"


class DataNote(UserWarning):
    """Something was assumed about a table, or left out of it."""


class TableEstimator(BaseEstimator):
    """Reads tables by its parameters."""

    missing: Sequence[Any] | None
    text: Columns
    number: Columns
    decimal: str | None
    date_order: str | None
    n_jobs: int | None

    def _source(self, table: Table, names: list[str], others: dict[str, Column]) -> Any:
        """The columns of `table` under `names`, then `others`, as the native module takes them."""
        last = list(others.values())
        reading = {
            "missing": [str(mark) for mark in _listed(self.missing)],
            "text": _names(names, self.text),
            "number": _names(names, self.number),
            "decimal": self.decimal,
            "date_order": self.date_order,
            "threads": threads(self.n_jobs),
        }
        if not others:
            return names, table.column if table.whole is None else table.whole, reading
        return (
            [*("" if name in others else name for name in names), *others],
            lambda at: table.column(at) if at < len(names) else last[at - len(names)],
            reading,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class Model(TableEstimator):
    """
    Give `k`, and you get textbook kNN: standardised columns, Euclidean distance, equal weights and
    the mean, changed only by the other options that you give. Leave `k` out, and everything that
    you did not fix is tuned.

    `X` is an array or a pandas, Polars or Arrow table, and may hold text, dates and missing cells.
    `y` is one column, or a 2-D array or a table of several targets, which share their neighbours.
    A column of lists or arrays of numbers, such as embeddings, is one input.
    Whatever is assumed or left out is said in a `DataNote` warning. So is whatever is unusual in
    the queries, once for each fitted model.

    Parameters
    ----------
    k : int, default=None
        The number of neighbours.
    comparables : int, default=None
        In place of `k`: tune as usual, but predict from only this many adjusted neighbours. The
        lowest rows then win a tie for the last place.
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
    column_weights : dict, default=None
        Multiplies some columns after they are scaled, such as {"area": 2, "age": 0.5}. A column of
        weight 0 is not used. Tuning learns only the weights of the others, which average 1.
    keep : list of names or positions, default=None
        Columns that are inputs whatever they hold, and that tuning must give a real weight.
    order : dict, default=None
        Columns to measure by rank, each with its levels from the lowest, such as
        {"condition": ["poor", "fair", "good"]}. An ordered pandas Categorical, a Polars Enum and
        an ordered Arrow dictionary bring their own order, unless they are named in `text`.
    id : name or position, default=None
        The column of your own ids, kept to name and remove rows. By default any that looks like
        one, unless `features` are given.
    time : name or position, default=None
        A column of times. Errors are then estimated from earlier rows only.
    horizon : str, timedelta or number, default=None
        With `time`, how far past the last known row predictions are for, such as "14d". Tuning
        and validation then look as far ahead. A number suits a `time` column of numbers.
    same, different : list of names or positions, default=None
        Filters: a neighbour must, or must not, equal the query in each of these columns. A
        filter's column need not be among the features. If no row passes the filters for a query,
        its prediction is missing.
    before : name or position, default=None
        A filter: a neighbour's value in this column, or its rank, must be below the query's.
    within : dict, default=None
        Filters: how far a neighbour may be from the query in some columns, such as
        {"area": 20, "sold": "90d"}.
    within_km : float, default=None
        A filter: how many kilometres away a neighbour may be, by latitude and longitude.
    allow_negative : bool, default=False
        Let predictions pass 0, although the targets are amounts and none is negative.
    missing : list, default=None
        More values that mark a missing cell, such as -9999.
    text : list of names or positions, default=None
        Columns to read as categories, whatever they hold.
    number : list of names or positions, default=None
        Columns to read as numbers. Their other cells become missing, and a note counts them.
    decimal : {"point", "comma"}, default=None
        The decimal mark of numbers that are given as text, if their cells do not show it.
    date_order : {"dmy", "mdy", "ymd"}, default=None
        How to read a date that is given as text such as "01/02/2024".
    progress : bool, default=True
        Whether a long fit shows on standard error that it is still at work.
    n_jobs : int, default=None
        How many threads. None and -1 use every core, within OMP_NUM_THREADS.

    Attributes
    ----------
    k_, weights_, metric_, scale_, aggregate_
        What was chosen. If several ways of predicting were stacked, they describe the largest part.
    blend_ : list of dict
        Every part, with its share.
    features_ : list of str
        The columns in use.
    unused_features_ : list of str
        The inputs that you or tuning gave no weight, and that no filter reads. Queries may leave
        them out.
    notes_ : list of str
        What fitting assumed or left out.
    targets_ : list of str
        The names of the targets. With several, whatever describes one is a list, as are `k_`,
        `weights_`, `aggregate_` and `blend_`.
    """

    _TASK: str
    _labels = RowLabels()

    def __init__(
        self,
        k: int | None = None,
        *,
        comparables: int | None = None,
        weights: str | None = None,
        metric: str | None = None,
        scale: str | None = None,
        aggregate: str | None = None,
        ties: str = "share",
        features: Columns = None,
        ignore: Columns = None,
        column_weights: Mapping[Any, float] | None = None,
        keep: Columns = None,
        order: Mapping[Any, Sequence[Any]] | None = None,
        id: str | int | None = None,
        time: str | int | None = None,
        horizon: str | timedelta | float | None = None,
        same: Columns = None,
        different: Columns = None,
        before: str | int | None = None,
        within: Mapping[Any, str | timedelta | float] | None = None,
        within_km: float | None = None,
        allow_negative: bool = False,
        missing: Sequence[Any] | None = None,
        text: Columns = None,
        number: Columns = None,
        decimal: str | None = None,
        date_order: str | None = None,
        progress: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.comparables = comparables
        self.weights = weights
        self.metric = metric
        self.scale = scale
        self.aggregate = aggregate
        self.ties = ties
        self.features = features
        self.ignore = ignore
        self.column_weights = column_weights
        self.keep = keep
        self.order = order
        self.id = id
        self.time = time
        self.horizon = horizon
        self.same = same
        self.different = different
        self.before = before
        self.within = within
        self.within_km = within_km
        self.allow_negative = allow_negative
        self.missing = missing
        self.text = text
        self.number = number
        self.decimal = decimal
        self.date_order = date_order
        self.progress = progress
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
        for name, count in (("k", self.k), ("comparables", self.comparables)):
            if count is not None and (not isinstance(count, Integral) or count < 0):
                message = f"{name} must be a whole number from 1 up, or None, not {count!r}."
                raise ValueError(message)
        table = Table(X)
        targets = {name: self._target_column(own) for name, own in named(split(y), table.names)}
        others = {**targets, **_side_columns(sample_weight, groups)}
        target, *other_targets = targets
        options = {
            **{name: getattr(self, name) for name in (*TUNED, "ties", "horizon", "allow_negative")},
            "comparables": self.comparables,
            "task": self._TASK,
            "target": target,
            "other_targets": other_targets,
            "features": None if self.features is None else _names(table.names, self.features),
            "ignore": _names(table.names, self.ignore),
            **self._column_options(table.names),
            "id": next(iter(_names(table.names, self.id)), None),
            "time": next(iter(_names(table.names, self.time)), None),
            **self._filters(table.names),
            "row_weights": WEIGHT if WEIGHT in others else None,
            "class_weights": self._class_weights(),
            "group": GROUP if GROUP in others else None,
        }
        source = self._source(table, table.names, others)
        with progress("tuning" if self.k is None else "fitting", self.progress):
            model, notes = TableModel.fit(source, options, threads(self.n_jobs))
        self.__dict__.pop("feature_names_in_", None)
        self._adopt(model, table.has_names, notes)
        self._labels = RowLabels().with_rows(0, X)
        _warn(notes)
        return self

    def _column_options(self, names: list[str]) -> dict[str, Any]:
        weights = {} if self.column_weights is None else self.column_weights
        order = {} if self.order is None else self.order
        if not _is_dict_of(weights, lambda weight: isinstance(weight, Real)):
            raise ValueError(
                f'column_weights must be a dict such as {{"area": 2}}, not {weights!r}.'
            )
        if not _is_dict_of(order, lambda levels: np.ndim(levels) == 1):
            raise ValueError(
                f'order must be a dict such as {{"size": ["small", "large"]}}, not {order!r}.'
            )
        return {
            "column_weights": list(zip(_names(names, weights), weights.values(), strict=True)),
            "keep": _names(names, self.keep),
            "order": [
                (_names(names, name)[0], list(map(_spelt, own))) for name, own in order.items()
            ],
        }

    def _filters(self, names: list[str]) -> dict[str, Any]:
        within, before = {} if self.within is None else self.within, _names(names, self.before)
        if not isinstance(within, Mapping):
            raise ValueError(f'within must be a dict such as {{"area": 20}}, not {within!r}.')
        if not isinstance(self.within_km, Real | None):
            raise ValueError(f"within_km must be a number, not {self.within_km!r}.")
        if len(before) > 1:
            raise ValueError(f"before takes one column, not {self.before!r}.")
        return {
            "same": _names(names, self.same),
            "different": _names(names, self.different),
            "before": next(iter(before), None),
            "within": [(_names(names, name)[0], str(most)) for name, most in within.items()],
            "within_km": self.within_km,
        }

    def _class_weights(self) -> str | list[tuple[str, float]] | None:
        return None

    def _target_column(self, y: Any) -> Column:
        return column(y)

    def _new_targets(self, given: Targets, names: list[str]) -> dict[str, Column]:
        return {name: self._target_column(own) for name, own in matched(given, names)}

    def _adopt(self, model: TableModel, has_names: bool, notes: list[str] | None = None) -> None:
        about = json.loads(model.describe())
        self._model, self._kept = model, about["columns"]
        self.targets_ = [own["target"] for own in about["targets"]]
        self._row_targets = about["outputs"]
        others = {*self._row_targets, WEIGHT, GROUP}
        self._names = [name for name in about["names"] if name not in others]
        self.n_features_in_ = len(self._names)
        if has_names:
            self.feature_names_in_ = np.array(self._names, dtype=object)
        self.metric_, self.scale_, self.features_ = (
            about["metric"],
            about["scale"],
            about["features"],
        )
        for name in ("k", "weights", "aggregate", "blend"):
            setattr(self, f"{name}_", one_or_list([own[name] for own in about["targets"]]))
        self._needed, self._required = about["needed"], about["required"]
        self.unused_features_ = about["unused"]
        self.notes_ = about["notes"] if notes is None else notes

    def _rows(self, X: Any, others: dict[str, Column] | None = None) -> Any:
        """Columns with no names are the training table's, or else the inputs or the features."""
        check_is_fitted(self)
        table = Table(X)
        names, features = table.names, self._required
        if not table.has_names:
            orders = [
                own for own in (self._names, self._needed, features) if len(own) == len(names)
            ]
            if not orders:
                raise ValueError(
                    f"X has {len(names)} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            names = orders[0]
        elif not hasattr(self, "feature_names_in_") and not set(features) <= set(names):
            names = self._names if len(names) == len(self._names) else names
        return self._source(table, names, others or {})

    def _predict(
        self,
        X: Any,
        coverage: float | None = None,
        quantiles: Sequence[float] = (),
        probabilities: bool = False,
        distance: bool = False,
    ) -> list[tuple[tuple[str, Any], list[Array]]]:
        """For each target, the predictions and the extras that were asked for."""
        rows = self._rows(X)
        each, notes = self._model.predict(rows, coverage, quantiles, probabilities, distance)
        _warn(notes, stacklevel=4)
        return each

    def _score(self, metric: Callable[..., float], found: Array, y: Any, weights: Any) -> float:
        """`metric` of the predictions that were `found`, without the rows that have none."""
        is_missing = np.equal(found, np.array(None)) if found.dtype == object else found != found
        kept = ~is_missing.reshape(len(found), -1).any(axis=1) if found.size else np.ones(0, bool)
        if not kept.all():
            check_consistent_length(found, y, weights)
            note = (
                f"the score leaves out {np.sum(~kept)} of {len(kept)} rows, for which no training "
                "row passes the filters"
            )
            _warn([note], stacklevel=4)
            if not kept.any():
                return float("nan")
            # Classes are objects only to hold None, and scikit-learn refuses numbers as objects.
            found, y = np.array(found[kept].tolist()), np.asarray(y)[kept]
            weights = None if weights is None else np.asarray(weights)[kept]
        return float(metric(y, found, sample_weight=weights))

    def for_target(self: Self, target: str | int) -> Self:
        """A fitted model of just one of its targets, by name or position, with the same answers."""
        check_is_fitted(self)
        model = self._model.for_target(_names(self.targets_, target)[0])
        own: Self = clone(self)
        own._adopt(model, hasattr(self, "feature_names_in_"), self.notes_)
        own._labels = self._labels
        return own

    def nearest_distance(self, X: Any) -> Array:
        """How far each row of `X` is from its nearest training row, as the model measures it."""
        return self._predict(X, distance=True)[0][1][0]

    def kneighbors(
        self, X: Any = None, n_neighbors: int = 5, return_distance: bool = True
    ) -> tuple[Array, Array] | Array:
        """The distances and the row ids of the nearest training rows to each row of `X`, each of
        shape (rows, n_neighbors). With no `X`, of the nearest others to each of `row_ids_`.

        Where the filters pass too few rows, the last places have distance inf and id -1.
        """
        rows = self._neighbour_queries(X, n_neighbors)
        distances, found, notes = self._model.kneighbors(rows, n_neighbors)
        _warn(notes)
        ids = found.view(np.int64).reshape(-1, n_neighbors)
        return (distances.reshape(ids.shape), ids) if return_distance else ids

    def neighbours(self, X: Any = None, n_neighbors: int = 5) -> Neighbours:
        """The same as a dict of columns, with a row for each neighbour. Beside "query", "rank",
        "row" and "distance" it has your own id columns, the target, and the labels of any pandas
        index as "query_index" and "index".
        """
        rows = self._neighbour_queries(X, n_neighbors)
        columns, notes = self._model.neighbours(rows, n_neighbors)
        _warn(notes)
        queries = self._labels if X is None else RowLabels().with_rows(0, X)
        return Neighbours(columns, queries, self._labels)

    def _neighbour_queries(self, X: Any, n_neighbors: int) -> Any:
        check_is_fitted(self)
        if not isinstance(n_neighbors, Integral) or n_neighbors < 1:
            raise ValueError(f"n_neighbors must be a whole number from 1 up, not {n_neighbors!r}.")
        return None if X is None else self._rows(X)

    def explain(
        self, X: Any, output: str | PathLike[str] | None = None, coverage: float | None = None
    ) -> Explanations:
        """A list with an `Explanation` for each row of `X`. Print it, or show it in a notebook.
        With several targets, each row has one for each in turn.

        With `output`, an .html or .xlsx file, it also writes a report with a page for each row.
        `coverage` is the share of true values that the report's intervals should hold, or else 0.9.
        """
        if output is None and coverage is not None:
            raise ValueError("coverage is for a report; give `output` too.")
        rows, index = self._rows(X), index_of(X)
        names = [] if index is None else [f"{X.index.name or 'Query'} {own}" for own in X.index]
        text, notes = self._model.explain(
            rows, None if output is None else (output, coverage, names), self._labels.for_grids()
        )
        _warn(notes)
        listed = json.loads(text)
        # A repeat is given as the position of the first.
        found = (listed[own] if isinstance(own, int) else own for own in listed)
        each = ((at // len(self.targets_), own) for at, own in enumerate(found))
        return Explanations(
            Explanation(**own, label=at if index is None else index[at], row_labels=self._labels)
            for at, own in each
        )

    def evaluate(self, X: Any = None, y: Any = None, by: Any = None) -> Evaluation:
        """Scores on the rows of `X`, or with no table by the model's own validation.

        Without `y`, the targets are the column of `X` that is named as in training. `by` gives
        scores for each segment too. It is the name or the position of a column of `X`, or with no
        `X` of one that the model keeps; or it holds a value for each row.
        """
        check_is_fitted(self)
        if X is None and y is not None:
            raise ValueError("y was given without X; give both, or neither.")
        targets = {} if y is None else self._new_targets(split(y), self.targets_)
        test = None if X is None else self._rows(X, targets)
        if isinstance(by, str | Integral):
            segments = _names(self._names if test is None else test[0], by)[0], test
        elif by is not None:
            name, cells = str(getattr(by, "name", "") or "segment"), vector(by, "by")
            segments = name, self._source(Table({name: cells}), [name], {})
        text, scores, added, notes = self._model.evaluate(test, None if by is None else segments)
        _warn(notes)

        columns = [(name, native_cells(*cells)) for name, cells in added]
        if X is None:
            return Evaluation(json.loads(scores), text, columns, self.row_ids_)
        table = Table(X)
        own = [(name, own_cells(table.given(at))) for at, name in enumerate(table.names)]
        index = X.index if hasattr(X, "iloc") else None
        return Evaluation(json.loads(scores), text, own + columns, index)

    def add(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        *,
        repeats: str = "refuse",
    ) -> Array:
        """Add rows, and return their row ids. They count at once; the scaling and settings stay.

        A row that is left out gets a note, and has no id in the result.
        If some are already in the model, `repeats` says whether to "refuse" the call, "skip" those
        rows, or "keep" them and so count them twice.
        """
        check_is_fitted(self)
        sides = _side_columns(sample_weight, groups)
        for name in set(sides) - set(self._kept):
            raise ValueError(f"The model was fitted without a {name.strip('()')} for each row.")
        rows = self._rows(X, {**self._new_targets(split(y), self._row_targets), **sides})
        try:
            first, added, notes = self._model.add(rows, str(repeats))
        finally:
            self._rows_changed()
        self._labels = self._labels.with_rows(first, X)
        _warn(notes)
        return added.astype(np.int64)

    def remove(self, row_ids: Any = None, *, ids: Any = None, by: str | int | None = None) -> None:
        """Remove rows at once, by their row ids or by `ids` of your own. Others keep their row ids.

        `ids` are looked for in the model's column of ids, or in any kept column that `by` names.
        Every row that has one goes. Nothing changes if one is not found.
        """
        check_is_fitted(self)
        if ids is None and (row_ids is None or by is not None):
            raise ValueError("Give `row_ids`, or your own `ids` with any `by`.")
        rows = np.ravel(row_ids if isinstance(row_ids, np.ndarray) else _listed(row_ids))
        if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0):
            raise ValueError(
                "Row ids are whole numbers from 0 up, as `row_ids_` holds them. "
                "For your own, pass `ids`."
            )
        chosen = rows.tolist()
        if ids is not None:
            name = next(iter(_names(self._names, by)), None)
            chosen += self._model.find_rows([_spelt(own) for own in _listed(ids)], name)
        try:
            self._model.remove(chosen)
        finally:
            self._rows_changed()

    def retune(self: Self) -> Self:
        """Fit again on the rows that the model now has, with the options that it was fitted with.

        Whatever those left open is tuned anew. Rows keep their row ids.
        """
        check_is_fitted(self)
        try:
            with progress("tuning" if self.k is None else "fitting", self.progress):
                self._model.retune()
        finally:
            self._adopt(self._model, hasattr(self, "feature_names_in_"))
        _warn(self.notes_)
        return self

    def rows(self) -> dict[str, Array]:
        """The training rows, in the order of `row_ids_`: a new array for each kept column."""
        check_is_fitted(self)
        return {name: native_cells(*cells) for name, cells in self._model.rows()[1]}

    def to_frame(self) -> Any:
        """`rows()` as a pandas data frame, indexed by row id. Ordered categories stay so."""
        check_is_fitted(self)
        ids, columns = self._model.rows()
        arrays = {name: native_cells(*cells) for name, cells in columns}
        listed = {name: list(cells) for name, cells in arrays.items() if cells.ndim > 1}
        pandas, orders = (
            import_module("pandas"),
            json.loads(self._model.describe()).get("order", {}),
        )
        ordered = {
            name: pandas.Categorical(arrays[name], levels, ordered=True)
            for name, levels in orders.items()
        }
        return pandas.DataFrame(arrays | listed | ordered, index=ids.astype(np.int64))

    def _rows_changed(self) -> None:
        pass

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, with its training rows, to a file for `vicini.load` or the command."""
        check_is_fitted(self)
        self._model.save(path)

    def report(self) -> str:
        """What fitting chose and the error to expect, in a few plain lines."""
        check_is_fitted(self)
        return "\n\n".join(text for text, _ in self._model.report())

    def curve(self, greatest_k: int = 50, weights: Sequence[str] | None = None) -> Any:
        """For each weighting, the validation error of the plain mean or vote at k = 1, 2, ...

        That is the RMSE, or for classes the share that are wrong. One search gives them all.
        """
        check_is_fitted(self)
        each = self._model.curves(greatest_k, None if weights is None else _listed(weights))
        return one_or_list(
            [{name: np.array(errors) for name, errors in json.loads(own).items()} for own in each]
        )

    @property
    def curve_(self) -> Any:
        """`curve()`, up to k = 50."""
        return self.curve()

    @property
    def expected_(self) -> Any:
        """The scores to expect on new rows: "rmse", "mae" and "r2", or "accuracy"."""
        check_is_fitted(self)
        return one_or_list([json.loads(own).get("expected") for _, own in self._model.report()])

    @property
    def importance_(self) -> Any:
        """Each column's share of the rise in error when its cells are shuffled, largest first."""
        check_is_fitted(self)
        return one_or_list([dict(own) for own in self._model.importance()])

    @property
    def feature_importances_(self) -> Array:
        """The same for each column of `X`, in order. One that is not in use gets 0.

        With several targets it is the mean of theirs.
        """
        check_is_fitted(self)
        each = map(dict, self._model.importance())
        shares = np.array([[own.get(name, 0.0) for name in self._names] for own in each])
        return np.asarray(shares.mean(axis=0))

    @property
    def row_ids_(self) -> Array:
        """The ids of the training rows."""
        check_is_fitted(self)
        return self._model.ids().astype(np.int64)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(self.__dict__)
        if "_model" in state:
            state["_model"] = self._model.to_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle keeps its parameters and its model. The rest is derived, so that it opens in any
        # later release.
        Model.__init__(self)
        self.__dict__.update(state)
        if "_model" in state:
            model = TableModel.from_bytes(state["_model"], threads(self.n_jobs))
            self._adopt(model, "feature_names_in_" in state, state["notes_"])


def _listed(given: Any) -> list[Any]:
    return [] if given is None else [given] if np.isscalar(given) else list(given)


def _is_dict_of(given: Any, is_value: Callable[[Any], bool]) -> bool:
    return isinstance(given, Mapping) and all(map(is_value, given.values()))


def _names(names: list[str], given: Any) -> list[str]:
    """Columns that were given by name or by position."""
    return [
        names[int(name)]
        if isinstance(name, Integral) and -len(names) <= int(name) < len(names)
        else str(name)
        for name in _listed(given)
    ]


def _spelt(own_id: Any) -> str:
    """pandas makes floats of whole numbers that stand beside a missing cell."""
    return str(int(own_id) if isinstance(own_id, float) and own_id.is_integer() else own_id)


def _side_columns(sample_weight: Any, groups: Any) -> dict[str, Column]:
    columns = {}
    if sample_weight is not None:
        columns[WEIGHT] = column(vector(sample_weight, "sample_weight"))
    if groups is not None:
        columns[GROUP] = as_given(vector(groups, "groups"), "text")
    return columns


def _warn(notes: list[str], stacklevel: int = 3) -> None:
    for note in notes:
        warnings.warn(note, DataNote, stacklevel=stacklevel)
