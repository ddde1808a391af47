"""The item graph of a CSV log in pandas and Polars, from file to file."""

from time import perf_counter

import pandas as pd
import polars as pl

SESSION_GAP_SECONDS = 1800


def count_edges_with_pandas(
    log: str, output: str, is_iso_8601: bool, workers: int
) -> dict[str, float]:
    start = perf_counter()
    events = pd.read_csv(log, engine="pyarrow").sort_values(["user", "time"], kind="stable")
    next_events = events.shift(-1)
    gap = pd.Timedelta(seconds=SESSION_GAP_SECONDS) if is_iso_8601 else SESSION_GAP_SECONDS
    is_transition = (
        (events.user == next_events.user)
        & (next_events.time - events.time <= gap)
        & (events.item != next_events.item)
    )
    transitions = pd.DataFrame(
        {
            "source": events.item[is_transition],
            "target": next_events.item[is_transition].astype(int),
        }
    )
    edges = transitions.groupby(["source", "target"]).size()
    edges.to_csv(output, sep="\t")
    return {"seconds": perf_counter() - start, "edges": len(edges)}


def count_edges_with_polars(
    log: str, output: str, is_iso_8601: bool, workers: int
) -> dict[str, float]:
    start = perf_counter()
    user, item, time = pl.col("user"), pl.col("item"), pl.col("time")
    gap = pl.duration(seconds=SESSION_GAP_SECONDS) if is_iso_8601 else pl.lit(SESSION_GAP_SECONDS)
    is_transition = (
        (user == user.shift(-1)) & (time.shift(-1) - time <= gap) & (item != item.shift(-1))
    )
    events = pl.scan_csv(log, try_parse_dates=is_iso_8601).sort("user", "time", maintain_order=True)
    transitions = events.with_columns(target=item.shift(-1)).filter(is_transition)
    edges = transitions.group_by("item", "target").len().collect()
    edges.write_csv(output, separator="\t")
    return {"seconds": perf_counter() - start, "edges": len(edges)}
