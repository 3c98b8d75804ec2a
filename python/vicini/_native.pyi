from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

VERSION: str

_Dense: TypeAlias = NDArray[np.float32] | NDArray[np.float64]
# Row starts, the cells' columns, their values, and the column count.
_Sparse: TypeAlias = tuple[NDArray[np.uint64], NDArray[np.uint32], NDArray[np.float64], int]
# A count of neighbours; or one radius, or one for each query.
_Reach: TypeAlias = int | NDArray[np.float64]
# Targets for their mean; or labels, and whether each class's share is wanted instead of the vote.
_Asked: TypeAlias = Targets | tuple[Labels, bool]

@final
class Targets:
    def __new__(cls, targets: _Dense) -> Targets: ...
    def values(self) -> NDArray[np.float64]: ...

@final
class Labels:
    def __new__(cls, classes: NDArray[np.uint32]) -> Labels: ...
    def values(self) -> NDArray[np.uint32]: ...

@final
class Searcher:
    @staticmethod
    def dense(
        rows: _Dense,
        metric: tuple[str, list[float], list[float] | None],
        algorithm: str,
        k: int,
        threads: int,
        /,
    ) -> Searcher: ...
    @staticmethod
    def sparse(rows: _Sparse, metric: str, threads: int) -> Searcher: ...
    @staticmethod
    def precomputed(first_row: int | None) -> Searcher: ...
    def copy_rows(self, first_row: int, out: NDArray[np.float64]) -> None: ...
    def neighbours(
        self, queries: _Dense | _Sparse | None, reach: _Reach, threads: int, in_row_order: bool
    ) -> tuple[NDArray[np.uintp], NDArray[np.uintp], NDArray[np.float64]]: ...
    def summarise(
        self,
        queries: _Dense | _Sparse | None,
        reach: _Reach,
        threads: int,
        asked: _Asked,
        by_distance: bool,
    ) -> NDArray[Any]: ...

def summarise_given(
    asked: _Asked, counts: NDArray[np.uintp], rows: NDArray[np.uintp], weights: NDArray[np.float64]
) -> NDArray[Any]: ...
