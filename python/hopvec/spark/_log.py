"""Builds an item graph from a DataFrame of events."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DateType, TimestampNTZType, TimestampType

from .. import _core, _log
from .._options import LogOptions
from .._run import Run
from ._frames import SAMPLE_ROW_COUNT, choose_node_type, get_column, sample_rows
from ._tasks import RecordBatches, create_task_run

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The column metadata that tells `fit_transform` whether the edges are directed.
DIRECTED_METADATA_KEY = "hopvec.directed"

# Matches a date whose first or second field is above 12, and so cannot be the month.
_UNAMBIGUOUS_DATE_PATTERN = r"^\s*(\d\d?[/.-])?(1[3-9]|[23]\d)[/.-]"
_EDGES_PER_BATCH = 1 << 16


def item_graph(events: DataFrame, **options: Unpack[LogOptions]) -> DataFrame:
    """Returns `source`, `target` and `weight` of the edges that `hopvec.item_graph` returns."""
    log, log_options = _select_log(events, Run(options).options)
    format_sample = _sample_time_format(log, log_options)
    # `min_count` applies to the sum over all partitions.
    partition_options = {**log_options, "min_count": 1}

    def count_partition_edges(batches: Any) -> RecordBatches:
        if partition := list(batches):
            table = _build_partition_log(format_sample, pa.Table.from_batches(partition))
            yield from _count_edges(table, partition_options)

    item_type = choose_node_type(log, ["item"])
    schema = f"source {item_type}, target {item_type}, weight double"
    edges = (
        log.withColumn("row", F.monotonically_increasing_id())
        .repartition("user")
        .mapInArrow(count_partition_edges, schema)
        .groupBy("source", "target")
        .agg(F.sum("weight").alias("weight"))
        .where(F.col("weight") >= log_options.get("min_count", 1))
    )
    metadata = {DIRECTED_METADATA_KEY: not log_options.get("both_directions")}
    return edges.select(*(F.col(name).alias(name, metadata=metadata) for name in edges.columns))


def _select_log(events: DataFrame, options: dict[str, Any]) -> tuple[DataFrame, dict[str, Any]]:
    """Returns `user`, `item` and, if there is one, `time`, with the options that read them."""
    sample = sample_rows(events, "events")
    user, session, item, time, time_of_day = (
        None if index is None else sample.labels[index]
        for index in _core.find_log_columns(sample.core, options, Run({"quiet": True}))
    )
    assert user is not None and item is not None
    item_type = choose_node_type(events, [item])
    user_key = _to_user_key(user)
    if session is not None:
        user_key = F.coalesce(user_key, F.concat(F.lit("\0"), _to_user_key(session)))
    columns = [user_key.alias("user"), get_column(item).cast(item_type).alias("item")]
    options = {**options, "user": "user", "item": "item", "time": "none"}
    if time is not None:
        time_column, time_options = _convert_time(events, time, time_of_day)
        columns.append(time_column.alias("time"))
        options.update(time_options, time="time")
    return events.select(*columns).where(F.col("user").isNotNull()), options


def _to_user_key(name: str) -> Column:
    """Returns the column as strings, with null for the values that are missing in a file."""
    text = get_column(name).cast("string")
    return F.when(~text.isin(*_core.MISSING_MARKERS, "-"), text)


def _convert_time(
    events: DataFrame, time: str, time_of_day: str | None
) -> tuple[Column, dict[str, str]]:
    """Returns the named columns as one number or string, and the options that it requires."""
    column = get_column(time)
    if time_of_day is not None:
        suffix = get_column(time_of_day).cast("string")
        return F.concat(column.cast("string"), F.lit(" "), suffix), {}
    match events.schema[time].dataType:
        case TimestampType():
            return F.unix_micros(column), {"time_unit": "us"}
        case DateType() | TimestampNTZType():
            return column.cast("string"), {}
        case _:
            return column, {}


def _sample_time_format(log: DataFrame, options: dict[str, Any]) -> pa.Table:
    """Returns the rows to prepend to each partition, so that all detect the same time format."""

    def collect_and_validate(rows: DataFrame) -> pa.Table:
        table = _assign_unique_users(rows.drop("user").toArrow())
        _log.item_graph(table, **options, quiet=True)
        return table

    first_rows = log.limit(SAMPLE_ROW_COUNT)
    try:
        return collect_and_validate(first_rows)
    except ValueError:
        if "time" not in log.columns:
            raise
    # A later row may determine whether the day or the month comes first.
    unambiguous_row = log.where(F.col("time").rlike(_UNAMBIGUOUS_DATE_PATTERN)).limit(1)
    return collect_and_validate(first_rows.union(unambiguous_row))


def _assign_unique_users(table: pa.Table) -> pa.Table:
    """Gives each row its own negative user ID, so that the rows produce no edges."""
    return table.append_column("user", pa.array(-1 - np.arange(len(table))))


def _build_partition_log(format_sample: pa.Table, partition: pa.Table) -> pa.Table:
    """Returns `format_sample`, then `partition` in input order with non-negative user IDs."""
    partition = partition.sort_by("row")
    user_ids = partition["user"].combine_chunks().dictionary_encode().indices
    partition = partition.drop_columns(["user", "row"]).append_column("user", user_ids)
    return pa.concat_tables([format_sample, partition.cast(format_sample.schema)])


def _count_edges(log: pa.Table, options: dict[str, Any]) -> RecordBatches:
    graph = _log.item_graph(log, **options, **create_task_run().settings)
    weights, targets, offsets = graph._core.arcs()
    sources = np.repeat(np.arange(graph.node_count), np.diff(offsets))
    items = pa.array(graph.nodes, log["item"].type)
    edges = pa.table(
        [items.take(sources), items.take(targets), weights], ["source", "target", "weight"]
    )
    if not graph.directed:
        # Every task orders the items alike, so all keep the same direction of an edge.
        edges = edges.filter(sources < targets)
    yield from edges.to_batches(_EDGES_PER_BATCH)
