"""Validates the user's DataFrames, and selects the columns that a job reads."""

from itertools import starmap
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType, NumericType, StringType, StructField

from .. import _sources
from .._frames import Frame
from .._run import Run

# The number of rows from which the roles of the columns are inferred.
SAMPLE_ROW_COUNT = 200


def check_frame(frame: Any, description: str) -> None:
    if not isinstance(frame, DataFrame):
        raise TypeError(f"the {description} must be a Spark DataFrame, not {type(frame).__name__}")


def sample_rows(frame: DataFrame, description: str) -> Frame:
    """Returns the first rows as strings. Binary columns and duplicate names give empty cells."""
    check_frame(frame, description)

    def cast_to_string(index: int, field: StructField) -> Column:
        if frame.columns.count(field.name) > 1:
            return F.lit("").alias(f"{field.name} ({index + 1})")
        if "binary" in field.dataType.simpleString():
            return F.lit("").alias(field.name)
        return get_column(field.name).cast("string").alias(field.name)

    columns = starmap(cast_to_string, enumerate(frame.schema))
    sample = frame.limit(SAMPLE_ROW_COUNT).select(*columns).toArrow()
    if not len(sample):
        raise ValueError(f"there are no {description} in the DataFrame")
    return Frame(sample)


def get_column(name: str) -> Column:
    """Returns the column with exactly this `name`, which may contain dots and backticks."""
    return F.col("`" + name.replace("`", "``") + "`")


def choose_node_type(frame: DataFrame, column_names: list[str]) -> str:
    """Returns "long" if all the columns are integral, and "string" if any is a string."""
    data_types = [frame.schema[name].dataType for name in column_names]
    for name, data_type in zip(column_names, data_types, strict=True):
        if not isinstance(data_type, IntegralType | StringType):
            raise TypeError(
                f"the column {name!r} is {data_type.simpleString()}; cast it to string or long"
            )
    is_integral = all(isinstance(data_type, IntegralType) for data_type in data_types)
    return "long" if is_integral else "string"


def select_edges(
    frame: DataFrame, column_options: dict[str, Any], bipartite: bool, run: Run
) -> DataFrame:
    """Returns `source`, `target` and, if there is one, `weight`.

    A column that is None in `column_options` is detected by the rules for files.
    """
    sample = sample_rows(frame, "edges")
    indices = _sources.find_edge_columns(
        sample, column_options, Run({**run.options, **run.settings})
    )
    if indices is None:
        raise ValueError(
            "the DataFrame looks like a matrix; if it has edges, pass source and target"
        )
    source, target = sample.labels[indices[0]], sample.labels[indices[1]]
    weight, has_one_node_type = (
        None if indices[2] is None else sample.labels[indices[2]],
        indices[3],
    )
    node_type = choose_node_type(frame, [source, target])
    if not bipartite and not has_one_node_type:
        sources, targets = (
            frame.select(get_column(name).cast(node_type)) for name in (source, target)
        )
        if not sources.intersect(targets).isEmpty():
            raise ValueError(
                f"some IDs are in both {source!r} and {target!r}, which may be two node types; "
                'pass bipartite=True, or, for one type, rename the columns to "source" and "target"'
            )

    def cast_endpoint(name: str) -> Column:
        if bipartite:
            return F.concat(F.lit(f"{name}:"), get_column(name).cast("string"))
        return get_column(name).cast(node_type)

    columns = [cast_endpoint(source).alias("source"), cast_endpoint(target).alias("target")]
    if weight is not None:
        is_numeric = isinstance(frame.schema[weight].dataType, NumericType)
        cast = get_column(weight).cast if is_numeric else get_column(weight).try_cast
        columns.append(cast("double").alias("weight"))
    return frame.select(*columns)


def select_nodes(frame: DataFrame, edges: DataFrame) -> DataFrame:
    """Returns the only column of `frame` as `node`, cast to the node type of `edges`."""
    check_frame(frame, "nodes")
    node_type = choose_node_type(edges, ["source"])
    if len(frame.columns) != 1 or choose_node_type(frame, frame.columns) != node_type:
        raise ValueError(
            f"nodes must have one column of the edges' node type, {node_type}; "
            f"its schema is {frame.schema.simpleString()}"
        )
    return frame.select(get_column(frame.columns[0]).cast(node_type).alias("node"))


def compute_fingerprint(frame: DataFrame) -> str:
    """Returns a hash of the rows that is independent of their order.

    Raises `ValueError` if a cell is null, which the same scan detects.
    """
    columns = [F.col(name) for name in frame.columns]
    row_count, hash_sum, *non_null_counts = frame.agg(
        F.count("*"), F.sum(F.xxhash64(*columns).cast("decimal(38)")), *map(F.count, columns)
    ).collect()[0]
    for name, non_null_count in zip(frame.columns, non_null_counts, strict=True):
        if non_null_count < row_count:
            problem = "missing or not a number" if name == "weight" else "missing"
            raise ValueError(
                f"the {name} is {problem} in {row_count - non_null_count:,} of {row_count:,} "
                "rows; drop or fill those rows"
            )
    return f"{frame.schema.simpleString()} {row_count} {hash_sum}"
