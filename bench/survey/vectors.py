"""Jobs whose input is a file of vectors."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import hopvec
import numpy as np
import polars as pl
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier

from .job import SurveyContext, SurveyJob, create_timer
from .structure import read_adjacency

# The same limits as in hopvec.
MAX_RANKED_NODES = 25_000
MAX_PAIRS = 100_000


def compute_cosine_blocks(vectors: Any, rows: Any) -> Iterator[tuple[Any, Any]]:
    unit_vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    for block in np.array_split(rows, len(rows) * len(unit_vectors) // 10_000_000 + 1):
        yield block, unit_vectors[block] @ unit_vectors.T


def find_nearest(vectors: Any, rows: Any) -> Any:
    return [
        np.argpartition(block, -11)[:, -11:].copy()
        for _, block in compute_cosine_blocks(vectors, rows)
    ]


def compute_mean_average_precision(vectors: Any, arcs: Any) -> Any:
    precisions = []
    for nodes, block in compute_cosine_blocks(vectors, np.arange(len(vectors))[:MAX_RANKED_NODES]):
        for node, row, sorted_row in zip(nodes, block, np.sort(block), strict=True):
            neighbor_scores = row[arcs.indices[arcs.indptr[node] : arcs.indptr[node + 1]]]
            ranks = np.sort(len(row) - sorted_row.searchsorted(neighbor_scores))
            precisions.append(np.mean(np.arange(1, len(neighbor_scores) + 1) / ranks))
    return np.nanmean(precisions)


def compute_link_auc(vectors: Any, split_directory: Path) -> Any:
    def build_examples(*names: str) -> tuple[Any, Any]:
        tables = [
            pl.read_csv(split_directory / f"{name}.tsv", separator="\t")[:, :2] for name in names
        ]
        pair_sets = [table.drop_nulls().to_numpy()[:MAX_PAIRS] for table in tables]
        pairs = np.vstack(pair_sets)
        is_edge = np.arange(len(pairs)) < len(pair_sets[0])
        return vectors[pairs[:, 0]] * vectors[pairs[:, 1]], is_edge

    model = LogisticRegression(max_iter=300).fit(*build_examples("train", "train_non_edges"))
    products, is_edge = build_examples("test_edges", "test_non_edges")
    return roc_auc_score(is_edge, model.decision_function(products))


def create_jobs(context: SurveyContext) -> Iterator[SurveyJob]:
    if not context.dataset.labels.exists():
        return
    edges = context.dataset.edges
    labels = context.dataset.labels
    path = context.get_path("vectors.npz")
    train_labels = context.get_path("known.tsv")
    split_directory = context.get_path("held")
    output_flags = ["-o", context.get_path("out.tsv")]
    query_node = context.read_first_node()

    @cache
    def write_inputs() -> None:
        split = hopvec.split(edges, seed=1)
        split.save(split_directory)
        hopvec.Auto(num_walks=3, seed=1).fit(split.train).embedding_.save(path)
        train_labels.write_text("".join(labels.read_text().splitlines(keepends=True)[::2]))

    def load_sorted_vectors() -> Any:
        """Returns the vectors in the order of their integer node IDs."""
        arrays = np.load(path)
        return arrays["vectors"][np.argsort(arrays["nodes"].astype(int))]

    def classify_with_sklearn() -> tuple[Any, Any]:
        vectors = load_sorted_vectors()
        rows = pl.read_csv(labels, separator="\t", has_header=False).to_numpy()
        model = OneVsRestClassifier(LogisticRegression(max_iter=300))
        train, test = rows[::2], rows[1::2]
        model.fit(vectors[train[:, 0]], train[:, 1])
        return test[:, 1], model.predict(vectors[test[:, 0]])

    def create_job(
        name: str, arguments: list[object], python_call: Any, peer: str, peer_call: Any
    ) -> SurveyJob:
        command = [*name.split(",")[0].split(), path, *arguments]
        peers = {peer: create_timer(peer_call)} if peer else {}
        return SurveyJob(name, command, python_call, peers, setup=write_inputs)

    def load_vectors() -> Any:
        return np.load(path)["vectors"]

    yield create_job(
        "similar, one node",
        [query_node, *output_flags],
        lambda: hopvec.Embedding.read(path).most_similar(query_node),
        "NumPy",
        lambda: find_nearest(load_vectors(), np.flatnonzero(np.load(path)["nodes"] == query_node)),
    )
    yield create_job(
        "similar, all nodes",
        ["--all", *output_flags],
        lambda: hopvec.similar(path),
        "NumPy",
        lambda: find_nearest(vectors := load_vectors(), np.arange(len(vectors))),
    )
    yield create_job(
        "classify",
        ["--labels", train_labels, *output_flags],
        lambda: hopvec.classify(path, train_labels),
        "scikit-learn",
        classify_with_sklearn,
    )
    yield create_job(
        "evaluate nodes",
        ["--labels", labels, "--train", 0.5, "--repeats", 1],
        lambda: hopvec.evaluate_nodes(path, labels, train=0.5, repeats=1),
        "scikit-learn",
        lambda: f1_score(*classify_with_sklearn(), average="macro"),
    )
    yield create_job(
        "evaluate links vectors",
        ["--split", split_directory],
        lambda: hopvec.evaluate_links(
            hopvec.Embedding.read(path), hopvec.Split.read(split_directory)
        ),
        "scikit-learn",
        lambda: compute_link_auc(load_sorted_vectors(), split_directory),
    )
    yield create_job(
        "evaluate reconstruction",
        [edges],
        lambda: hopvec.evaluate_reconstruction(path, edges),
        "NumPy",
        lambda: compute_mean_average_precision(load_sorted_vectors(), read_adjacency(edges)),
    )
    yield create_job("links", [edges, *output_flags], lambda: hopvec.links(path, edges), "", None)
    yield create_job(
        "plot, PCA",
        ["--layout", "pca", "--labels", labels, *output_flags],
        lambda: hopvec.plot(path, labels, layout="pca").coordinates,
        "scikit-learn",
        lambda: PCA(2).fit_transform(load_vectors()),
    )
    yield create_job(
        "plot, t-SNE",
        ["--labels", labels, *output_flags],
        lambda: hopvec.plot(path, labels).coordinates,
        "scikit-learn",
        lambda: TSNE(n_jobs=-1).fit_transform(load_vectors()),
    )
