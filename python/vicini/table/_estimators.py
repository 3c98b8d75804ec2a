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
from sklearn.metrics import accuracy_score, r2_score

from .._arrays import Array, threads
from .._native import TableModel
from ._columns import Column, as_given, from_native
from ._model import TUNED, Model
from ._targets import one_or_list, stacked

ClassWeight = str | Mapping[Any, float] | None
CLASS_WEIGHT = """class_weight : "balanced" or dict, default=None
        Multiplies the votes of each class's rows. "balanced" gives every class the same total.
    """


class Regressor(RegressorMixin, Model):
    __doc__ = f"Predicts a number from the most similar rows of a table.\n{Model.__doc__}"
    __module__ = "vicini"
    _TASK = "regress"

    def predict(self, X: Any) -> Array:
        """A prediction for each row of `X`. Columns are matched by name, if they have names.

        With several targets, this and the next two have an axis for those after that of the rows.
        """
        return stacked([from_native(*values) for values, _ in self._predict(X)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R2. A row that no neighbour passes the filters for is left out, with a note."""
        return self._score(r2_score, self.predict(X), y, sample_weight)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """The ends of an interval for each row, of shape (rows, 2).

        On new rows like the training rows, a share `coverage` of true targets fall inside.
        """
        return _extras(self._predict(X, coverage))

    def predict_quantiles(self, X: Any, quantiles: Any) -> Array:
        """For each row and each of `quantiles`, such as 0.9, the value that its target stays below
        with that probability. The shape is (rows, quantiles).
        """
        shares = np.ravel(quantiles).astype(float).tolist()
        if not shares:
            raise ValueError("quantiles is empty; give some, such as [0.1, 0.5, 0.9].")
        return _extras(self._predict(X, quantiles=shares))


def _extras(each: list[tuple[tuple[str, Any], list[Array]]]) -> Array:
    return stacked([from_native(kind, np.column_stack(columns)) for (kind, _), columns in each])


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
        self._classes = [_classes(*own) for own in self._model.classes()]
        self.classes_ = one_or_list(self._classes)

    def predict(self, X: Any) -> Array:
        """The class with the most votes for each row of `X`, or the first of those that tie.

        A row that no neighbour passes the filters for gets None, in an array of objects.
        """
        each = zip(self._predict(X), self._classes, strict=True)
        return stacked([_labels(*values, classes) for (values, _), classes in each])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. A row that no neighbour passes the filters for is left out, with a note."""
        return self._score(accuracy_score, self.predict(X), y, sample_weight)

    def predict_proba(self, X: Any) -> Any:
        """Each class's probability, in the order of `classes_`. Several targets give a list.

        With a given `k` it is the class's share of the vote. Tuning calibrates those shares.
        """
        each = zip(self._predict(X, probabilities=True), self._classes, strict=True)
        return one_or_list([shares.reshape(-1, len(classes)) for (_, [shares]), classes in each])


def _classes(kind: str, values: Any) -> Array:
    classes = from_native(kind, values)
    is_whole = kind == "number" and np.all((classes % 1 == 0) & (np.abs(classes) < 2**63))
    return classes.astype(np.int64) if is_whole else classes


def _labels(kind: str, cells: Any, classes: Array) -> Array:
    is_missing = np.array([own is None for own in cells]) if kind == "text" else np.isnan(cells)
    if not is_missing.any():
        return from_native(kind, cells).astype(classes.dtype)
    known = cells if kind == "text" else np.where(is_missing, 0.0, cells)
    labels = from_native(kind, known).astype(classes.dtype).astype(object)
    labels[is_missing] = None
    return labels


def load(
    path: str | PathLike[str], n_jobs: int | None = None, *, target: str | None = None
) -> Regressor | Classifier:
    """Open a model that `save` or `vicini fit` wrote, or only one `target` of several."""
    model = TableModel.load(path, threads(n_jobs))
    model = model if target is None else model.for_target(target)
    about = json.loads(model.describe())
    tasks = {own["target"]: own["task"] for own in about["targets"]}
    if len(set(tasks.values())) > 1:
        raise ValueError(
            f"The model predicts both numbers and classes, {tasks}, which no one estimator does. "
            "Pass `target` to open one of them."
        )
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
