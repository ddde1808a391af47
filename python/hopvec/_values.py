from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._nodes import NodeTable


class NodeValues(Mapping[Any, Any]):
    """A number for each node. It is a read-only mapping; `array` is in the order of `nodes`."""

    def __init__(self, nodes: NodeTable, array: NDArray[Any]) -> None:
        self._nodes, self.array = nodes, array

    @property
    def nodes(self) -> list[Any]:
        return self._nodes.items

    def top(self, count: int = 10) -> list[tuple[Any, Any]]:
        """The nodes with the highest values, each with its value."""
        order = np.argsort(-self.array, kind="stable")[:count]
        return list(zip(self._nodes.select(order).items, self.array[order].tolist(), strict=True))

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.Series(self.array, pd.Index(self.nodes, name="node", tupleize_cols=False))

    def __getitem__(self, node: Any) -> Any:
        return self.array[self._nodes.indices[node]].item()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return len(self.array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def __repr__(self) -> str:
        head = islice(zip(self.nodes, self.array, strict=True), 5)
        entries = [f"{node!r}: {value:.4g}" for node, value in head]
        if len(self) > len(entries):
            entries.append(f"... {len(self):,} in all")
        return f"{type(self).__name__}({{{', '.join(entries)}}})"
