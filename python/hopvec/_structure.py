from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._graph import Graph, to_graph
from ._options import ComponentsOptions, DiameterOptions, NormalizeOptions, RunOptions
from ._run import Run
from ._schema import document_options
from ._values import NodeValues

if TYPE_CHECKING:
    from typing_extensions import Unpack


def info(graph: Any, **options: Unpack[RunOptions]) -> dict[str, Any]:
    """Counts, degrees and components, as `hopvec info` prints them.

    >>> info([("a", "b"), ("c", "d")])["components"]
    2
    """
    run = Run.without_options(options)
    summary = json.loads(_core.info(to_graph(graph, run)._core, run))
    return {name: value for name, value in summary.items() if value is not None}


class Components(NodeValues):
    """Each node's component. Component 0 is the largest, and `sizes` has the size of each."""

    def __init__(self, graph: Graph, labels: NDArray[np.uint32], sizes: NDArray[np.uint32]) -> None:
        super().__init__(graph._nodes, labels.view(np.int32))
        self._graph, self.sizes, self.count = graph, sizes.view(np.int32), len(sizes)

    def subgraph(self, component: int = 0) -> Graph:
        """A component as a graph; by default the largest."""
        if not 0 <= component < self.count:
            raise ValueError(f"there is no component {component}; there are {self.count}")
        members = np.flatnonzero(self.array == component).astype(np.uint32)
        core = self._graph._core.subgraph(members, Run({}))
        return Graph._from_core(core, self._nodes.select(members))


@document_options("components")
def components(graph: Any, **options: Unpack[ComponentsOptions]) -> Components:
    """The connected components; of a directed graph the weak ones, or with `strong` the strong.

    >>> result = components([("a", "b"), ("c", "d"), ("d", "e")])
    >>> result.count, result["a"], result.subgraph().nodes
    (2, 1, ['c', 'd', 'e'])
    """
    run = Run(options)
    graph = to_graph(graph, run)
    return Components(graph, *_core.components(graph._core, run.options, run))


class Diameter(NamedTuple):
    """If not `all_reachable`, this is the longest path among the pairs that have one."""

    length: float
    source: Any
    target: Any
    all_reachable: bool


@document_options("diameter")
def diameter(graph: Any, **options: Unpack[DiameterOptions]) -> Diameter:
    """The exact length of the longest shortest path, and its ends.

    >>> diameter(Graph([("a", "b"), ("b", "c")], directed=True))
    Diameter(length=2, source='a', target='c', all_reachable=False)
    """
    run = Run(options)
    if options.get("weighted") and not isinstance(graph, Graph):
        graph = Graph(graph, min_repeats=True, **run.settings)
    graph = to_graph(graph, run)
    length, source, target, all_reachable = _core.diameter(graph._core, run.options, run)
    length = length if options.get("weighted") else int(length)
    return Diameter(length, graph.nodes[source], graph.nodes[target], all_reachable)


@document_options("normalize")
def normalize(graph: Any, **options: Unpack[NormalizeOptions]) -> Any:
    """The adjacency matrix scaled by the degrees, as a `scipy.sparse.csr_array`.

    >>> normalize([("a", "b", 3), ("a", "c", 1)], by="row").toarray()[0].tolist()
    [0.0, 0.75, 0.25]
    """
    from scipy.sparse import csr_array

    run = Run(options)
    graph = to_graph(graph, run)
    return csr_array(_core.normalize(graph._core, run.options, run), shape=(len(graph), len(graph)))
