"""The table regressor and classifier."""

from __future__ import annotations

import json
from collections.abc import Mapping
from inspect import signature
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from .._arrays import Array, threads
from .._native import TableModel
from ._columns import Column, as_given, from_native
from ._model import TUNED, Model

ClassWeight = str | Mapping[Any, float] | None
CLASS_WEIGHT = """class_weight : "balanced" or dict, default=None
        Multiplies the votes of each class's rows. "balanced" gives every class the same total.
    """


class Regressor(RegressorMixin, Model):
    __doc__ = f"Predicts a number from the most similar rows of a table.\n{Model.__doc__}"
    __module__ = "vicini"
    _TASK = "regress"

    def predict(self, X: Any) -> Array:
        """A prediction for each row of `X`. Columns are matched by name, if they have names."""
        return from_native(*self._predict(X)[0])

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """The ends of an interval for each row, of shape (rows, 2).

        On new rows like the training rows, a share `coverage` of true targets fall inside.
        """
        (kind, _), ends = self._predict(X, coverage)
        return from_native(kind, np.column_stack(ends))

    def predict_quantiles(self, X: Any, quantiles: Any) -> Array:
        """For each row and each of `quantiles`, such as 0.9, the value that its target stays below
        with that probability. The shape is (rows, quantiles).
        """
        shares = np.ravel(quantiles).astype(float).tolist()
        if not shares:
            raise ValueError("quantiles is empty; give some, such as [0.1, 0.5, 0.9].")
        (kind, _), columns = self._predict(X, quantiles=shares)
        return from_native(kind, np.column_stack(columns))


class Classifier(ClassifierMixin, Model):
    __doc__ = f"Predicts a class from the most similar rows of a table.\n{Model.__doc__}".replace(
        "n_jobs : ", CLASS_WEIGHT + "n_jobs : "
    )
    __module__ = "vicini"
    _TASK = "classify"
    # For pickles that are older than the parameter.
    class_weight: ClassWeight = None

    def __init__(
        self, k: int | None = None, *, class_weight: ClassWeight = None, **options: Any
    ) -> None:
        super().__init__(k, **options)
        self.class_weight = class_weight

    # scikit-learn finds an estimator's parameters in its signature, so `options` are spelt out.
    __init__.__signature__ = signature(Model.__init__).replace(  # type: ignore[attr-defined]
        parameters=[
            *signature(Model.__init__).parameters.values(),
            signature(__init__).parameters["class_weight"],
        ]
    )

    def _class_weights(self) -> str | list[tuple[str, float]] | None:
        given = self.class_weight
        if given is None or isinstance(given, str):
            return given
        if not isinstance(given, Mapping) or not all(isinstance(w, Real) for w in given.values()):
            raise ValueError(
                f'class_weight must be "balanced" or a dict from class to number, not {given!r}.'
            )
        return [(str(name), float(weight)) for name, weight in given.items()]

    def _target_column(self, y: Any) -> Column:
        kind, cells = as_given(y, "labels")
        if (
            kind == "number"
            and cells.dtype.kind == "i"
            and np.any((cells > 2**53) | (cells < -(2**53)))
        ):
            raise ValueError("Whole-number classes must be within 2**53; give them as text.")
        if (
            kind == "number"
            and np.any(cells % 1 > 0)
            and len(np.unique(cells)) > max(len(cells) / 2, 20)
        ):
            raise ValueError("Unknown label type: y is continuous, so use vicini.Regressor.")
        return kind, cells

    def _adopt(self, model: TableModel, has_names: bool, notes: list[str] | None = None) -> None:
        super()._adopt(model, has_names, notes)
        self._rows_changed()

    def _rows_changed(self) -> None:
        kind, values = self._model.classes() or ("number", [])
        classes = from_native(kind, values)
        is_whole = kind == "number" and np.all((classes % 1 == 0) & (np.abs(classes) < 2**63))
        self.classes_ = classes.astype(np.int64) if is_whole else classes

    def predict(self, X: Any) -> Array:
        """The class with the most votes for each row of `X`, or the first of those that tie.

        A row that no neighbour passes the filters for gets None, in an array of objects.
        """
        kind, cells = self._predict(X)[0]
        is_missing = np.equal(np.array(cells, object), None) if kind == "text" else np.isnan(cells)
        if not is_missing.any():
            return from_native(kind, cells).astype(self.classes_.dtype)
        known = cells if kind == "text" else np.where(is_missing, 0.0, cells)
        classes = from_native(kind, known).astype(self.classes_.dtype).astype(object)
        classes[is_missing] = None
        return classes

    def predict_proba(self, X: Any) -> Array:
        """Each class's probability, in the order of `classes_`.

        With a given `k` it is the class's share of the vote. Tuning calibrates those shares.
        """
        return self._predict(X, probabilities=True)[1][0].reshape(-1, len(self.classes_))


def load(path: str | PathLike[str], n_jobs: int | None = None) -> Regressor | Classifier:
    """Open a model that `save` or `vicini fit` wrote."""
    model = TableModel.load(path, threads(n_jobs))
    about = json.loads(model.describe())
    fixed = () if about["tuned"] else TUNED
    kind = Regressor if about["task"] == "regress" else Classifier
    given = {name: about[name] for name in (*fixed, "ties")} | about.get("filters", {})
    given |= {name: about.get(name) for name in ("column_weights", "keep", "order")}
    estimator = kind(**given, comparables=about.get("comparables"), n_jobs=n_jobs)
    is_from_array = about["names"][0] == "x0"
    estimator._adopt(model, has_names=not is_from_array)
    if isinstance(estimator, Classifier) and "class_weights" in about:
        weights = (entry["weight"] for entry in about["class_weights"])
        by_class = dict(zip(estimator.classes_.tolist(), weights, strict=True))
        estimator.class_weight = "balanced" if about["balanced"] else by_class
    return estimator
