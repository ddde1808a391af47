"""Ranked lists, by query."""

from itertools import pairwise
from typing import Any

import numpy as np

from ._nodes import NodeTable
from ._values import NodeValues


class Rankings(dict[Any, NodeValues]):
    """A dict from each query to its results and their scores, best first."""

    _columns = ("node", "neighbour")

    def _fill(self, queries: list[Any], nodes: NodeTable, arrays: tuple[Any, Any, Any]) -> None:
        indices, scores, lengths = arrays
        spans = zip(queries, pairwise([0, *lengths.cumsum().tolist()]), strict=True)
        self.update(
            {query: NodeValues(nodes.select(indices[a:b]), scores[a:b]) for query, (a, b) in spans}
        )

    def to_pandas(self) -> Any:
        """The table of the command line, with a row for each result."""
        import pandas as pd

        queries = [query for query, results in self.items() for _ in range(len(results))]
        nodes = [node for results in self.values() for node in results.nodes]
        scores = np.concatenate([[], *(results.array for results in self.values())])
        return pd.DataFrame({self._columns[0]: queries, self._columns[1]: nodes, "score": scores})


def build_rankings(queries: list[Any], nodes: NodeTable, arrays: tuple[Any, Any, Any]) -> Rankings:
    rankings = Rankings()
    rankings._fill(queries, nodes, arrays)
    return rankings


class Recommendations(Rankings):
    """A dict from each user to the items and their scores, best first.

    The users in `popular_users` have no known item, and got the popular items.
    `report` counts the unknown IDs and the short lists."""

    _columns = ("user", "item")
    popular_users: list[Any]
    report: str

    def to_pandas(self) -> Any:
        frame = super().to_pandas()
        return frame.assign(
            source=np.where(frame["user"].isin(self.popular_users), "popular", "history")
        )
