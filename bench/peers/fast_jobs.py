"""The walk-free peers, with their defaults. Only the computing is timed."""

from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

DIMENSIONS = 128


def _read_pairs(edges: str) -> Any:
    return pd.read_csv(edges, sep="\t", header=None, dtype=str, usecols=[0, 1]).to_numpy()


def train_pycleora(edges: str, output: str, workers: int) -> dict[str, float]:
    import pycleora

    lines = map(" ".join, _read_pairs(edges))
    matrix = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::node")
    start = perf_counter()
    vectors = pycleora.embed(matrix, DIMENSIONS)
    elapsed = perf_counter() - start
    np.savez(output, nodes=np.array(matrix.entity_ids, str), vectors=vectors)
    return {"seconds": elapsed}


def train_fastrp(edges: str, output: str, workers: int) -> dict[str, float]:
    from fastrp import FastRP

    indices, nodes = pd.factorize(_read_pairs(edges).ravel())
    sources, targets = indices.reshape(-1, 2).T
    arcs = csr_matrix((np.ones(len(sources)), (sources, targets)), shape=(len(nodes), len(nodes)))
    adjacency = arcs.maximum(arcs.T).astype(np.float32)
    durations = []
    # One run takes milliseconds, so the first may be mostly start-up.
    for _ in range(3):
        start = perf_counter()
        vectors = FastRP(DIMENSIONS, seed=0).fit_transform(adjacency)
        durations.append(perf_counter() - start)
    np.savez(output, nodes=nodes.astype(str), vectors=np.asarray(vectors, np.float32))
    return {"seconds": float(np.median(durations))}
