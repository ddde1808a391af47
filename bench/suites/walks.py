"""Walk generation from a graph in memory. Only hopvec's time includes formatting as text."""

import os
from collections.abc import Iterator
from statistics import median

from harness import Dataset, Harness, Row, format_seconds, format_speedup


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    for bias in (1, 0.25):
        flags = ["--p", bias, "--q", bias, "--num-walks", harness.num_walks, "-o", os.devnull]
        options = {"edges": dataset.edges, "bias": bias, "num_walks": harness.num_walks}
        durations, peer_durations = [], []
        for _ in range(3):
            run = harness.run_hopvec("walk", dataset.edges, *flags)
            durations.append(run["seconds"]["compute"])
            peer_run = harness.run_peer("grape", "generate_walks", **options)
            peer_durations.append(peer_run["walk_seconds"])
        yield {
            "p and q": str(bias),
            "hopvec": format_seconds(median(durations)),
            "GRAPE": format_seconds(median(peer_durations)),
            "Times as fast": format_speedup(median(peer_durations), median(durations)),
        }
