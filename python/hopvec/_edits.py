"""The edges of an update, read like those of the model's graph."""

import json
from os import PathLike
from typing import Any

from . import _core
from ._embedding import Embedding
from ._frames import Frame, is_frame
from ._graph import Graph
from ._nodes import NodeTable
from ._run import Run


def to_added_edges(
    model: _core.Model, edges: Any, log: Any, log_options: dict[str, Any], run: Run
) -> Graph | None:
    """Converts `edges`, or else the new events of `log`. None if there are none."""
    if log is None:
        for name in log_options:
            raise TypeError(f"update has no option {name!r}, unless it is one for `log`")
        return to_edit_graph(model, edges, False, run)
    if edges is not None:
        raise TypeError("add and log cannot be combined; update twice")
    return _wrap_core(model.read_log_edit(_to_core_input(log), log_options, run))


def to_edit_graph(model: _core.Model, edges: Any, is_removal: bool, run: Run) -> Graph | None:
    """Converts `edges` with the direction, node types and options of the model. None if empty."""
    origin = json.loads(model.origin)
    needs_reader = model.is_bipartite or origin["layout"]["options"]
    if isinstance(edges, str | PathLike) or (needs_reader and is_frame(edges)):
        return _wrap_core(model.read_edit(_to_core_input(edges), is_removal, run))
    if (
        edges is None
        or getattr(edges, "shape", (1,))[0] == 0
        or (isinstance(edges, list) and not edges)
    ):
        return None
    if not isinstance(edges, Graph):
        options = {} if is_removal else origin["edge_options"]
        options.update(directed=model.is_directed, undirected=False, **run.settings)
        edges = _build_graph(edges, options | {"unipartite": True} if is_frame(edges) else options)
    graph: Graph = edges
    graph._nodes.check_unique_names()
    return graph


def _build_graph(edges: Any, options: dict[str, Any]) -> Graph:
    try:
        return Graph(edges, **options)
    except ValueError:
        # Edges without weights have no minimum.
        if options.pop("min_weight", None) is None:
            raise
        return Graph(edges, **options)


def _to_core_input(table: Any) -> Any:
    return table if isinstance(table, str | PathLike) else Frame(table, has_node_rows=False).core


def _wrap_core(core: _core.Graph | None) -> Graph | None:
    return core and Graph._from_core(core, NodeTable(core.names))


def check_node_types(nodes: list[Any], embedding: Embedding) -> None:
    """Rejects a node that equals a node of `embedding` but has another name, such as 1.0 and 1."""
    for node in nodes:
        index = embedding._nodes.indices.get(node)
        if index is not None and str(existing := embedding.nodes[index]) != str(node):
            raise ValueError(f"{node!r} equals the model's node {existing!r}; pass the same type")
