"""The classifiers."""

from __future__ import annotations

import warnings
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin

from .._arrays import Array
from ._answers import (
    as_labels,
    as_probabilities,
    encode_labels,
    native_targets,
    per_output,
    refuse_outliers,
)
from ._base import store
from ._docs import public
from ._queries import KNeighbors, RadiusNeighbors
from ._supervised import KNeighborsParameters, Supervised


class Classifier(ClassifierMixin, Supervised):
    _outlier_labels = staticmethod(refuse_outliers)

    def _fit_targets(self, y: Array) -> None:
        self.classes_, numbers = encode_labels(y)
        self.outputs_2d_ = numbers.ndim == 2
        self._store_targets(numbers)

    def _store_targets(self, y: Array) -> None:
        self._targets = native_targets(y, self.classes_)
        self._y_shape, self._y_dtype = y.shape, np.dtype(np.intp)

    def predict(self, X: Any) -> Array:
        """The class with the most weight among each query's neighbours; the first class on a tie.

        With `X=None`, each training row is predicted from the other rows.
        """
        return as_labels(self._aggregate(X), self.classes_, self._outlier_labels)

    def predict_proba(self, X: Any) -> Any:
        """Each class's share of the weight, in the order of `classes_`; a list if multi-output."""
        flat = self._aggregate(X, probabilities=True)
        return as_probabilities(flat, self.classes_, self._outlier_labels)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@public
class KNeighborsClassifier(KNeighborsParameters, KNeighbors, Classifier):
    """Predicts the class with the most votes among the k nearest training rows.

    >>> KNeighborsClassifier(1).fit([[0], [5]], ["low", "high"]).predict([[4]]).tolist()
    ['high']
    """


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
        store(locals())

    def _fit_targets(self, y: Array) -> None:
        super()._fit_targets(y)
        self.outlier_label_ = self._choose_outlier_labels(self.outlier_label)

    def _choose_outlier_labels(self, given: Any) -> Any:
        classes = per_output(self.classes_)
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
        for names, label in zip(per_output(self.classes_), self.outlier_label_, strict=True):
            if not np.any(names == label):
                warnings.warn(
                    f"Outlier label {label} is not in training classes. All class probabilities "
                    "of outliers will be assigned with 0.",
                    stacklevel=4,
                )
        return self.outlier_label_
