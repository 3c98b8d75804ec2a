"""The classifiers."""

from __future__ import annotations

import warnings
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets

from .._arrays import Array
from .._native import Labels
from ._docs import public
from ._queries import KNeighbors, RadiusNeighbors
from ._supervised import Supervised

# The engine's vote for a query with no neighbours, or no weight.
NO_CLASS = np.iinfo(np.uint32).max


class Classifier(ClassifierMixin, Supervised):
    def _fit_targets(self, y: Array) -> None:
        if y.shape[1:] == (1,):
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected. Please change the "
                "shape of y to (n_samples,), for example using ravel().",
                DataConversionWarning,
                stacklevel=3,
            )
            y = y.ravel()
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        outputs = [np.unique(column, return_inverse=True) for column in y.reshape(len(y), -1).T]
        self.outputs_2d_ = y.ndim == 2
        self.classes_ = self._one_or_all([classes for classes, _ in outputs])
        self._store_targets(np.column_stack([numbers for _, numbers in outputs]).reshape(y.shape))

    def _store_targets(self, y: Array) -> None:
        self._targets = Labels(y.reshape(len(y), -1).astype(np.uint32))
        self._y_shape, self._y_dtype = y.shape, np.dtype(np.intp)

    def _one_or_all(self, per_output: list[Array]) -> Any:
        return per_output if self.outputs_2d_ else per_output[0]

    def _classes_per_output(self) -> list[Array]:
        return list(self.classes_) if self.outputs_2d_ else [self.classes_]

    def _outlier_labels(self, outliers: Array) -> Any:
        """Each output's label for the queries whose neighbours have no weight."""
        raise ValueError(
            "All neighbors of some sample is getting zero weights. Please modify 'weights' to "
            f"avoid this case if you are using a user-defined function. (Samples {outliers}. A "
            "row that the metric cannot compare with a sample has no weight either.)"
        )

    def predict(self, X: Any) -> Array:
        """The class with the most weight among each query's neighbours; the first class on a tie.

        With `X=None`, each training row is predicted from the other rows.
        """
        self._check_fitted()
        classes = self._classes_per_output()
        winners = self._summarise(X, (self._targets, False)).reshape(-1, len(classes))
        predicted = np.empty(winners.shape, dtype=classes[0].dtype)
        for output, names in enumerate(classes):
            predicted[:, output] = names.take(winners[:, output], mode="clip")
        if (outliers := np.flatnonzero(winners[:, 0] == NO_CLASS)).size:
            predicted[outliers] = self._outlier_labels(outliers)
        return predicted if self.outputs_2d_ else predicted.ravel()

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the weight, in the order of `classes_`; a list if multi-output."""
        self._check_fitted()
        classes = self._classes_per_output()
        ends = np.cumsum([len(names) for names in classes])
        all_shares = self._summarise(X, (self._targets, True)).reshape(-1, ends[-1])
        shares = [np.ascontiguousarray(part) for part in np.split(all_shares, ends[:-1], axis=1)]
        if (outliers := np.flatnonzero(~shares[0].any(axis=1))).size:
            for part, names, label in zip(
                shares, classes, self._outlier_labels(outliers), strict=True
            ):
                part[outliers] = names == label
        return self._one_or_all(shares)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@public
class KNeighborsClassifier(KNeighbors, Classifier):
    """Predicts the class with the most votes among the k nearest training rows.

    >>> KNeighborsClassifier(1).fit([[0], [5]], ["low", "high"]).predict([[4]]).tolist()
    ['high']
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Any = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: Any = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


@public
class RadiusNeighborsClassifier(RadiusNeighbors, Classifier):
    """Predicts the class with the most votes among the training rows within a radius."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Classifier._parameter_constraints,
        "outlier_label": [Integral, str, "array-like", None],
    }

    def __init__(
        self,
        radius: float = 1.0,
        *,
        weights: Any = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: Any = "minkowski",
        outlier_label: Any = None,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def _fit_targets(self, y: Array) -> None:
        super()._fit_targets(y)
        self.outlier_label_ = self._choose_outlier_labels(self.outlier_label)

    def _choose_outlier_labels(self, given: Any) -> Any:
        classes = self._classes_per_output()
        if given is None:
            return None
        if isinstance(given, str) and given == "most_frequent":
            numbers = self._y.reshape(-1, len(classes)).T
            return [
                names[np.bincount(column).argmax()]
                for names, column in zip(classes, numbers, strict=True)
            ]
        labels: list[Any] = [given] * len(classes) if np.isscalar(given) else list(given)
        if len(labels) != len(classes):
            raise ValueError(
                f"The length of outlier_label: {labels} is inconsistent with the output "
                f"length: {len(classes)}"
            )
        for names, label in zip(classes, labels, strict=True):
            if np.ndim(label) > 0:
                raise TypeError(
                    f"The outlier_label of classes {names} is supposed to be a scalar, got {label}."
                )
            if np.append(names, label).dtype != names.dtype:
                raise TypeError(
                    f"The dtype of outlier_label {label} is inconsistent with classes {names} in y."
                )
        return labels

    def _outlier_labels(self, outliers: Array) -> Any:
        if self.outlier_label_ is None:
            raise ValueError(
                f"No neighbors found for test samples {outliers!r}, you can try using larger "
                "radius, giving a label for outliers, or considering removing them from your "
                "dataset."
            )
        for names, label in zip(self._classes_per_output(), self.outlier_label_, strict=True):
            if not np.any(names == label):
                warnings.warn(
                    f"Outlier label {label} is not in training classes. All class probabilities "
                    "of outliers will be assigned with 0.",
                    stacklevel=3,
                )
        return self.outlier_label_
