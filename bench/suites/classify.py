"""`classify --graph` against GraphSAGE in PyG, on the data set's split or a random 60 / 20 / 20."""

from collections.abc import Iterator
from statistics import mean, median

import numpy as np
import pandas as pd
from harness import Dataset, Harness, Row, format_comparison


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    has_split, runs = dataset.node_split.exists(), []
    for seed in range(1, harness.repeats + 1):
        if not has_split:
            write_random_split(dataset, seed)
        inputs = ["--labels", dataset.labels, "--split", dataset.node_split, *dataset.feature_flags]
        runs.append(
            harness.run_hopvec("classify", "--graph", dataset.edges, *inputs, "--seed", seed)
        )
    metric = "roc_auc" if "roc_auc" in runs[0] else "accuracy"
    seconds = median(run["seconds"]["compute"] for run in runs)
    row, peer_score = format_comparison(metric, seconds, "", 0), ""
    if dataset.features.exists() and harness.job_filter != "hopvec":
        paths = {
            "labels": dataset.labels,
            "features": dataset.features,
            "split": dataset.node_split,
        }
        peer = harness.run_peer("torch", "train_sage", edges=dataset.edges, **paths)
        row = format_comparison(metric, seconds, "GraphSAGE", peer["seconds"])
        peer_score = f"{peer[metric]:.3f}"
    yield {**row, "Score": f"{mean(run[metric] for run in runs):.3f}", "Peer's": peer_score}


def write_random_split(dataset: Dataset, seed: int) -> None:
    nodes = pd.read_csv(dataset.labels, sep="\t", header=None)[0].unique()
    parts = np.repeat(["train", "val", "test"], [3, 1, 1])[np.arange(len(nodes)) % 5]
    table = pd.DataFrame({"node": np.random.default_rng(seed).permutation(nodes), "part": parts})
    table.to_csv(dataset.node_split, sep="\t", header=False, index=False)
