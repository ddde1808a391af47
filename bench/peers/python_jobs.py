"""The overhead of hopvec's Python package: input conversion, training and importing."""

import subprocess
import sys
import timeit
from collections.abc import Callable

import hopvec
import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse as sp


def measure_min_seconds(function: Callable[[], object], repeat: int = 3) -> float:
    return min(timeit.repeat(function, number=1, repeat=repeat))


def compare_inputs(edges: str, string_edges: str, workers: int) -> dict[str, list[object]]:
    """Returns the time of `hopvec.Graph`, and a baseline's name and time, by input type."""

    def time_graph(data: object, repeat: int = 3) -> float:
        return measure_min_seconds(lambda: hopvec.Graph(data, workers=workers), repeat)

    frame = pd.read_csv(edges, sep="\t", names=["source", "target"])
    string_frame = pd.read_csv(string_edges, sep="\t", names=["source", "target"])
    node_count = frame.to_numpy().max() + 1
    arcs = sp.csr_array(
        (np.ones(len(frame)), (frame.source, frame.target)), shape=(node_count, node_count)
    )
    file_baseline = ["the file", time_graph(edges)]
    network = nx.from_pandas_edgelist(frame[:1_000_000])
    networkx_seconds = measure_min_seconds(lambda: nx.to_scipy_sparse_array(network), 1)
    return {
        "NumPy array": [time_graph(frame.to_numpy()), *file_baseline],
        "SciPy matrix": [time_graph(arcs + arcs.T), *file_baseline],
        "pandas, numbers": [time_graph(frame), *file_baseline],
        "pandas, words": [time_graph(string_frame), "the file", time_graph(string_edges)],
        "networkx, the first million edges": [
            time_graph(network, 1),
            "to_scipy_sparse_array",
            networkx_seconds,
        ],
    }


def train_deepwalk(edges: str, output: str, num_walks: int, workers: int) -> dict[str, float]:
    model = hopvec.DeepWalk(num_walks=num_walks, seed=1, workers=workers)
    return {"seconds": measure_min_seconds(lambda: model.fit(edges).embedding_.save(output), 1)}


def time_imports(workers: int) -> dict[str, float]:
    def time_process(code: str) -> float:
        return measure_min_seconds(
            lambda: subprocess.run([sys.executable, "-c", code], check=True), 9
        )

    return {
        "numpy": time_process("import numpy"),
        "hopvec": time_process("from hopvec import Graph"),
    }
