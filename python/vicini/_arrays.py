"""Puts validated arrays into the forms that the native module takes."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A dense array or a SciPy CSR matrix.
Matrix: TypeAlias = Any

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def dense(X: Array) -> Array:
    """C-ordered float32 where that loses nothing, else float64. Copies only if it must."""
    if X.dtype in FLOATS and X.flags.c_contiguous and X.flags.aligned:
        return X
    dtype = np.float32 if np.can_cast(X.dtype, np.float32) else np.float64
    return np.array(X, dtype=dtype, order="C")


def csr_parts(X: Matrix) -> tuple[Array, Array, Array, int]:
    indices = np.require(X.indices, requirements=["C", "A"])
    return (
        X.indptr.astype(np.uint64),
        indices.view(np.uint32) if indices.dtype == np.int32 else indices.astype(np.uint32),
        np.require(X.data, np.float64, ["C", "A"]),
        X.shape[1],
    )


def canonical(X: Matrix) -> Matrix:
    """A CSR matrix with each row's columns distinct and in order. The caller's is not changed."""
    # Asking the matrix itself would store the answer in it.
    if type(X)((X.data, X.indices, X.indptr), shape=X.shape).has_canonical_format:
        return X
    X = X.copy()
    X.sum_duplicates()
    return X


def threads(n_jobs: int | None) -> int:
    """0 stands for every core that the process may use, within OMP_NUM_THREADS."""
    return 0 if n_jobs is None or n_jobs == -1 else int(effective_n_jobs(n_jobs))
