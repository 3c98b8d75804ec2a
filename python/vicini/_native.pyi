from os import PathLike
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

# A name, a type (None if it is to be found from text), and numbers or text.
_Column: TypeAlias = tuple[str, str | None, NDArray[np.float64] | list[str | None]]
_Path: TypeAlias = str | PathLike[str]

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
        largest: float = 0.0,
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
    def nearest_in_shard(
        self, queries: _Dense, k: int, threads: int
    ) -> tuple[NDArray[np.uintp], NDArray[np.float64], NDArray[np.float64]]: ...
    def summarise(
        self,
        queries: _Dense | _Sparse | None,
        reach: _Reach,
        threads: int,
        asked: _Asked,
        by_distance: bool,
    ) -> NDArray[Any]: ...

def largest_in_shard(rows: _Dense) -> float: ...
def merge_shards(keys: list[NDArray[np.float64]], k: int) -> NDArray[np.uintp]: ...
def summarise_given(
    asked: _Asked,
    counts: NDArray[np.uintp],
    rows: NDArray[np.uintp],
    distances: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    by_distance: bool,
) -> NDArray[Any]: ...

@final
class TableModel:
    @staticmethod
    def fit(
        columns: list[_Column],
        parameters: dict[str, Any],
        missing: list[str],
        names: list[str],
        threads: int,
    ) -> tuple[TableModel, list[str]]: ...
    @staticmethod
    def load(path: _Path, threads: int) -> TableModel: ...
    @staticmethod
    def from_bytes(bytes: bytes, threads: int) -> TableModel: ...
    def save(self, path: _Path) -> None: ...
    def to_bytes(self) -> bytes: ...
    def describe(self) -> str: ...
    def classes(self) -> tuple[str, Any] | None: ...
    def ids(self) -> NDArray[np.uint64]: ...
    def predict(
        self, columns: list[_Column], coverage: float | None, probabilities: bool
    ) -> tuple[Any, list[NDArray[np.float64]], list[str]]: ...
    def explain(self, columns: list[_Column]) -> str: ...
    def report(self) -> tuple[str, str]: ...
    def importance(self) -> list[tuple[str, float]]: ...
    def curves(self, greatest_k: int, weightings: list[str] | None) -> str: ...
    def add(self, columns: list[_Column]) -> tuple[int, int, list[str]]: ...
    def remove(self, ids: list[int]) -> None: ...

def find_columns(names: list[str], wanted: list[str]) -> list[int]: ...
def run_command(arguments: list[str]) -> int: ...
