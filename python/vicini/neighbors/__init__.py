"""A drop-in for scikit-learn's neighbour estimators: change the import, and nothing else.

Answers are those of a full scan in float64, with neighbours ordered by distance and then by
training row. These classes validate and convert; the search and the predictions run in Rust.
"""

from sklearn.neighbors import VALID_METRICS as VALID_METRICS
from sklearn.neighbors import VALID_METRICS_SPARSE as VALID_METRICS_SPARSE
from sklearn.neighbors import sort_graph_by_row_values as sort_graph_by_row_values

from ._classification import KNeighborsClassifier, RadiusNeighborsClassifier
from ._graph import (
    KNeighborsTransformer,
    NearestNeighbors,
    RadiusNeighborsTransformer,
    kneighbors_graph,
    radius_neighbors_graph,
)
from ._regression import KNeighborsRegressor, RadiusNeighborsRegressor

__all__ = [
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "KNeighborsTransformer",
    "NearestNeighbors",
    "RadiusNeighborsClassifier",
    "RadiusNeighborsRegressor",
    "RadiusNeighborsTransformer",
    "kneighbors_graph",
    "radius_neighbors_graph",
]
