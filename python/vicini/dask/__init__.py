"""Spreads the work over a Dask cluster, with the answers of a single machine.

For too many queries, `predict` takes any fitted model to them. For too many training rows,
`KNeighborsRegressor` and `KNeighborsClassifier` leave the rows on the workers.
"""

try:
    import dask.array  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError(
        "vicini.dask needs Dask and its distributed scheduler. Install vicini with its `dask` "
        "extra, or run: pip install 'dask[array,distributed]'"
    ) from error

from ._estimators import KNeighborsClassifier, KNeighborsRegressor
from ._predict import predict

__all__ = ["KNeighborsClassifier", "KNeighborsRegressor", "predict"]
