"""`recommend` against ALS, GF-CF and item-kNN, on `test_edges` or a random fifth of the edges."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Dataset, Harness, Metrics, Row, format_seconds

TOP = 20


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    train, output = harness.directory / "train.tsv", harness.directory / "lists.tsv"
    edges = read_pairs(dataset.edges)
    if dataset.test_edges.exists():
        test = read_pairs(dataset.test_edges)
    else:
        test = edges.sample(frac=0.2, random_state=0)
        edges = edges.drop(test.index)
    edges.to_csv(train, sep="\t", header=False, index=False)

    def format_row(method: str, seconds: float, run: Metrics) -> Row:
        time = {"Method": method, "Time": format_seconds(seconds), "MiB": f"{run['mib']:.0f}"}
        return {**time, **score_lists(pd.read_csv(output, sep="\t"), test)}

    run = harness.run_hopvec("recommend", train, "--top", TOP, "--seed", 1, "-o", output)
    yield format_row("hopvec", run["seconds"]["compute"], run)
    for peer in harness.select_jobs(["ALS", "GF-CF", "item-kNN"]):
        run = harness.run_peer(
            "recommend", "recommend", peer=peer, events=train, output=output, top=TOP
        )
        yield format_row(peer, run["seconds"], run)


def read_pairs(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", usecols=[0, 1], names=["user", "item"]).drop_duplicates()


def score_lists(lists: pd.DataFrame, test: pd.DataFrame) -> Row:
    """Each user's rows in `lists` are in rank order."""
    gains = 1 / np.log2(np.arange(TOP) + 2)
    hits = lists.assign(gain=gains[lists.groupby("user").cumcount()]).merge(test).groupby("user")
    counts = test.groupby("user").size()
    recall = (hits.size() / counts).sum() / len(counts)
    ideal_gains = counts.clip(upper=TOP).map(lambda count: gains[:count].sum())
    ndcg = (hits["gain"].sum() / ideal_gains).sum() / len(counts)
    return {f"Recall@{TOP}": f"{recall:.3f}", f"NDCG@{TOP}": f"{ndcg:.3f}"}
