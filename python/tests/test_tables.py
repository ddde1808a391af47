"""A table gives the same result from every source, and in every row order."""

import datetime
import uuid
from decimal import Decimal

import hopvec
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hopvec import Embedding, Graph

ROW_COUNT = 450


def describe_graph(graph):
    matrix, names = graph.to_scipy().tocoo(), list(map(str, graph.nodes))
    return {(names[a], names[b]): w for a, b, w in zip(*matrix.coords, matrix.data, strict=True)}


def describe_attributes(attributes):
    matrix = attributes.to_scipy().tocoo()
    entries = zip(*matrix.coords, matrix.data.round(6), strict=True)
    return {(str(attributes.nodes[i]), attributes.columns[j]): value for i, j, value in entries}


def generate_column(rng, kind):
    """Returns a column whose first 250 rows may all be missing."""
    integers = rng.integers(40, size=ROW_COUNT)
    values = {
        "integer": integers,
        "fraction": integers / 8,
        "boolean": integers < 20,
        "text": np.array(["Oslo", "Rome, IT", "Lima"])[integers % 3],
        "time": pd.to_datetime(1.7e9 + integers * 5000, unit="s"),
    }[kind]
    return pd.Series(values).convert_dtypes().mask(np.arange(ROW_COUNT) < rng.choice([0, 9, 250]))


def generate_table(content, rng):
    def draw_ids(prefix, count):
        return [f"{prefix}{i}" if prefix else i for i in rng.integers(count, size=ROW_COUNT)]

    prefix = rng.choice(["", "n"])
    kinds = rng.choice(["integer", "fraction", "boolean", "text", "time"], 3, replace=False)
    others = {f"extra_{kind}": generate_column(rng, kind) for kind in kinds}
    nodes = [f"{prefix}{number}" if prefix else number for number in rng.permutation(ROW_COUNT)]
    if content == "edges":
        source, target = [("who", "whom"), ("user_id", "item_id"), ("src", "dst")][rng.integers(3)]
        weights = rng.integers(1, 9, ROW_COUNT) / 4
        return pd.DataFrame(
            {
                source: draw_ids(prefix, 60),
                target: draw_ids(prefix, 60),
                **others,
                "weight": weights,
            }
        )
    if content == "log":
        times = pd.to_datetime(1.7e9 + rng.permutation(ROW_COUNT) * 90, unit="s")
        return pd.DataFrame(
            {**others, "item": draw_ids(prefix, 9), "time": times, "user": draw_ids("u", 9)}
        )
    return pd.DataFrame({**others, "node": nodes, "label": generate_column(rng, "text")})


READERS = {
    "edges": lambda table: describe_graph(Graph(table)),
    "log": lambda table: describe_graph(hopvec.item_graph(table)),
    "features": lambda table: describe_attributes(hopvec.read_features(table)),
    "labels": lambda table: describe_attributes(hopvec.read_labels(table)),
}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("content", READERS)
def test_every_source_and_row_order_gives_the_same_result(content, seed, tmp_path):
    read, table = READERS[content], generate_table(content, np.random.default_rng(seed))
    table.to_csv(tmp_path / "t.csv", index=False)
    expected = read(tmp_path / "t.csv")
    assert len(expected) > 20
    for frame in [table, table.sample(frac=1, random_state=seed)]:
        frame.to_csv(tmp_path / "t.csv")
        frame.to_parquet(tmp_path / "t.parquet", row_group_size=100)
        frame.to_excel(tmp_path / "t.xlsx", index=False)
        for source in [*tmp_path.iterdir(), frame, pl.from_pandas(frame), pa.table(frame)]:
            assert read(source) == expected, source


def write_parquet(directory, columns, **options):
    pq.write_table(pa.table(columns), directory / "t.parquet", **options)
    return directory / "t.parquet"


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([Decimal(7)], pa.decimal128(38, 2)), "7"),
        (pa.array([7], pa.float32()), "7"),
        (pa.array([2**64 - 1], pa.uint64()), str(2**64 - 1)),
        (pa.array([uuid.UUID(int=65).bytes], pa.uuid()), str(uuid.UUID(int=65))),
        (pa.array([b"\xff\x01"]), "ff01"),
        (pa.array([{"type": "user", "id": "a"}]), "a"),
    ],
)
def test_parquet_ids_have_their_usual_text(column, expected, tmp_path):
    columns = {"vector": [[0.5, 1.5]], "src": column, "dst": ["x"]}
    assert Graph(write_parquet(tmp_path, columns)).nodes == [expected, "x"]


def test_times_use_their_declared_type(tmp_path):
    log = {"user": ["u"] * 3, "item": ["c", "b", "a"]}
    micros = pa.array([120_000_000, 60_000_001, 60_000_000], pa.timestamp("us"))
    clock = {
        "date": [datetime.date(2024, 1, 5)] * 3,
        "time": [datetime.time(9, m) for m in (2, 1, 0)],
    }
    for times in [{"time": micros}, clock]:
        for int96 in [False, True]:
            path = write_parquet(tmp_path, log | times, use_deprecated_int96_timestamps=int96)
            assert hopvec.visits(path) == [["a", "b", "c"]]
    far_future = log | {"time": [datetime.datetime(9999, 1, 1)] * 3}
    for table in [pa.table(far_future), write_parquet(tmp_path, far_future, flavor="spark")]:
        with pytest.raises(ValueError, match="row 1: .*2261"):
            hopvec.visits(table)


def test_parquet_checksums_are_verified(tmp_path):
    options = {"compression": "none", "write_page_checksum": True, "write_statistics": False}
    path = write_parquet(tmp_path, {"source": ["aaaa"], "target": ["b"]}, **options)
    path.write_bytes(path.read_bytes().replace(b"aaaa", b"aaab", 1))
    with pytest.raises(ValueError, match="damaged"):
        Graph(path)


def test_spark_vectors_may_be_dense_or_sparse(tmp_path):
    types = [pa.int8(), pa.int32(), pa.list_(pa.int32()), pa.list_(pa.float64())]
    udt = pa.struct(zip(["type", "size", "indices", "values"], types, strict=True))
    vectors = pa.array([(1, None, None, [1, 2, 3]), (0, 3, [2], [5])], udt)
    embedding = Embedding.read(write_parquet(tmp_path, {"node": ["a", "b"], "vector": vectors}))
    assert embedding.vectors.tolist() == [[1, 2, 3], [0, 0, 5]]


def test_a_directory_of_parts_includes_its_partition_columns(tmp_path):
    table = pa.table({"source": ["a b", "c/d"], "target": ["x", "y"]})
    pq.write_to_dataset(table, tmp_path, partition_cols=["source"])
    (tmp_path / "_SUCCESS").touch()
    assert describe_graph(Graph(tmp_path)) == describe_graph(Graph(table))
    write_parquet(tmp_path, {"other": [1]})
    with pytest.raises(ValueError, match="one part has the columns"):
        Graph(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ValueError, match="Delta"):
        Graph(tmp_path)


def test_a_workbook_may_have_a_title_and_needs_a_choice_among_sheets(tmp_path):
    workbook, path = openpyxl.Workbook(), tmp_path / "g.xlsx"
    for row in [[None, "Trade in 2026"], [], [None, "From", "To", "Weight"], [None, "a", 7, 1.5]]:
        workbook.active.append(row)
    workbook.create_sheet("Notes")
    workbook.save(path)
    assert describe_graph(Graph(path)) == {("a", "7"): 1.5, ("7", "a"): 1.5}
    workbook["Notes"].append(["x", "y"])
    workbook.save(path)
    with pytest.raises(ValueError, match='"Sheet", "Notes".*sheet'):
        Graph(path)
    assert Graph.read(path, sheet="notes").nodes == ["x", "y"]


def test_grouped_and_pivoted_frames_keep_their_meaning():
    log = pd.DataFrame({"user": [1, 1, 2, 2], "item": [1, 1, 1, 3], "count": [1, 2, 5, 1]})
    expected = describe_graph(Graph(log))
    assert expected["user:1", "item:1"] == 3
    assert describe_graph(Graph(log.groupby(["user", "item"]).sum())) == expected
    pivoted = describe_graph(Graph(log.pivot_table("count", "user", "item", "sum")))
    assert (pivoted["row:1", "column:1"], len(pivoted)) == (3, len(expected))


def test_frames_keep_their_node_objects():
    assert Graph(pd.DataFrame({"a": [7, (1, 2)], "b": ["7", 7]})).nodes == [7, "7", (1, 2)]
    assert Graph(pl.DataFrame({"a": [1.0], "b": [2]})).nodes == [1, 2]
    features = pd.DataFrame({"age": [30, 40]}, [(0, 1), (1, 1)])
    assert hopvec.read_features(features).nodes == [(0, 1), (1, 1)]


def test_30000_columns_are_read(tmp_path):
    values = (np.random.default_rng(0).random((5, 30_000)) < 0.05).astype(int)
    pd.DataFrame(values, pd.Index([*"abcde"], name="node")).to_csv(tmp_path / "f.csv")
    assert np.array_equal(hopvec.read_features(tmp_path / "f.csv").to_scipy().toarray(), values)
