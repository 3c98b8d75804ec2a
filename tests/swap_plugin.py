"""A pytest plugin that points scikit-learn's own neighbour tests at vicini's classes."""

import pytest
import sklearn.neighbors
import vicini.neighbors

EXCEPTIONS = {
    "test_auto_algorithm": "pins scikit-learn's private choice of search path",
    "test_k_and_radius_neighbors_duplicates": "pins a tie order that is not (distance, row)",
}

for name in vicini.neighbors.__all__:
    setattr(sklearn.neighbors, name, getattr(vicini.neighbors, name))
sklearn.neighbors._graph.NearestNeighbors = vicini.neighbors.NearestNeighbors


def pytest_collection_modifyitems(items):
    for item in items:
        if item.originalname in EXCEPTIONS:
            item.add_marker(pytest.mark.xfail(reason=EXCEPTIONS[item.originalname]))
