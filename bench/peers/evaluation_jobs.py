"""Evaluation and search in hopvec's Python package, scikit-learn and NumPy, on data in memory."""

import warnings
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import hopvec
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier

MAX_TRAIN_PAIRS = 100_000
# Above this node count, NumPy searches only about 2,000 nodes, to estimate hopvec's recall.
MAX_EXACT_SEARCH_NODES = 50_000


class Comparison(NamedTuple):
    seconds: float
    peer: str
    peer_seconds: float
    quality: str


def time_call(function: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """Returns the minimum duration in seconds, and the last result."""
    durations = []
    for _ in range(repeats):
        start = perf_counter()
        result = function()
        durations.append(perf_counter() - start)
    return min(durations), result


def compare_classification(edges: str, labels: str, workers: int) -> dict[str, Comparison]:
    if not Path(labels).exists():
        return {}
    warnings.simplefilter("ignore")
    embedding = hopvec.DeepWalk(seed=1).fit(edges).embedding_
    node_labels = hopvec.read_labels(labels)
    indices = [index for index, node in enumerate(node_labels.nodes) if node in embedding]
    order = np.random.default_rng(0).permutation(indices)
    nodes = [node_labels.nodes[index] for index in order]
    train_count = len(nodes) // 2
    split = {node: "train" if index < train_count else "test" for index, node in enumerate(nodes)}
    train_vectors, test_vectors = np.split(embedding[nodes], [train_count])
    train_labels, test_labels = np.split(node_labels.to_scipy().toarray()[order] > 0, [train_count])

    def evaluate_with_sklearn() -> Any:
        model = OneVsRestClassifier(LogisticRegression(max_iter=300))
        model.fit(train_vectors, train_labels)
        ranks = (-model.decision_function(test_vectors)).argsort().argsort()
        return f1_score(test_labels, ranks < test_labels.sum(1)[:, None], average="micro")

    seconds, metrics = time_call(
        lambda: hopvec.evaluate_nodes(embedding, node_labels, split=split, workers=workers), 3
    )
    peer_seconds, peer_f1 = time_call(evaluate_with_sklearn, 2)
    quality = f"Micro-F1 {metrics['micro_f1']:.4f} / {peer_f1:.4f}"
    return {"evaluate nodes": Comparison(seconds, "scikit-learn", peer_seconds, quality)}


def compare_link_prediction(edges: str, workers: int) -> dict[str, Comparison]:
    split = hopvec.split(edges, seed=1)
    embedding = hopvec.DeepWalk(seed=1).fit(split.train).embedding_
    node_indices = {node: index for index, node in enumerate(embedding.nodes)}

    def index_pairs(pairs: list[Any]) -> Any:
        return np.array([[node_indices[source], node_indices[target]] for source, target in pairs])

    arcs = np.transpose(split.train.to_scipy().nonzero())
    positives = np.random.default_rng(0).permutation(arcs[arcs[:, 0] < arcs[:, 1]])
    positives = positives[:MAX_TRAIN_PAIRS]
    negatives = index_pairs(split.train_non_edges[:MAX_TRAIN_PAIRS])
    test_pairs = split.test_edges + split.test_non_edges
    test = index_pairs(test_pairs)
    is_edge = np.arange(len(test)) < len(split.test_edges)

    def compute_auc_and_ap(scores: Any) -> Any:
        return roc_auc_score(is_edge, scores), average_precision_score(is_edge, scores)

    def evaluate_with_sklearn() -> Any:
        vectors = embedding.vectors
        train = np.vstack([positives, negatives])
        is_positive = np.arange(len(train)) < len(positives)
        model = LogisticRegression(max_iter=300)
        model.fit(vectors[train[:, 0]] * vectors[train[:, 1]], is_positive)
        scores = model.decision_function(vectors[test[:, 0]] * vectors[test[:, 1]])
        return compute_auc_and_ap(scores)

    seconds, metrics = time_call(
        lambda: hopvec.evaluate_links(embedding, split, workers=workers), 3
    )
    peer_seconds, (peer_auc, _) = time_call(evaluate_with_sklearn, 2)
    quality = f"AUC {metrics['auc']:.4f} / {peer_auc:.4f}"
    evaluation = Comparison(seconds, "scikit-learn", peer_seconds, quality)
    baseline = max(metrics["baselines"], key=lambda baseline: baseline["auc"])

    links_seconds, scores = time_call(
        lambda: hopvec.links(embedding, split.train, pairs=test_pairs, seed=1, workers=workers)
    )
    seconds, metrics = time_call(lambda: hopvec.score_links(scores[is_edge], scores[~is_edge]), 5)
    peer_seconds, (peer_auc, peer_ap) = time_call(lambda: compute_auc_and_ap(scores), 5)
    error = max(abs(metrics["auc"] - peer_auc), abs(metrics["ap"] - peer_ap))
    scoring = Comparison(seconds, "scikit-learn", peer_seconds, f"differ by {error:.0e}")
    quality = f"AUC {metrics['auc']:.4f}; {baseline['name']} {baseline['auc']:.4f}"
    return {
        "evaluate links vectors": evaluation,
        "AUC and AP alone": scoring,
        "links --pairs": Comparison(links_seconds, "", 0, quality),
    }


def compare_neighbor_search(edges: str, workers: int) -> dict[str, Comparison]:
    embedding = hopvec.DeepWalk(seed=1).fit(edges).embedding_
    unit_vectors = embedding.vectors / np.linalg.norm(embedding.vectors, axis=1)[:, None]
    node_count = len(unit_vectors)

    def search_with_numpy(queries: Any) -> Any:
        neighbors = []
        for block in np.array_split(queries, len(queries) * node_count // 10_000_000 + 1):
            cosines = unit_vectors[block] @ unit_vectors.T
            cosines[np.arange(len(block)), block] = -2
            neighbors.append(np.argpartition(cosines, -10)[:, -10:].copy())
        return np.vstack(neighbors)

    is_small = node_count <= MAX_EXACT_SEARCH_NODES
    repeats = 3 if is_small else 1
    seconds, actual = time_call(lambda: hopvec.similar(embedding, workers=workers), repeats)
    queries = np.arange(node_count)[:: 1 if is_small else node_count // 2000]
    peer_seconds, expected = time_call(lambda: search_with_numpy(queries))
    nodes = embedding.nodes
    hits = [
        nodes[neighbor] in actual[nodes[query]]
        for query, neighbors in zip(queries, expected, strict=True)
        for neighbor in neighbors
    ]
    peer = "NumPy" if is_small else ""
    return {"similar --all": Comparison(seconds, peer, peer_seconds, f"recall {np.mean(hits):.3f}")}
