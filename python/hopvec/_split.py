from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core
from ._graph import Graph, to_graph
from ._nodes import NodeTable
from ._options import Path, SplitOptions
from ._run import Run
from ._schema import document_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _PairList:
    """A descriptor that returns the list of node pairs that the core has under its name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, split: Split | None, owner: type) -> list[tuple[Any, Any]]:
        if split is None:
            return []
        nodes = split.train.nodes
        return [(nodes[a], nodes[b]) for a, b in split._core.get_pairs(self._name)]


class Split:
    """`train` is a graph on all the nodes; the other attributes are lists of node pairs."""

    train_non_edges = _PairList()
    val_edges = _PairList()
    val_non_edges = _PairList()
    test_edges = _PairList()
    test_non_edges = _PairList()

    def __init__(self, core: _core.Split, nodes: NodeTable | None = None) -> None:
        self._core, train = core, core.train_graph()
        self.train = Graph._from_core(train, nodes or NodeTable(train.names))

    @classmethod
    def read(cls, folder: Path) -> Split:
        """Reads a directory that `save` or `hopvec split` wrote. Its nodes are strings."""
        return cls(_core.Split.read(folder, Run({})))

    def save(self, folder: Path) -> None:
        self.train._nodes.check_unique_names()
        self._core.save(folder, Run({}))

    def __repr__(self) -> str:
        sizes = self.train.edge_count, len(self.val_edges), len(self.test_edges)
        return "<hopvec.Split: {:,} training, {:,} validation, {:,} test edges>".format(*sizes)


@document_options("split")
def split(graph: Any, **options: Unpack[SplitOptions]) -> Split:
    """Holds out edges for validation and testing, and samples as many non-edges.

    >>> split("examples/edges.tsv")
    <hopvec.Split: 1,275 training, 75 validation, 150 test edges>
    """
    run = Run(options)
    graph = to_graph(graph, run)
    return Split(_core.split(graph._core, run.options, run), graph._nodes)
