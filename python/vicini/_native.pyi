from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

VERSION: str
NOTEBOOK_STYLE: str

_Dense: TypeAlias = NDArray[np.float32] | NDArray[np.float64]
# Row starts, the cells' columns, their values, and the column count.
_Sparse: TypeAlias = tuple[NDArray[np.uint64], NDArray[np.uint32], NDArray[np.float64], int]
# A count of neighbours; or one radius, or one for each query.
_Wanted: TypeAlias = int | NDArray[np.float64]
# A declared type or None, and the cells.
_Column: TypeAlias = tuple[
    str | None, NDArray[Any] | ArrowColumn | list[Any] | tuple[NDArray[Any], Callable[[Any], Any]]
]
# The names of the columns, each column by its position, and the options for reading them.
_Source: TypeAlias = tuple[
    list[str], Callable[[int], _Column] | NDArray[np.float64], dict[str, Any]
]
# Their type, and an array of numbers or a list of text.
_Cells: TypeAlias = tuple[str, Any]
_Path: TypeAlias = str | PathLike[str]

@final
class Targets:
    def __new__(cls, targets: _Dense, class_counts: list[int] = ...) -> Targets: ...
    def values(self) -> NDArray[np.float64]: ...

@final
class ArrowColumn:
    name: str
    @staticmethod
    def all_of(table: Any) -> list[ArrowColumn]: ...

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
        self, queries: _Dense | _Sparse | None, wanted: _Wanted, threads: int, in_row_order: bool
    ) -> tuple[NDArray[np.uintp], NDArray[np.uintp], NDArray[np.float64]]: ...
    def nearest_in_shard(
        self, queries: _Dense, k: int, threads: int
    ) -> tuple[NDArray[np.uintp], NDArray[np.float64], NDArray[np.float64]]: ...
    def predict(
        self,
        queries: _Dense | _Sparse | None,
        wanted: _Wanted,
        threads: int,
        targets: Targets,
        output: tuple[bool, bool],
    ) -> NDArray[np.float64]: ...

def largest_in_shard(rows: _Dense) -> float: ...
def merge_shards(reduced: list[NDArray[np.float64]], k: int) -> NDArray[np.uintp]: ...
def predict_given(
    targets: Targets,
    probabilities: bool,
    counts: NDArray[np.uintp],
    rows: NDArray[np.uintp],
    distances: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    by_distance: bool,
) -> NDArray[np.float64]: ...

@final
class TableModel:
    @staticmethod
    def fit(
        source: _Source, given: dict[str, Any], threads: int
    ) -> tuple[TableModel, list[str]]: ...
    @staticmethod
    def load(path: _Path, threads: int) -> TableModel: ...
    @staticmethod
    def from_bytes(bytes: bytes, threads: int) -> TableModel: ...
    def save(self, path: _Path) -> None: ...
    def to_bytes(self) -> bytes: ...
    def describe(self) -> str: ...
    def for_target(self, name: str) -> TableModel: ...
    def classes(self) -> list[_Cells]: ...
    def ids(self) -> NDArray[np.uint64]: ...
    def predict(
        self,
        source: _Source,
        coverage: float | None,
        quantiles: Sequence[float],
        probabilities: bool,
        distance: bool,
    ) -> tuple[list[tuple[_Cells, list[NDArray[np.float64]]]], list[str]]: ...
    def kneighbors(
        self, source: _Source | None, count: int
    ) -> tuple[NDArray[np.float64], NDArray[np.uint64], list[str]]: ...
    def neighbours(
        self, source: _Source | None, count: int
    ) -> tuple[list[tuple[str, _Cells]], list[str]]: ...
    def explain(
        self,
        source: _Source,
        output: tuple[str | PathLike[str], float | None, list[str]] | None,
        index: tuple[str, Callable[[list[int]], list[str]]] | None,
    ) -> tuple[str, list[str]]: ...
    def evaluate(
        self, test: _Source | None, by: tuple[str, _Source | None] | None
    ) -> tuple[str, str, list[tuple[str, _Cells]], list[str]]: ...
    def report(self) -> list[tuple[str, str]]: ...
    def importance(self) -> list[list[tuple[str, float]]]: ...
    def curves(self, greatest_k: int, weightings: list[str] | None) -> list[str]: ...
    def add(self, source: _Source, repeats: str) -> tuple[int, NDArray[np.uint64], list[str]]: ...
    def remove(self, ids: list[int]) -> None: ...
    def find_rows(self, ids: list[str], by: str | None) -> list[int]: ...
    def retune(self) -> None: ...
    def rows(self) -> tuple[NDArray[np.uint64], list[tuple[str, _Cells]]]: ...

@final
class TableImputer:
    @staticmethod
    def fit(
        source: _Source, given: dict[str, Any], threads: int
    ) -> tuple[TableImputer, list[str]]: ...
    def incomplete_columns(self) -> list[tuple[str, str]]: ...
    def errors(self) -> list[tuple[str, float]]: ...
    def fill(
        self, source: _Source, with_donors: bool
    ) -> tuple[
        list[tuple[str, NDArray[np.uintp], _Cells, NDArray[np.uintp]]],
        list[tuple[str, _Cells]],
        list[tuple[str, int]],
        list[str],
    ]: ...
    def spell(self, name: str, numbers: list[tuple[str, float]]) -> list[str]: ...

def run_command(arguments: list[str]) -> int: ...
