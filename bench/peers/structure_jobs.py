"""Graph algorithms in hopvec's Python package and its peers, on graphs in memory."""

from collections.abc import Callable
from typing import Any

import hopvec
import igraph
import networkit
import numpy as np
import pandas as pd
import scipy.sparse as sp
from python_jobs import measure_min_seconds
from restart import RESTART_PROBABILITY, run_power_iteration
from scipy.sparse.csgraph import connected_components

QUERY_COUNT = 64


def _read_adjacency(edges: str) -> Any:
    table = pd.read_csv(edges, sep="\t", header=None, dtype=str, na_filter=False)
    endpoints, names = pd.factorize(pd.concat([table[0], table[1]]))
    entries = (np.ones(len(table)), tuple(np.split(endpoints, 2)))
    return sp.csr_matrix(entries, shape=(len(names), len(names)))


def _compare_calls(
    hopvec_call: Callable[[], Any], peers: dict[str, Callable[[], Any]]
) -> list[object]:
    """Returns hopvec's time and the fastest peer's name and time. All results must be equal."""
    seconds = {}
    for name, call in {"hopvec": hopvec_call, **peers}.items():
        results: list[Any] = []
        seconds[name] = measure_min_seconds(lambda: results.append(call()), 1)  # noqa: B023
        if seconds[name] < 2:
            seconds[name] = min(seconds[name], measure_min_seconds(call, 5))
        assert np.isclose(results[0], hopvec_call(), atol=1e-6), name
    fastest = min(peers, key=seconds.__getitem__)
    return [seconds["hopvec"], fastest, seconds[fastest]]


def compare_undirected(edges: str, workers: int) -> dict[str, list[object]]:
    arcs = _read_adjacency(edges)
    matrix = (arcs + arcs.T).sign()
    matrix.setdiag(0)
    matrix.eliminate_zeros()
    node_count = matrix.shape[0]
    pairs = sp.triu(matrix).nonzero()
    graph = hopvec.Graph(matrix)
    igraph_graph = igraph.Graph(node_count, np.transpose(pairs))
    networkit_graph = networkit.Graph(node_count)
    networkit_graph.addEdges(tuple(endpoints.astype(np.uint64) for endpoints in pairs))
    transitions = (matrix @ sp.diags(1 / np.maximum(matrix.sum(axis=1).A1, 1))).tocsr()
    nodes = np.random.default_rng(0).choice(pairs[0], QUERY_COUNT).tolist()
    starts = np.zeros((node_count, QUERY_COUNT))
    starts[nodes, range(QUERY_COUNT)] = 1
    exact = networkit.distance.DiameterAlgo.EXACT

    def query_igraph(node: int) -> float:
        damping = 1 - RESTART_PROBABILITY
        return float(igraph_graph.personalized_pagerank(damping=damping, reset_vertices=node)[node])

    return {
        "components": _compare_calls(
            lambda: hopvec.components(graph, workers=workers).count,
            {
                "SciPy": lambda: connected_components(matrix, directed=False)[0],
                "NetworKit": lambda: (
                    networkit.components.ConnectedComponents(networkit_graph)
                    .run()
                    .numberOfComponents()
                ),
            },
        ),
        "diameter": _compare_calls(
            lambda: hopvec.diameter(graph, workers=workers).length,
            {
                "NetworKit": lambda: (
                    networkit.distance.Diameter(networkit_graph, exact).run().getDiameter()[0]
                )
            },
        ),
        "one restart query": _compare_calls(
            lambda: hopvec.rwr(graph, nodes[0], workers=workers)[nodes[0]],
            {
                "igraph": lambda: query_igraph(nodes[0]),
                "SciPy": lambda: run_power_iteration(transitions, starts[:, 0].copy())[nodes[0]],
            },
        ),
        f"{QUERY_COUNT} restart queries": _compare_calls(
            lambda: hopvec.rwr(graph, queries=nodes, workers=workers)[0][nodes[0]],
            {
                "igraph": lambda: list(map(query_igraph, nodes))[0],
                "SciPy": lambda: run_power_iteration(transitions, starts)[nodes[0], 0],
            },
        ),
    }


def compare_directed(edges: str, workers: int) -> dict[str, list[object]]:
    matrix = _read_adjacency(edges)
    graph = hopvec.Graph(matrix, directed=True)
    return {
        "strong components": _compare_calls(
            lambda: hopvec.components(graph, strong=True, workers=workers).count,
            {"SciPy": lambda: connected_components(matrix, connection="strong")[0]},
        ),
        "directed diameter": [
            measure_min_seconds(lambda: hopvec.diameter(graph, workers=workers), 1),
            "",
            0,
        ],
    }
