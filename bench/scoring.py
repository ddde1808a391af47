"""Scores vectors with scikit-learn, independently of hopvec's own evaluation."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier

SPLIT_COUNT = 3
MAX_NODES = 20_000
MAX_PAIRS = 100_000


class F1Scores(NamedTuple):
    micro: float
    macro: float


def read_vectors(path: Path, nodes: Any) -> Any:
    """Returns one row for each of `nodes`, with zeros for those that are not in the file."""
    arrays = np.load(path)
    return pd.DataFrame(arrays["vectors"], arrays["nodes"]).reindex(nodes, fill_value=0).to_numpy()


def read_shuffled_pairs(path: Path) -> Any:
    """Returns the pairs in a table that hopvec wrote, without its rows for isolated nodes."""
    rows = pd.read_csv(path, sep="\t", dtype=str, comment="#").iloc[:, :2].dropna()
    return rows.set_axis(["source", "target"], axis=1).sample(frac=1, random_state=0)


def compute_link_auc(vectors_path: Path, split_directory: Path) -> float:
    """Returns the AUC of logistic regression on Hadamard products, for `hopvec split`'s output."""
    warnings.simplefilter("ignore")

    def build_examples(edges_file: str, non_edges_file: str) -> tuple[Any, Any]:
        edges = read_shuffled_pairs(split_directory / edges_file)[:MAX_PAIRS]
        non_edges = read_shuffled_pairs(split_directory / non_edges_file)[:MAX_PAIRS]
        pairs = pd.concat([edges, non_edges])
        sources = read_vectors(vectors_path, pairs.source)
        targets = read_vectors(vectors_path, pairs.target)
        return sources * targets, np.arange(len(pairs)) < len(edges)

    model = LogisticRegression(max_iter=300)
    model.fit(*build_examples("train.tsv", "train_non_edges.tsv"))
    products, is_edge = build_examples("test_edges.tsv", "test_non_edges.tsv")
    return float(roc_auc_score(is_edge, model.decision_function(products)))


def compute_f1(vectors_path: Path, labels_path: Path) -> F1Scores:
    """Trains on half the nodes, and predicts the top k labels of a test node with k true labels.

    Returns NaN if `labels_path` does not exist.
    """
    if not labels_path.exists():
        return F1Scores(np.nan, np.nan)
    warnings.simplefilter("ignore")
    pairs = pd.read_csv(labels_path, sep="\t", names=["node", "label"], dtype=str, na_filter=False)
    nodes = pairs.node.unique()
    has_label = pd.crosstab(pairs.node, pairs.label).loc[nodes].to_numpy() > 0
    vectors = read_vectors(vectors_path, nodes)

    scores = []
    for seed in range(SPLIT_COUNT):
        sample = np.random.default_rng(seed).permutation(len(nodes))[:MAX_NODES]
        train, test = np.split(sample, [len(sample) // 2])
        model = OneVsRestClassifier(LogisticRegression(max_iter=300))
        model.fit(vectors[train], has_label[train])
        ranks = np.argsort(np.argsort(-model.predict_proba(vectors[test])))
        expected = has_label[test]
        predicted = ranks < expected.sum(axis=1)[:, None]
        scores.append([f1_score(expected, predicted, average=name) for name in ("micro", "macro")])
    return F1Scores(*map(float, np.mean(scores, axis=0)))
