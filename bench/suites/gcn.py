"""GCN for 200 epochs against PyG, on the data set's split or else on 20 nodes of each label."""

from collections.abc import Iterator
from statistics import mean, median

from harness import Dataset, Harness, Metrics, Row, format_comparison


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    paths = {
        "labels": dataset.labels,
        "features": dataset.features,
        "split": dataset.ensure_node_split(),
    }
    command = ["gcn", dataset.edges, *(f"--{name}={path}" for name, path in paths.items())]
    seeds = range(harness.repeats)
    runs = [harness.run_hopvec(*command, "--epochs", 200, "--seed", seed) for seed in seeds]
    early_stopping_runs = [harness.run_hopvec(*command, "--seed", seed) for seed in seeds]
    peer_runs = [
        harness.run_peer("torch", "train_gcn", edges=dataset.edges, seed=seed, **paths)
        for seed in seeds
    ]
    seconds = median(run["seconds"]["compute"] for run in runs)
    peer_seconds = median(run["seconds"] for run in peer_runs)
    yield {
        **format_comparison("GCN", seconds, "PyG", peer_seconds),
        "Accuracy": format_mean_accuracy(runs),
        "Stopping early": format_mean_accuracy(early_stopping_runs),
        "PyG's": format_mean_accuracy(peer_runs),
    }


def format_mean_accuracy(runs: list[Metrics]) -> str:
    return f"{mean(run['accuracy'] for run in runs):.3f}"
