from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _columns, _sources
from ._core import Graph as CoreGraph
from ._frames import is_frame
from ._nodes import NodeTable
from ._options import Path, ReadEdgesOptions, ReadGraphOptions, RunOptions
from ._run import Run
from ._schema import document_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Graph:
    """An immutable graph with named nodes.

    `Graph(data)` accepts the same as `fit`: a path, a networkx or igraph graph, a SciPy sparse
    matrix, a data frame, a PyG `edge_index` or `Data`, or a list or array of edges.

    >>> graph = Graph([("a", 7, 2.5), (7, "7", 1.0)])
    >>> graph
    <hopvec.Graph: 3 nodes, 2 edges, undirected, weighted>
    >>> graph.nodes
    ['a', 7, '7']
    """

    _core: CoreGraph
    _nodes: NodeTable
    # Whether the user specified the order of the nodes; otherwise it is that of first appearance.
    _is_ordered = False

    def __init__(self, data: Any, **options: Unpack[ReadEdgesOptions]) -> None:
        self.__dict__.update(_convert_graph(data, options).__dict__)

    @classmethod
    def _from_core(cls, core: CoreGraph, nodes: NodeTable, is_ordered: bool = False) -> Graph:
        graph = cls.__new__(cls)
        graph._core, graph._nodes, graph._is_ordered = core, nodes, is_ordered
        return graph

    @classmethod
    @document_options("read graph")
    def read(cls, path: Path, **options: Unpack[ReadGraphOptions]) -> Graph:
        """Reads a file in any format that the command line reads. Its nodes are strings.

        >>> Graph.read("examples/edges.tsv", directed=True).edge_count
        1500
        """
        run = Run(options)
        core = CoreGraph.read(path, run.options, run)
        run.show_report(core.report)
        return cls._from_core(core, NodeTable(core.names))

    @classmethod
    @document_options("read edges")
    def from_edges(
        cls,
        sources: Any,
        targets: Any,
        weights: Any = None,
        *,
        nodes: Any = (),
        **options: Unpack[ReadEdgesOptions],
    ) -> Graph:
        """From two columns of nodes. `nodes` adds isolated nodes.

        >>> Graph.from_edges([1, 2], [2, 3], nodes=[9]).nodes
        [1, 2, 3, 9]
        """
        extra_nodes, run = _columns.to_list(nodes), Run(options)
        return cls._from_core(*_sources.from_columns(sources, targets, weights, extra_nodes, run))

    @classmethod
    @document_options("read edges")
    def from_frame(
        cls,
        frame: Any,
        source: Any = None,
        target: Any = None,
        weight: Any = None,
        *,
        bipartite: bool = False,
        unipartite: bool = False,
        nodes: Any = (),
        **options: Unpack[ReadEdgesOptions],
    ) -> Graph:
        """From a pandas, Polars, Arrow or DuckDB table, by the rules for files.

        >>> import pandas as pd
        >>> Graph.from_frame(pd.DataFrame({"user": [1], "item": [1]})).nodes
        ['user:1', 'item:1']
        """
        selection = {"source": source, "target": target, "weight": weight}
        run = Run({**options, "bipartite": bipartite, "unipartite": unipartite})
        return cls._from_core(*_sources.from_frame(frame, selection, _columns.to_list(nodes), run))

    @classmethod
    @document_options("read edges")
    def from_scipy(
        cls, matrix: Any, nodes: Any = None, **options: Unpack[ReadEdgesOptions]
    ) -> Graph:
        """From a sparse or dense adjacency matrix, which is undirected if it is symmetric.

        The nodes are 0, 1, 2 and so on, unless `nodes` names the rows.

        >>> Graph.from_scipy([[0, 1], [0, 0]]).directed
        True
        """
        return cls._from_core(*_sources.from_matrix(matrix, nodes, Run(options)), is_ordered=True)

    @classmethod
    @document_options("read edges")
    def from_networkx(
        cls, graph: Any, weight: str | None = "weight", **options: Unpack[ReadEdgesOptions]
    ) -> Graph:
        """From any kind of networkx graph, with its nodes in their order.

        >>> import networkx as nx
        >>> Graph.from_networkx(nx.grid_2d_graph(2, 2)).nodes[0]
        (0, 0)
        """
        return cls._from_core(*_sources.from_networkx(graph, weight, Run(options)), is_ordered=True)

    @classmethod
    @document_options("read edges")
    def from_igraph(
        cls, graph: Any, weight: str | None = "weight", **options: Unpack[ReadEdgesOptions]
    ) -> Graph:
        """From an igraph graph. The nodes are the vertices' `name`, or else their numbers.

        >>> import igraph
        >>> Graph.from_igraph(igraph.Graph.Ring(3)).nodes
        [0, 1, 2]
        """
        return cls._from_core(*_sources.from_igraph(graph, weight, Run(options)), is_ordered=True)

    @property
    def nodes(self) -> list[Any]:
        """The nodes, in the order of every array and matrix that comes from this graph."""
        return self._nodes.items

    @property
    def node_count(self) -> int:
        return self._core.node_count

    @property
    def edge_count(self) -> int:
        """An undirected edge or a self-loop counts once."""
        return self._core.edge_count

    @property
    def directed(self) -> bool:
        return self._core.is_directed

    @property
    def weighted(self) -> bool:
        return self._core.is_weighted

    @property
    def report(self) -> str:
        """What was decided, merged and dropped when the graph was built."""
        return self._core.report

    def to_scipy(self) -> Any:
        """The adjacency matrix, as a `scipy.sparse.csr_array`."""
        from scipy.sparse import csr_array

        return csr_array(self._core.arcs(), shape=(len(self), len(self)))

    def save(self, path: Path, **options: Unpack[RunOptions]) -> None:
        """Writes .tsv, .csv, .edgelist, .parquet, .mtx, .npz or .graphml, by the suffix."""
        self._nodes.check_unique_names()
        self._core.save(path, Run.without_options(options))

    def _get_index(self, node: Any) -> int:
        return self._nodes.get_index(node, self._core.check_name)

    def __len__(self) -> int:
        return self.node_count

    def __contains__(self, node: object) -> bool:
        return node in self._nodes.indices

    def __repr__(self) -> str:
        return f"<hopvec.Graph: {self._core}>"

    def __reduce__(self) -> tuple[Any, ...]:
        weights, targets, offsets = self._core.arcs()
        sources = np.repeat(np.arange(len(self), dtype=np.uint32), np.diff(offsets))
        mask = slice(None) if self.directed else sources <= targets
        edges = (sources[mask], targets[mask], weights[mask] if self.weighted else None)
        return _restore, (
            self.nodes,
            edges,
            self.directed,
            self._core.node_types,
            self._core.origin,
        )


# Pickles refer to this function by name.
def _restore(
    nodes: Any, edges: Any, is_directed: bool, node_types: Any, origin: str = "{}"
) -> Graph:
    direction = _sources.format_direction(is_directed)
    core, table = _sources.from_indices(nodes, edges, direction, Run({}), node_types)
    return Graph._from_core(core.with_origin(origin), table)


def to_graph(data: Any, run: Run) -> Graph:
    return _convert_graph(data, run.settings)


def _convert_graph(data: Any, options: Any) -> Graph:
    libraries = _columns.get_libraries(data)
    if isinstance(data, Graph):
        if options.keys() - {"workers", "quiet"}:
            raise TypeError("a Graph is immutable; pass these options when constructing it")
        return data
    if isinstance(data, str | PathLike):
        return Graph.read(data, **options)
    if "networkx" in libraries and hasattr(data, "adjacency"):
        return Graph.from_networkx(data, **options)
    if "igraph" in libraries:
        return Graph.from_igraph(data, **options)
    if "scipy" in libraries:
        return Graph.from_scipy(data, **options)
    if is_frame(data):
        is_named = type(data.columns).__name__ != "RangeIndex" or len(data) > 4
        if "pandas" in libraries and is_named and data.index.equals(data.columns):
            return Graph.from_scipy(data.to_numpy(), data.index, **options)
        return Graph.from_frame(data, **options)
    if is_pyg(data):
        return Graph._from_core(*_sources.from_pyg(data, Run(options)))
    if "torch" in libraries and len(data) == 2:
        return Graph._from_core(*_sources.from_edge_index(data, None, None, Run(options)))
    if hasattr(data, "__array__"):
        return _from_array(_columns.to_numpy(data), options)
    # The edge views of a multigraph yield each edge's key where others have its weight.
    if "networkx" in libraries and "Multi" in type(data).__name__ and getattr(data, "keys", False):
        return _from_rows([(source, target, *rest) for source, target, _, *rest in data], options)
    return _from_rows(data, options)


def is_pyg(data: Any) -> bool:
    return not is_frame(data) and (hasattr(data, "edge_index") or hasattr(data, "adj_t"))


def _from_array(array: Any, options: Any) -> Graph:
    row_count, column_count = shape = array.shape if array.ndim == 2 else (0, 0)
    if row_count == 2 and column_count > 3 and array.dtype.kind in "iu":
        return Graph._from_core(*_sources.from_edge_index(array, None, None, Run(options)))
    if column_count not in (2, 3) or shape in [(2, 3), (3, 3)]:
        raise ValueError(
            f"an array of shape {array.shape} is ambiguous or not an edge list; use "
            "Graph.from_edges(sources, targets), or Graph.from_scipy for an adjacency matrix"
        )
    endpoints, weights = array[:, :2], array[:, 2] if column_count == 3 else None
    if array.dtype.kind == "f" and (endpoints % 1 == 0).all() and (abs(endpoints) < 2**53).all():
        endpoints = endpoints.astype(np.int64)
    return Graph.from_edges(endpoints[:, 0], endpoints[:, 1], weights, **options)


def _from_rows(data: Any, options: Any) -> Graph:
    rows = list(data) if hasattr(data, "__iter__") and not isinstance(data, dict) else [None]
    widths = {len(row) if isinstance(row, tuple | list) else 0 for row in rows}
    if widths - {2} and widths - {3}:
        raise TypeError(
            f"cannot make a graph from this {type(data).__name__}; pass a path, a graph, a sparse "
            "matrix, a data frame, or edges as (source, target) or (source, target, weight)"
        )
    sources, targets, *rest = zip(*rows, strict=True) if rows else ((), ())
    weights: Any = rest[0] if rest else None
    if weights and isinstance(weights[0], dict):
        weights = _columns.fill_missing_weights([data.get("weight") for data in weights])
    return Graph.from_edges(sources, targets, weights, **options)
