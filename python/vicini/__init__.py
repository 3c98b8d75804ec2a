"""Exact, fast k-nearest-neighbours regression and classification.

`Regressor` and `Classifier` take tables with text, dates and missing cells, tune themselves, and
explain their predictions. `Imputer` fills in the missing cells of such a table.
`vicini.neighbors` is a drop-in for scikit-learn's neighbour estimators,
and `vicini.dask` spreads the work over a Dask cluster.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import _threads  # noqa: F401
from ._native import VERSION as __version__

if TYPE_CHECKING:
    from .table import Classifier, DataNote, Evaluation, Explanation, Imputer, Regressor, load

__all__ = [
    "Classifier",
    "DataNote",
    "Evaluation",
    "Explanation",
    "Imputer",
    "Regressor",
    "__version__",
    "load",
]


# Importing scikit-learn takes a second, which the command must not pay.
def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(".table", __name__), name)
    if name in ("dask", "neighbors"):
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "neighbors"]
