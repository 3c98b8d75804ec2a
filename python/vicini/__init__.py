"""Exact, fast k-nearest-neighbours regression and classification.

`vicini.neighbors` is a drop-in for scikit-learn's neighbour estimators.
"""

from ._native import VERSION as __version__

__all__ = ["__version__"]
