"""Construction of the core's graph from the objects of other libraries."""

from itertools import chain
from typing import Any

import numpy as np

from . import _columns, _core
from ._frames import Frame
from ._nodes import NodeTable
from ._run import Run

GraphParts = tuple[_core.Graph, NodeTable]


def from_columns(
    sources: Any, targets: Any, weights: Any, extra_nodes: list[Any], run: Run
) -> GraphParts:
    if len(sources) != len(targets):
        raise ValueError(f"there are {len(sources)} sources and {len(targets)} targets")
    weights = _columns.to_weights(weights, len(sources))
    first, second = _columns.pack_column(sources), _columns.pack_column(targets)
    if first and second and first[0] is second[0]:
        node_type, endpoints = first[0], (first[1], second[1])
        extra = _columns.pack_column(extra_nodes) if extra_nodes else (node_type, [])
        if extra and extra[0] is node_type:
            core = _core.Graph.from_names(endpoints, weights, extra[1], run.options, run)
            return core, NodeTable(lambda: list(map(node_type, core.names())))
    pairs = zip(_columns.to_list(sources), _columns.to_list(targets), strict=True)
    nodes, indices = _columns.factorize(chain(chain.from_iterable(pairs), extra_nodes))
    indices = indices[: 2 * len(sources)]
    return from_indices(nodes, (indices[::2], indices[1::2], weights), "unstated", run)


def from_indices(
    nodes: Any, edges: Any, direction: str, run: Run, node_types: tuple[str, str] | None = None
) -> GraphParts:
    """`edges` is (sources, targets, weights); the sources and targets are indices into `nodes`."""
    table, names = NodeTable.from_objects(nodes)
    arrays = (np.asarray(edges[0], np.uint32), np.asarray(edges[1], np.uint32), edges[2])
    return _core.Graph.from_indices(names, arrays, direction, node_types, run.options, run), table


def _uses_weights(run: Run) -> bool:
    return not run.options.get("unweighted") or run.options.get("min_weight") is not None


def _check_weight_attribute(attribute: str | None, weights: Any, run: Run) -> None:
    if weights is None and attribute not in (None, "weight") and _uses_weights(run):
        raise KeyError(f"no edge has the attribute {attribute!r}")


def format_direction(is_directed: bool) -> str:
    return "directed" if is_directed else "undirected"


def from_networkx(graph: Any, weight: str | None, run: Run) -> GraphParts:
    indices = {node: index for index, node in enumerate(graph)}
    rows = dict(graph.adjacency())
    row_indices = np.fromiter(map(indices.__getitem__, rows), np.uint32, len(rows))
    sources = np.repeat(row_indices, list(map(len, rows.values())))
    targets = np.fromiter(map(indices.__getitem__, chain(*rows.values())), np.uint32, len(sources))
    data = [attributes for row in rows.values() for attributes in row.values()]
    if graph.is_multigraph():
        counts = list(map(len, data))
        sources, targets = np.repeat(sources, counts), np.repeat(targets, counts)
        data = [attributes for parallel in data for attributes in parallel.values()]
    weights = None
    if weight is not None and _uses_weights(run) and any(data):
        weights = _columns.fill_missing_weights([attributes.get(weight) for attributes in data])
    _check_weight_attribute(weight, weights, run)
    mask = slice(None) if graph.is_directed() else sources <= targets
    edges = (sources[mask], targets[mask], None if weights is None else weights[mask])
    return from_indices(indices, edges, format_direction(graph.is_directed()), run)


def from_igraph(graph: Any, weight: str | None, run: Run) -> GraphParts:
    nodes = graph.vs["name"] if "name" in graph.vs.attributes() else range(graph.vcount())
    indices = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.uint32, 2 * graph.ecount())
    has_weights = weight in graph.es.attributes() and _uses_weights(run)
    weights = _columns.fill_missing_weights(graph.es[weight]) if has_weights else None
    _check_weight_attribute(weight, weights, run)
    edges = (indices[::2], indices[1::2], weights)
    return from_indices(nodes, edges, format_direction(graph.is_directed()), run)


def from_matrix(adjacency: Any, nodes: Any, run: Run) -> GraphParts:
    (row_count, column_count), arrays = _columns.to_csr_arrays(adjacency)
    table, names = (None, None) if nodes is None else NodeTable.from_objects(nodes)
    core = _core.Graph.from_matrix(names, column_count, arrays, run.options, run)
    is_square = row_count == column_count
    return core, table or NodeTable(lambda: [*range(row_count)] if is_square else core.names())


def find_edge_columns(
    frame: Frame, selection: dict[str, Any], run: Run
) -> tuple[int, int, int | None, bool | None] | None:
    """Returns the result of `_core.find_edge_columns`, and adds `selection` to the run's options.

    `selection` maps "source", "target" and "weight" to a column name, or to None to infer it."""
    for option, name in selection.items():
        if name is not None and name not in frame.labels:
            raise KeyError(
                f"there is no column {name!r} for {option}; the columns are {frame.labels}"
            )
        run.options[option] = None if name is None else frame.labels.index(name) + 1
    return _core.find_edge_columns(frame.core, run.options, run)


def from_frame(
    data: Any, selection: dict[str, Any], extra_nodes: list[Any], run: Run
) -> GraphParts:
    edge_options = Run({**run.options, **run.settings})
    # pandas names the columns of a pivot table or a cross table.
    is_pivoted = getattr(data.columns, "name", None) is not None
    if is_pivoted and not any(selection.values()) and not {"source", "target"} <= {*data.columns}:
        run.options["format"] = "matrix"
    frame = Frame(data, has_node_rows="format" in run.options)
    columns = find_edge_columns(frame, selection, run)
    if columns is None:
        frame = Frame(data)
    core = _core.Graph.read(frame.core, run.options, run)
    if columns is None or core.node_types:
        if extra_nodes:
            raise ValueError("nodes cannot be added to a bipartite graph or a matrix")
        return core, NodeTable(core.names)
    source, target, weight, _ = columns
    node_type = frame.get_node_type(source)
    if node_type is not None and node_type is frame.get_node_type(target) and not extra_nodes:
        return core, NodeTable(lambda: list(map(node_type, core.names())))
    sources, targets = frame.get_column(source), frame.get_column(target)
    if sources is None or targets is None:
        return core, NodeTable(core.names)
    # The nodes are objects that their names may not identify, such as 7 and "7".
    for option in ("bipartite", "unipartite"):
        edge_options.options.pop(option)
    edge_options.options["directed"] = core.is_directed
    weights = None if weight is None else frame.get_column(weight)
    return from_columns(sources, targets, weights, extra_nodes, edge_options)


def from_pyg(data: Any, run: Run) -> GraphParts:
    """Reads `edge_index` with the weights that PyG stores under several names, or else `adj_t`."""
    if getattr(data, "edge_index", None) is None:
        adjacency = data.adj_t.to_sparse_coo().coalesce()
        weights = _columns.to_numpy(adjacency.values())
        index = _columns.to_numpy(adjacency.indices())[::-1]
        return from_edge_index(
            index, weights if (weights != 1).any() else None, data.num_nodes, run
        )
    for name in ("edge_weight", "weight", "edge_attr"):
        values = _columns.to_numpy(getattr(data, name, None))
        # An `edge_attr` of integers has edge types, and one of several columns has features.
        is_weight = name != "edge_attr" or values.dtype.kind == "f"
        if is_weight and values.ndim and len(values) == values.size == data.edge_index.shape[1]:
            return from_edge_index(data.edge_index, values.ravel(), data.num_nodes, run)
        if name == "edge_weight" and values.ndim:
            raise ValueError(
                f"edge_weight has shape {values.shape}, but must have one value per edge"
            )
    return from_edge_index(data.edge_index, None, data.num_nodes, run)


def from_edge_index(index: Any, weights: Any, node_count: int | None, run: Run) -> GraphParts:
    """PyG numbers nodes from 0, and lists an undirected edge in both directions."""
    sources, targets = _columns.to_numpy(index)
    if sources.min(initial=0) < 0 or targets.min(initial=0) < 0:
        raise ValueError("an edge_index cannot hold negative numbers")
    node_count = node_count or int(max(sources.max(initial=-1), targets.max(initial=-1))) + 1
    edges = (sources, targets, _columns.to_weights(weights, len(sources)))
    return from_indices(range(node_count), edges, "matrix", run)
