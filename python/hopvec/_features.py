"""Conversion of node features, and joining features and labels to a graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np

from . import _columns, _core
from ._attributes import Attributes, get_node_names, read_features, to_labels
from ._embedding import Embedding
from ._frames import is_frame
from ._graph import Graph, is_pyg, to_graph
from ._nodes import NodeTable
from ._run import Run


def to_training_graph(method: str, data: Any, features: Any, run: Run) -> Graph:
    """Returns the graph, with its features if `method` uses them."""
    if features is not None:
        _core.check_features(method)
    if _core.uses_features(method):
        return to_attributed_graph(data, features, run)
    return to_graph(data, run)


def to_attributed_graph(data: Any, features: Any, run: Run) -> Graph:
    return _join_attributes(to_graph(data, run), _select_features(data, features), run)


def to_labeled_graph(
    data: Any, labels: Any, features: Any, run: Run
) -> tuple[Graph, _core.Attributes, list[Any]]:
    """Returns the graph with its features, followed by the results of `to_labels`."""
    graph, features = to_graph(data, run), _select_features(data, features)
    core_labels, classes = to_labels(labels, graph)
    labeled_nodes = labels.keys() if hasattr(labels, "keys") and not is_frame(labels) else ()
    return _join_attributes(graph, features, run, core_labels, labeled_nodes), core_labels, classes


def _select_features(data: Any, features: Any) -> Any:
    """The features of PyG's `Data` default to its `x`."""
    return getattr(data, "x", None) if features is None and is_pyg(data) else features


def _join_attributes(
    graph: Graph,
    features: Any,
    run: Run,
    labels: _core.Attributes | None = None,
    labeled_nodes: Iterable[Any] = (),
) -> Graph:
    """Attaches `features`, and adds the nodes that occur only in `features` or `labels`."""
    if features is None and labels is None:
        return graph
    core_features, feature_nodes = to_features(features, graph, run)
    joined = graph._core.with_attributes(core_features, labels, run)
    run.show_report(joined.report)
    if joined.node_count == graph.node_count:
        return Graph._from_core(joined, graph._nodes)
    nodes_by_name = {str(node): node for node in [*labeled_nodes, *feature_nodes]}
    added = [nodes_by_name.get(name, name) for name in joined.names()[graph.node_count :]]
    return Graph._from_core(joined, NodeTable.from_objects([*graph.nodes, *added])[0])


def to_features(
    features: Any, owner: Graph | Embedding, run: Run
) -> tuple[_core.Attributes | None, list[Any]]:
    """Returns the features for the core, if there are any, and the node of each row."""
    if features is None:
        return None, []
    if hasattr(features, "iloc") and not is_frame(features):
        features = features.to_frame()
    if isinstance(features, str | PathLike) or is_frame(features):
        features = read_features(features, **run.settings)
    if isinstance(features, Attributes):
        return features._core, features.nodes
    if isinstance(features, Mapping):
        nodes, matrix = list(features), np.array(list(features.values()))
    elif isinstance(features, tuple) and len(features) == 2:
        nodes, matrix = NodeTable.from_objects(features[0])[0].items, features[1]
    elif isinstance(owner, Graph):
        matrix = _columns.to_numpy(features) if hasattr(features, "detach") else features
        nodes = _infer_row_nodes(np.shape(matrix), owner)
        matrix = np.reshape(matrix, (-1, 1)) if np.ndim(matrix) == 1 else matrix
    else:
        raise ValueError("features must name their nodes; pass features=(nodes, matrix), or a dict")
    try:
        (row_count, column_count), arrays = _columns.to_csr_arrays(matrix)
    except (TypeError, ValueError) as error:
        raise ValueError(f"features must be a matrix of numbers: {error}") from None
    if row_count != len(nodes):
        raise ValueError(f"there are {len(nodes)} nodes for {row_count} rows of features")
    columns = [str(column) for column in range(column_count)]
    return _core.Attributes.from_matrix(get_node_names(nodes, owner), columns, arrays), nodes


def _infer_row_nodes(shape: tuple[int, ...], graph: Graph) -> list[Any]:
    """Maps row `i` of a matrix to node `i`, or else to `graph.nodes[i]`. Fails if ambiguous."""
    row_count = shape[0] if shape else 0
    row_names = [str(row) for row in range(row_count)]
    nodes_by_name = dict(zip(map(str, graph.nodes), graph.nodes, strict=True))
    is_numbered = nodes_by_name.keys() <= set(row_names)
    is_ascending = list(nodes_by_name) == row_names[: len(nodes_by_name)]
    if is_numbered and (is_ascending or not graph._is_ordered):
        node_type = str if isinstance(graph.nodes[0], str) else int
        return [nodes_by_name.get(name, node_type(name)) for name in row_names]
    if not is_numbered and graph._is_ordered and row_count == graph.node_count:
        return graph.nodes
    raise ValueError(
        f"it is not clear which node each of the {row_count:,} rows of features belongs to; "
        "pass features=(nodes, matrix), or a data frame with the nodes as its index"
    )
