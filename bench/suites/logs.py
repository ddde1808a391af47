"""`item-graph` on a generated log, with one event for each edge of the graph."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from harness import Dataset, Harness, Row, format_comparison

EVENTS_PER_SESSION = 8
EVENTS_PER_USER = 20


def generate_events(dataset: Dataset) -> Any:
    items = pd.read_csv(dataset.edges, sep="\t", header=None, usecols=[1])[1].to_numpy()
    rng = np.random.default_rng(1)
    sessions = np.arange(len(items)) // EVENTS_PER_SESSION
    session_count = sessions[-1] + 1
    users = rng.integers(len(items) // EVENTS_PER_USER + 1, size=session_count)
    start_times = rng.integers(1_700_000_000, 1_703_000_000, size=session_count)
    times = start_times[sessions] + rng.integers(900, size=len(items))
    events = pl.DataFrame({"user": users[sessions], "item": items, "time": times})
    return events.sample(fraction=1, shuffle=True, seed=1)


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    events = generate_events(dataset)
    log = harness.directory / "log.csv"
    output = harness.directory / "items.tsv"
    for name, is_iso_8601 in [("Unix times", False), ("ISO 8601", True)]:
        events.with_columns(pl.from_epoch("time") if is_iso_8601 else "time").write_csv(log)
        runs = [harness.run_hopvec("item-graph", log, "-o", output) for _ in range(harness.repeats)]
        fastest = min(runs, key=lambda run: run["wall"])
        options = {"log": log, "output": output, "is_iso_8601": is_iso_8601}
        for peer, function, repeats in [
            ("pandas", "count_edges_with_pandas", 1),
            ("Polars", "count_edges_with_polars", harness.repeats),
        ]:
            peer_runs = [harness.run_peer("log", function, **options) for _ in range(repeats)]
            assert peer_runs[0]["edges"] == fastest["edges"]
            peer_seconds = min(run["seconds"] for run in peer_runs)
            yield {
                **format_comparison(name, fastest["wall"], peer, peer_seconds),
                "MiB, ours / theirs": f"{fastest['mib']:.0f} / {peer_runs[0]['mib']:.0f}",
            }
