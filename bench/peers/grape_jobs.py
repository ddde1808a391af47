"""GRAPE, whose core is the Rust library ensmallen."""

from time import perf_counter
from typing import Any

import numpy as np
from ensmallen import Graph, models


def _load_graph(edges: str, shape: str) -> Any:
    return Graph.from_csv(
        edge_path=edges,
        edge_list_separator="\t",
        edge_list_header=False,
        sources_column_number=0,
        destinations_column_number=1,
        weights_column_number=2 if shape == "weighted" else None,
        directed=shape == "directed",
        verbose=False,
    )


def read_graph(edges: str, workers: int, shape: str = "") -> dict[str, float]:
    start = perf_counter()
    _load_graph(edges, shape)
    return {"seconds": perf_counter() - start}


def generate_walks(
    edges: str, bias: float, num_walks: int, workers: int, shape: str = ""
) -> dict[str, float]:
    """With `bias` other than 1, uses GRAPE's approximate default of `max_neighbours=100`."""
    read_start = perf_counter()
    graph = _load_graph(edges, shape)
    start = perf_counter()
    graph.complete_walks(
        walk_length=80,
        iterations=num_walks,
        return_weight=1 / bias,
        explore_weight=1 / bias,
        max_neighbours=graph.get_number_of_nodes() if bias == 1 else 100,
    )
    return {"seconds": perf_counter() - read_start, "walk_seconds": perf_counter() - start}


def train_line(edges: str, output: str, workers: int, shape: str = "") -> dict[str, float]:
    start = perf_counter()
    graph = _load_graph(edges, shape)
    first = models.FirstOrderLINE(embedding_size=64, verbose=False).fit_transform(graph)
    second = models.SecondOrderLINE(embedding_size=64, verbose=False).fit_transform(graph)[0]
    elapsed = perf_counter() - start
    halves = [half / np.linalg.norm(half, axis=1, keepdims=True) for half in (first, second)]
    np.savez(output, nodes=np.array(graph.get_node_names()), vectors=np.concatenate(halves, axis=1))
    return {"seconds": elapsed}
