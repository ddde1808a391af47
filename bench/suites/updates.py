"""One update that adds 1% of the nodes, and 20 consecutive ones, against retraining."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from harness import Dataset, Harness, Row, format_comparison
from scoring import compute_f1, read_vectors
from sklearn.linear_model import LogisticRegression

METHODS = ["deepwalk", "node2vec --p 0.25 --q 0.25", "line", "auto"]
UPDATE_COUNT = 20


class Trial(NamedTuple):
    update_seconds: float
    retrain_seconds: float
    # Pairs of scores, by column name.
    scores: dict[str, tuple[float, float]]


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    for method in harness.select_jobs(METHODS):
        trials = [run_trial(harness, dataset, method, seed) for seed in range(harness.repeats)]
        update_seconds = median(trial.update_seconds for trial in trials)
        retrain_seconds = median(trial.retrain_seconds for trial in trials)
        row = format_comparison(f"`{method}`", update_seconds, "retraining", retrain_seconds)
        for column in trials[0].scores:
            means = np.mean([trial.scores[column] for trial in trials], axis=0)
            row[column] = "{:.3f} / {:.3f}".format(*means)
        yield row


def run_trial(harness: Harness, dataset: Dataset, method: str, seed: int) -> Trial:
    """Requires one label per node. The classifier is not refitted after an update."""
    edges = pd.read_csv(dataset.edges, sep="\t", header=None, dtype=str, usecols=[0, 1])
    labels = pd.read_csv(dataset.labels, sep="\t", header=None, dtype=str, index_col=0)[1]
    labels = labels.sample(frac=1, random_state=seed)
    # A node's age is the number of updates after the one that adds it.
    node_ages = pd.Series(np.arange(len(labels)) // (len(labels) // 100), labels.index)
    node_ages = node_ages.clip(upper=UPDATE_COUNT)
    edge_ages = np.minimum(edges[0].map(node_ages), edges[1].map(node_ages))
    new_labels = labels[node_ages == 0]
    train_labels = labels[node_ages > 0][::2]
    test_labels = labels[node_ages > 0][1::2]

    subset = harness.directory / "part.tsv"
    model = harness.directory / "model"
    initial = harness.directory / "old.npz"
    updated = harness.directory / "new.npz"
    retrained = harness.directory / "fresh.npz"
    embed_command = ["embed", *method.split(), subset]
    update_command = ["update", model, "--add", subset, "-o", updated]

    def run_on_edges(mask: Any, *command: object) -> float:
        edges[mask].to_csv(subset, sep="\t", header=False, index=False)
        return float(harness.run_hopvec(*command)["seconds"]["compute"])

    def compute_accuracy(train_vectors: Path, test_vectors: Path, expected: Any) -> float:
        classifier = LogisticRegression(max_iter=300)
        classifier.fit(read_vectors(train_vectors, train_labels.index), train_labels)
        return float(classifier.score(read_vectors(test_vectors, expected.index), expected))

    retrain_seconds = run_on_edges(edge_ages >= 0, *embed_command, "-o", retrained)
    run_on_edges(edge_ages > 0, *embed_command, "--model", model, "-o", initial)
    update_seconds = run_on_edges(edge_ages == 0, *update_command)
    scores = {
        "Old nodes, before / after": (
            compute_accuracy(initial, initial, test_labels),
            compute_accuracy(initial, updated, test_labels),
        ),
        "New nodes, updated / retrained": (
            compute_accuracy(initial, updated, new_labels),
            compute_accuracy(retrained, retrained, new_labels),
        ),
    }
    run_on_edges(edge_ages == UPDATE_COUNT, *embed_command, "--model", model)
    for age in reversed(range(UPDATE_COUNT)):
        run_on_edges(edge_ages == age, *update_command)
    scores["After twenty, updated / retrained"] = (
        compute_f1(updated, dataset.labels).micro,
        compute_f1(retrained, dataset.labels).micro,
    )
    return Trial(update_seconds, retrain_seconds, scores)
