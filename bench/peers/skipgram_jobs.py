"""PecanPy, fastnode2vec and gensim. Compilation and writing are not timed."""

from time import perf_counter
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

WALK_LENGTH = 80
WINDOW = 10


def _save_vectors(vectors: Any, output: str) -> None:
    np.savez(output, nodes=np.array(vectors.index_to_key, dtype=str), vectors=vectors.vectors)


def train_pecanpy(
    edges: str,
    output: str,
    bias: float,
    num_walks: int,
    workers: int,
    dimensions: int = 128,
    shape: str = "",
) -> dict[str, float]:
    from pecanpy.pecanpy import FirstOrderUnweighted, SparseOTF

    graph_class = FirstOrderUnweighted if bias == 1 and shape != "weighted" else SparseOTF
    graph = graph_class(p=bias, q=bias, workers=workers)
    start = perf_counter()
    graph.read_edg(edges, weighted=shape == "weighted", directed=shape == "directed")
    read_seconds = perf_counter() - start

    # PecanPy JIT-compiles its walker on every call, so the time of a trivial call is subtracted.
    graph.simulate_walks(1, 2)
    start = perf_counter()
    graph.simulate_walks(1, 2)
    compile_seconds = perf_counter() - start

    start = perf_counter()
    corpus = graph.simulate_walks(num_walks, WALK_LENGTH - 1)
    options = {"vector_size": dimensions, "window": WINDOW, "sg": 1, "min_count": 0, "epochs": 1}
    model = Word2Vec(corpus, workers=workers, **options)
    elapsed = read_seconds + perf_counter() - start - compile_seconds
    _save_vectors(model.wv, output)
    return {"seconds": elapsed}


def train_fastnode2vec(
    edges: str,
    output: str,
    bias: float,
    num_walks: int,
    workers: int,
    dimensions: int = 128,
    shape: str = "",
) -> dict[str, float]:
    from fastnode2vec import Graph, Node2Vec

    is_weighted = shape == "weighted"

    def train_on_rows(rows: list[list[str]]) -> Any:
        edges: list[Any] = (
            [(source, target, float(weight)) for source, target, weight in rows]
            if is_weighted
            else rows
        )
        graph = Graph(edges, directed=shape == "directed", weighted=is_weighted, verbose=False)
        model = Node2Vec(graph, dimensions, WALK_LENGTH, WINDOW, p=bias, q=bias, workers=workers)
        model.train(epochs=num_walks, verbose=False)
        return model.wv

    # Triggers JIT compilation before the timer starts.
    train_on_rows(
        [row[: 2 + is_weighted] for row in (["compile", "it", "1"], ["it", "first", "1"])]
    )
    start = perf_counter()
    with open(edges) as lines:
        vectors = train_on_rows([line.split()[: 2 + is_weighted] for line in lines])
    elapsed = perf_counter() - start
    _save_vectors(vectors, output)
    return {"seconds": elapsed}


def write_word2vec_text(vectors: str, output: str, workers: int) -> dict[str, float]:
    arrays = np.load(vectors)
    keyed_vectors = KeyedVectors(arrays["vectors"].shape[1])
    keyed_vectors.add_vectors(arrays["nodes"].tolist(), arrays["vectors"])
    start = perf_counter()
    keyed_vectors.save_word2vec_format(output)
    return {"seconds": perf_counter() - start}
