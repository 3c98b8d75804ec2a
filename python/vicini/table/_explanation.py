"""The rows behind predictions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from .._native import NOTEBOOK_STYLE
from ._labels import RowLabels


@dataclass(frozen=True, repr=False)
class Explanation:
    """How one prediction came about. It prints as a grid of comparables, in a notebook too.

    Attributes
    ----------
    target
        The name of the column that is predicted.
    prediction
        The predicted number or class.
    query
        The query's cells, by column.
    comparables
        The few rows that matter most: dictionaries of `row` (its id), a positive `weight`,
        `target`, `adjustments` by column, the `adjusted` target, and `differences` in words.
    others
        The rest: their total `weight`, their mean `adjusted` target, and their `rows`. Over the
        comparables and these, weight x adjusted sums to the prediction.
    rates
        For each column that is adjusted in proportion, what one more unit is worth. It is empty
        where the trend makes the adjustments.
    remainder
        What no column accounts for, which is in every adjusted target. It is nearly always 0.
    neighbours
        The nearest first: dictionaries of `row`, `distance`, a signed `weight`, `target` and
        `values`. The weights sum to 1, and for regression weight x target to the prediction.
    votes
        For classification, each class with its share.
    distance_shares
        How much of the distance to the neighbours each column makes up.
    far
        Whether the query is far from all the training rows.
    notes
        Warnings, unseen categories and missing cells.
    """

    prediction: Any
    query: dict[str, Any]
    comparables: list[dict[str, Any]]
    others: dict[str, Any]
    rates: dict[str, float]
    remainder: float
    neighbours: list[dict[str, Any]]
    votes: list[dict[str, Any]]
    distance_shares: dict[str, float]
    far: bool
    notes: list[str]
    target: str = field(compare=False)
    text: str = field(compare=False)
    html: str = field(compare=False)
    label: Any = field(compare=False)
    row_labels: RowLabels = field(compare=False)

    def to_frame(self) -> Any:
        """The grid as a pandas data frame: a row for each comparable, and then for each other row.

        Its index is that of the training frame, or else the row ids.
        """
        return _frame([self]).droplevel("query")

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<style>{NOTEBOOK_STYLE}</style>{self.html}"


class Explanations(list[Explanation]):
    """A list with an explanation for each query, which prints as they do."""

    def to_frame(self) -> Any:
        """All their grids as one pandas data frame, indexed by the query and the comparable.

        With several targets the index begins with the target, and "value" holds the comparable's.
        """
        each: dict[str, list[Explanation]] = {}
        for own in self:
            each.setdefault(own.target, []).append(own)
        if len(each) < 2:
            return _frame(self)
        frames = {target: _frame(own, "value") for target, own in each.items()}
        frame = import_module("pandas").concat(frames, names=["target"])
        added = {name for own in frames.values() for name in own} - set(self[0].query)
        return frame.fillna({name: 0.0 for name in added if name.startswith("adjustment_")})

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self))

    def _repr_html_(self) -> str:
        return f"<style>{NOTEBOOK_STYLE}</style>" + "".join(own.html for own in self)


def _frame(explanations: Iterable[Explanation], heading: str | None = None) -> Any:
    queries, labels, rows, cells, amounts = [], [], [], [], []
    target = "target"
    for own in explanations:
        target, neighbours = own.target, {row["row"]: row for row in own.neighbours}
        for row in own.comparables + own.others["rows"]:
            queries.append(own.label)
            labels.append(own.row_labels[row["row"]])
            rows.append(row)
            cells.append(neighbours[row["row"]]["values"])
            amounts.append(row["adjustments"])
    names = list(cells[0]) if cells else []
    adjusted = [name for name in names if any(name in own for own in amounts)]
    # The user's own columns keep their names, and ours give way.
    columns = {name: [own[name] for own in cells] for name in names}
    added = [
        (heading or target, [row["target"] for row in rows]),
        *((f"adjustment_{name}", [own.get(name, 0.0) for own in amounts]) for name in adjusted),
        *((key, [row[key] for row in rows]) for key in ("adjusted", "weight")),
    ]
    for name, values in added:
        while name in columns:
            name += "_"
        columns[name] = values
    pandas = import_module("pandas")
    levels = [pandas.Index(level, tupleize_cols=False) for level in (queries, labels)]
    index = pandas.MultiIndex.from_arrays(levels, names=["query", "comparable"])
    return pandas.DataFrame(columns, index=index)
