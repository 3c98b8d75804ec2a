"""Fills in the missing cells of a table."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._arrays import Array, threads
from .._native import TableImputer
from ._columns import Table, _is_lazy
from ._evaluation import native_cells
from ._filling import NewCells, filled, in_memory, like, number_kind, objects_at, table_like
from ._model import Columns, TableEstimator, _names, _warn


class Imputer(TransformerMixin, TableEstimator):
    """Fills in a table's missing cells from the most similar training rows, called donors.

    `X` is an array or a pandas, Polars or Arrow table, and may hold numbers, text, dates and
    booleans. `transform` returns the kind of table that it was given, with the known cells as they
    were. Each column keeps its type, so an estimate is rounded in a column of integers.

    Parameters
    ----------
    method : {"estimate", "copy"}, default="estimate"
        "estimate" is the best guess: the donors' weighted mean, or their commonest category. "copy"
        takes the real value of one donor, so that counts stay whole and the spread survives.
    mark : bool, default=False
        Add a column `NAME_filled`, true where the cell is new, for each column that lacked a cell
        in the training table.
    columns, features : list of names or positions, default=None
        The columns to fill, and those to find donors by. By default both are all but ids, free
        text and vectors.
    ignore : list of names or positions, default=None
        Columns to pass through as they are.
    random_state : int, RandomState or None, default=0
        Decides which donors are copied. An int is the command's `--seed`.
    missing, text, number, decimal, date_order, n_jobs
        As for `vicini.Regressor`.

    Attributes
    ----------
    notes_ : list of str
        What reading the training table assumed.
    """

    __module__ = "vicini"

    def __init__(
        self,
        method: str = "estimate",
        *,
        mark: bool = False,
        columns: Columns = None,
        features: Columns = None,
        ignore: Columns = None,
        random_state: Any = 0,
        missing: Sequence[Any] | None = None,
        text: Columns = None,
        number: Columns = None,
        decimal: str | None = None,
        date_order: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.mark = mark
        self.columns = columns
        self.features = features
        self.ignore = ignore
        self.random_state = random_state
        self.missing = missing
        self.text = text
        self.number = number
        self.decimal = decimal
        self.date_order = date_order
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Imputer:
        """Keep a copy of the rows, which may lack cells themselves, as donors. `y` is not used."""
        X = in_memory(X)
        table, random = Table(X), check_random_state(self.random_state)
        is_seed = isinstance(self.random_state, int | np.integer)
        options: dict[str, Any] = {
            "method": self.method,
            "seed": self.random_state if is_seed else random.randint(2**31),
            "ignore": _names(table.names, self.ignore),
        }
        for name, given in (("columns", self.columns), ("features", self.features)):
            options[name] = None if given is None else _names(table.names, given)
        source = self._source(table, table.names, {})
        self._imputer, self.notes_ = TableImputer.fit(source, options, threads(self.n_jobs))
        # New cells are copies of these, so that they have the user's own types and spelling.
        self._training = deepcopy(X)
        self._fitted_with, self._names = (source[2], options), table.names
        self.n_features_in_ = len(table.names)
        self.__dict__.pop("feature_names_in_", None)
        if table.has_names:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        _warn(self.notes_)
        return self

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Fill in `X` from its own rows."""
        own = in_memory(X)
        done = self.fit(own, y, **params).transform(own)
        return done.lazy() if _is_lazy(X) and hasattr(done, "lazy") else done

    def transform(self, X: Any) -> Any:
        """A copy of `X` with its missing cells filled in. Columns are matched by name."""
        own = in_memory(X)
        table, (found, _, positions) = self._fill(own, with_donors=False)
        training, new, marks = Table(self._training), {}, {}
        for name, rows, (kind, values), sources in found:
            at = positions[name]
            examples = training.given(self._names.index(name)), sources
            new[at] = self._cells(name, table.given(at), rows, (kind, values), examples)
        for name, mark in self._marks(table.names).items():
            marks[mark] = np.zeros(len(table.given(0)), bool)
            marks[mark][new[positions[name]][0] if positions[name] in new else []] = True
        done = filled(own, new, marks)
        return done.lazy() if _is_lazy(X) else done

    def donors(self, X: Any) -> Any:
        """A table with a row for each donor of each cell that `transform` fills.

        Its columns are "row", "column" and "value", then "donor", "donor_value", "adjusted" and
        "weight". "row" and "donor" are positions in `X` and in the training table. An id column
        adds its own cells for both. It is a frame if `X` is, and otherwise a dict of arrays.
        """
        own = in_memory(X)
        columns = {}
        for name, cells in self._fill(own, with_donors=True)[1][1]:
            values = native_cells(*cells)
            is_key = name.startswith(("row", "donor")) and cells[0] == "number"
            columns[name] = values.astype(np.int64) if is_key and _are_whole(values) else values
        return table_like(own, columns)

    @property
    def expected_(self) -> dict[str, float]:
        """For each incomplete training column, the error to expect of its estimates.

        That is the RMSE or, for categories and booleans, the share that are wrong.
        """
        check_is_fitted(self)
        return dict(self._imputer.errors())

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns that `transform` returns."""
        check_is_fitted(self)
        names = self._names if input_features is None else list(input_features)
        if len(names) != self.n_features_in_:
            raise ValueError("input_features should have length equal to the number of features.")
        if hasattr(self, "feature_names_in_") and names != self._names:
            raise ValueError("input_features is not equal to feature_names_in_.")
        own = dict(zip(self._names, names, strict=True))
        marks = [
            mark.replace(name, own[name], 1) for name, mark in self._marks(self._names).items()
        ]
        return np.array([*names, *marks], dtype=object)

    def _marks(self, taken: list[str]) -> dict[str, str]:
        """The name of each column of marks, under that of its own column."""
        marks = dict(self._imputer.incomplete_columns()) if self.mark else {}
        for name in set(marks.values()).intersection(taken):
            raise ValueError(f"X already has a column {name!r}, which mark=True would replace.")
        return marks

    def _fill(self, X: Any, with_donors: bool) -> tuple[Table, tuple[Any, Any, dict[str, int]]]:
        """Its table; then the new cells, any donors, and the position of each training column."""
        check_is_fitted(self)
        table = Table(X)
        is_by_name = table.has_names and hasattr(self, "feature_names_in_")
        if not is_by_name and len(table.names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(table.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        source = self._source(table, table.names if is_by_name else self._names, {})
        found, donors, positions, notes = self._imputer.fill(source, with_donors)
        _warn(notes, stacklevel=5)
        return table, (found, donors, dict(positions))

    def _cells(
        self, name: str, own: Any, rows: Array, new: tuple[str, Any], examples: tuple[Any, Array]
    ) -> NewCells:
        """New values, in the type of their `own` column or else of their training `examples`."""
        (kind, values), number = new, number_kind(own)
        if number and kind == "number" and (number_kind(examples[0]) or len(rows) < len(own)):
            return rows, values if number == "f" else np.rint(values).astype(np.int64)
        cells = objects_at(*examples)
        if kind != "number":
            return rows, cells
        pairs = list(zip(cells, values.tolist(), strict=True))
        spelt = iter(
            self._imputer.spell(name, [pair for pair in pairs if isinstance(pair[0], str)])
        )
        return rows, [next(spelt) if isinstance(pair[0], str) else like(*pair) for pair in pairs]

    def __sklearn_is_fitted__(self) -> bool:
        return "_imputer" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_imputer"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Fitting is quick, and gives the same imputer again.
        self.__dict__.update(state)
        if "_training" in state:
            table, (reading, options) = Table(self._training), self._fitted_with
            source = *self._source(table, table.names, {})[:2], reading
            self._imputer = TableImputer.fit(source, options, threads(self.n_jobs))[0]


def _are_whole(values: Array) -> bool:
    return bool(np.all(np.abs(values) < 2**63) and np.all(values % 1 == 0))
