"""The table model, as scikit-learn estimators. The model itself is the command's, in Rust."""

from ._estimators import Classifier, Regressor, load
from ._evaluation import Evaluation
from ._explanation import Explanation
from ._imputer import Imputer
from ._model import DataNote

__all__ = ["Classifier", "DataNote", "Evaluation", "Explanation", "Imputer", "Regressor", "load"]
