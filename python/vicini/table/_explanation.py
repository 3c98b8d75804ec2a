"""The rows behind predictions."""

from __future__ import annotations

from dataclasses import dataclass, field
from html import escape
from typing import Any


@dataclass(frozen=True, repr=False)
class Explanation:
    """How one prediction came about. It prints as a table, in a notebook too.

    Attributes
    ----------
    prediction
        The predicted number or class.
    query
        The query's cells, by column.
    neighbours
        The nearest first: dictionaries of `row` (its id), `distance`, `weight`, `target` and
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
    neighbours: list[dict[str, Any]]
    votes: list[dict[str, Any]]
    distance_shares: dict[str, float]
    far: bool
    notes: list[str]
    text: str = field(compare=False)
    heading: list[str] = field(compare=False)
    table: list[list[str]] = field(compare=False)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            padded = cells + [""] * (len(self.table[0]) - len(cells))
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in padded) + "</tr>"

        heading = "<br>".join(map(escape, self.heading))
        body = "".join(row(cells, "td") for cells in self.table[1:])
        head = row(self.table[0], "th")
        return f"<p>{heading}</p><table><thead>{head}</thead><tbody>{body}</tbody></table>"


class Explanations(list[Explanation]):
    """A list with an explanation for each query, which prints as they do."""

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self))

    def _repr_html_(self) -> str:
        return "".join(explanation._repr_html_() for explanation in self)
