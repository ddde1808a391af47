from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, overload

from . import _core
from ._graph import Graph, to_graph
from ._options import PagerankOptions, RwrOptions
from ._run import Run
from ._schema import document_options
from ._values import NodeValues

if TYPE_CHECKING:
    from typing_extensions import Unpack


@document_options("pagerank")
def pagerank(graph: Any, **options: Unpack[PagerankOptions]) -> NodeValues:
    """Each node's PageRank, in the order of the graph; or the `top` highest, best first.

    >>> pagerank([("a", "b"), ("b", "c")], top=1)
    NodeValues({'b': 0.4865})
    """
    run = Run(options)
    graph = to_graph(graph, run)
    return _to_node_values(graph, *_core.pagerank(graph._core, run.options, run))


@overload
def rwr(graph: Any, start: Any, **options: Unpack[RwrOptions]) -> NodeValues: ...
@overload
def rwr(
    graph: Any, *, queries: Iterable[Any], **options: Unpack[RwrOptions]
) -> dict[Any, NodeValues]: ...
@document_options("rwr")
def rwr(
    graph: Any,
    start: Any = None,
    *,
    queries: Iterable[Any] | None = None,
    **options: Unpack[RwrOptions],
) -> NodeValues | dict[Any, NodeValues]:
    """Scores nodes by random walk with restart.

    `start` is a node, a list or set of nodes, or a dict or series of their weights. `queries` is a
    dict or list of such starts, and returns a dict by key or by index. Scores are
    in the order of the graph, or with `top` or `exclude_start` best first.

    >>> edges = [("a", "b", 3), ("a", "c", 1)]
    >>> rwr(edges, "a", restart=0.5)
    NodeValues({'a': 0.6667, 'b': 0.25, 'c': 0.08333})
    >>> rwr(edges, queries={"q": ["b", "c"]}, top=1, exclude_start=True)["q"].nodes
    ['a']
    """
    if (start is None) == (queries is None) or isinstance(queries, str):
        raise TypeError("pass either start, or a list or dict of queries")
    run = Run(options)
    graph = to_graph(graph, run)
    by_name = _group_queries([start] if queries is None else queries)
    starts = [_resolve_start(graph, query) for query in by_name.values()]
    rankings = _core.rwr(graph._core, starts, run.options, run)
    scores = [_to_node_values(graph, *ranking) for ranking in rankings]
    return scores[0] if queries is None else dict(zip(by_name, scores, strict=True))


def _group_queries(queries: Any) -> dict[Any, Any]:
    """Converts a list, dict, series, or frame of query, node and optional weight, to a dict."""
    if not hasattr(queries, "columns"):
        return dict(queries.items() if hasattr(queries, "items") else enumerate(queries))
    weights = queries["weight"] if "weight" in queries.columns else [1] * len(queries)
    by_name: dict[Any, dict[Any, float]] = {}
    for query, node, weight in zip(queries["query"], queries["node"], weights, strict=True):
        start = by_name.setdefault(query, {})
        start[node] = start.get(node, 0) + weight
    return by_name


def _resolve_start(graph: Graph, start: Any) -> list[tuple[int, float]]:
    """Returns the index and the weight of each start node."""
    is_node = isinstance(start, Hashable) and start in graph
    if is_node or isinstance(start, str) or not isinstance(start, Iterable):
        start = [start]
    pairs = start.items() if hasattr(start, "items") else ((node, 1.0) for node in start)
    return [(graph._get_index(node), weight) for node, weight in pairs]


def _to_node_values(graph: Graph, indices: Any, scores: Any) -> NodeValues:
    return NodeValues(graph._nodes if indices is None else graph._nodes.select(indices), scores)
