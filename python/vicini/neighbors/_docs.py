"""The parameter documentation that the estimators share."""

from __future__ import annotations

import inspect
from typing import TypeVar

Class = TypeVar("Class", bound=type)

PARAMETERS = {
    "n_neighbors": ("int", "How many neighbours each query has."),
    "radius": ("float", "Rows at this distance or less are a query's neighbours."),
    "weights": (
        '{"uniform", "distance"} or callable',
        "Equal weights, 1 / distance, or a function from an array of distances to their weights.",
    ),
    "mode": ('{"distance", "connectivity"}', "Whether the graph holds distances or ones."),
    "algorithm": (
        '{"auto", "ball_tree", "kd_tree", "brute"}',
        'The search algorithm. It never changes the answer, and "auto" is usually the fastest.',
    ),
    "leaf_size": ("int", "Accepted for compatibility; it has no effect."),
    "metric": ("str or callable", "Any metric that scikit-learn's estimator takes."),
    "p": ("float", "The exponent of the Minkowski metric."),
    "metric_params": ("dict", "The metric's own parameters, such as `w`, `V` or `VI`."),
    "outlier_label": (
        'label or "most_frequent"',
        "The class of a query with no neighbours. With None, such a query is an error.",
    ),
    "n_jobs": ("int", "How many threads. None and -1 use every core, within OMP_NUM_THREADS."),
}


def public(estimator: Class) -> Class:
    """Marks one of the seven estimators, and describes its parameters in its docstring."""
    lines = [inspect.cleandoc(estimator.__doc__ or ""), "", "Parameters", "----------"]
    for name, parameter in inspect.signature(estimator).parameters.items():
        kind, meaning = PARAMETERS[name]
        lines += [f"{name} : {kind}, default={parameter.default!r}", f"    {meaning}"]
    estimator.__doc__ = "\n".join(lines)
    # Pickles then name the class by its public path, which outlives any rearranging.
    estimator.__module__ = "vicini.neighbors"
    return estimator
