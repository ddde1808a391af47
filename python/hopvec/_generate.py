from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._attributes import Attributes
from ._graph import Graph
from ._nodes import NodeTable
from ._options import GenerateOptions
from ._run import Run
from ._schema import document_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Generated(NamedTuple):
    graph: Graph
    labels: NDArray[np.int64]
    features: Attributes


@document_options("generate")
def generate(**options: Unpack[GenerateOptions]) -> Generated:
    """A graph with power-law degrees and communities, on the nodes 0, 1, 2 and so on.

    >>> graph, labels, features = generate(nodes=100, edges=400, seed=1)
    >>> graph
    <hopvec.Graph: 100 nodes, 400 edges, undirected, unweighted>
    """
    run = Run(options)
    core, labels, features = _core.generate(run.options, run)
    graph = Graph._from_core(core, NodeTable(lambda: list(range(len(labels)))))
    return Generated(graph, labels.astype(np.int64), Attributes(features, graph.nodes))
