"""Item graphs and visits from a log of users, items and times."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Any

from . import _core
from ._frames import Frame
from ._graph import Graph
from ._nodes import NodeTable
from ._options import LogOptions
from ._run import Run
from ._schema import document_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


@document_options("item-graph", "read log", "read table")
def item_graph(log: Any, **options: Unpack[LogOptions]) -> Graph:
    """Links the items that a user visited consecutively. `log` is a path or a data frame.

    >>> import pandas as pd
    >>> item_graph(pd.DataFrame({"user": 1, "item": ["a", "b", "c"], "time": [0, 9, 7200]}))
    <hopvec.Graph: 3 nodes, 1 edge, directed, weighted>
    """
    return _process_log(log, False, Run(options))[0]


@document_options("item-graph", "read log", "read table")
def visits(log: Any, **options: Unpack[LogOptions]) -> list[list[Any]]:
    """The items of each visit, in order, as `embed_sequences` takes them.

    >>> import pandas as pd
    >>> visits(pd.DataFrame({"user": [1, 1, 1], "item": ["a", "b", "c"], "time": [9, 0, 7200]}))
    [['b', 'a'], ['c']]
    """
    graph, sequences = _process_log(log, True, Run(options))
    nodes = graph.nodes
    return [[nodes[index] for index in sequence] for sequence in sequences]


def _process_log(log: Any, with_visits: bool, run: Run) -> tuple[Graph, list[list[int]]]:
    item_type: type = str
    if not isinstance(log, str | PathLike):
        frame = Frame(log, has_node_rows=False)
        log = frame.core
        item_type = frame.get_node_type(_core.find_log_columns(log, run.options, run)[2]) or str
    core, sequences = _core.item_graph(log, with_visits, run.options, run)
    return Graph._from_core(core, NodeTable(lambda: list(map(item_type, core.names())))), sequences
