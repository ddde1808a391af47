"""Spark in local mode, on two cores."""

import os
import shutil
import sys
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import hopvec
import numpy as np
import pandas as pd
import pytest
from hopvec.spark import _estimators
from hopvec.spark._scheduler import TaskScheduler
from hopvec.spark._tasks import TrainingJob
from pyspark import TaskContext, cloudpickle
from pyspark.sql import SparkSession

EXAMPLES = Path(__file__).parents[2] / "examples"
FAST_OPTIONS = {"parts": 2, "dimensions": 8, "num_walks": 2, "seed": 1}
# Executors cannot import this module.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module")
def spark(skip_or_fail):
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        skip_or_fail("Spark's tests need Java 17 or later")
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.adaptive.enabled": "false",
    }
    session = SparkSession.builder.master("local[2,2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def edges(spark):
    return spark.createDataFrame(pd.read_csv(EXAMPLES / "edges.tsv", sep="\t"))


def collect_embedding(frame):
    table = frame.toPandas().sort_values("node")
    return hopvec.Embedding(table["node"].tolist(), np.stack(table["vector"]))


@pytest.mark.parametrize(
    ("method", "options"),
    [("Node2Vec", {"parts": 4, "q": 0.5}), ("LINE", {"parts": 2, "samples": 1_000_000})],
)
def test_communities_are_recovered(edges, tmp_path, method, options):
    model = getattr(hopvec.spark, method)(work_dir=tmp_path / "a b%20", dimensions=20, **options)
    embedding = collect_embedding(model.fit_transform(edges))
    assert embedding.nodes == list(range(300))
    assert embedding.vectors.shape == (300, 20)
    assert hopvec.evaluate_nodes(embedding, EXAMPLES / "labels.tsv")["micro_f1"] > 0.95
    assert "300 nodes, 1,500 edges" in model.report_


def test_retried_duplicated_and_resumed_tasks_give_the_same_vectors(edges, tmp_path, monkeypatch):
    task_log = tmp_path / "task_log"
    outage_flag = tmp_path / "outage_flag"

    @dataclass(frozen=True)
    class FaultInjectingJob(TrainingJob):
        """Stage 2 fails once, stage 3 runs twice, and stage 4 fails while `outage_flag` exists."""

        def run_task(self, stage, task):
            if stage == 4 and outage_flag.exists():
                raise OSError("injected outage")
            TrainingJob.run_task(self, stage, task)
            with task_log.open("a") as file:
                print(stage, task, file=file)
            if stage == 2 and TaskContext.get().attemptNumber() == 0:
                raise OSError("injected transient failure")
            if stage == 3:
                TrainingJob.run_task(self, stage, task)

    def fit_vectors(directory_name):
        model = hopvec.spark.DeepWalk(work_dir=tmp_path / directory_name, **FAST_OPTIONS)
        return collect_embedding(model.fit_transform(edges)).vectors

    def fit_until_outage(directory_name):
        outage_flag.touch()
        with pytest.raises(Exception, match="injected outage"):
            fit_vectors(directory_name)
        outage_flag.unlink()

    expected = fit_vectors("reference")
    monkeypatch.setattr(_estimators, "TrainingJob", FaultInjectingJob)
    fit_until_outage("batched")
    assert np.array_equal(fit_vectors("batched"), expected)
    task_log.unlink()

    monkeypatch.setattr(TaskScheduler, "_MAX_STAGES_PER_TASK", 1)
    fit_until_outage("unbatched")
    (next(tmp_path.glob("unbatched/*/stage-4")) / "rows-0-0").write_text("truncated by a crash")
    assert np.array_equal(fit_vectors("unbatched"), expected)
    logged_tasks = task_log.read_text().splitlines()
    assert [logged_tasks.count(f"{stage} 0") for stage in (1, 2, 4)] == [1, 2, 1]

    # A completed job runs no task, and has no intermediate files.
    assert np.array_equal(fit_vectors("unbatched"), expected)
    assert task_log.read_text().splitlines() == logged_tasks
    assert {path.name for path in tmp_path.glob("unbatched/*/*")} == {
        "lock",
        "report.txt",
        "vectors",
    }

    lock = hopvec._core.FileLock.try_acquire(next(tmp_path.glob("unbatched/*/lock")))
    with pytest.raises(RuntimeError, match="another driver"):
        fit_vectors("unbatched")
    lock.release()


def test_an_unseeded_call_trains_again_and_keeps_the_earlier_result(spark, tmp_path):
    edges = spark.createDataFrame([(1, 2), (2, 3), (4, 4)], "source long, target long")
    model = hopvec.spark.DeepWalk(work_dir=tmp_path, **{**FAST_OPTIONS, "seed": None, "parts": 2})
    first, second = map(collect_embedding, [model.fit_transform(edges) for _ in range(2)])
    assert not np.array_equal(first[1], second[1])
    assert not first[4].any()


def test_different_edges_start_a_new_job_and_node_names_are_preserved(spark, tmp_path):
    names = ["007", "7", " a", "图", "NULL"]
    rows = [(source, target, 2.0) for source, target in pairwise(names)]
    columns = ["From", "To", "Weight"]
    model = hopvec.spark.DeepWalk(work_dir=tmp_path, **FAST_OPTIONS)
    first = model.fit_transform(spark.createDataFrame(rows[:2], columns))
    extra_nodes = spark.createDataFrame([("isolated",), ("7",)], ["my.node"])
    second = model.fit_transform(spark.createDataFrame(rows, columns), nodes=extra_nodes)
    assert "6 nodes, 4 edges, undirected, weighted" in model.report_
    assert collect_embedding(second).nodes == sorted([*names, "isolated"])
    assert collect_embedding(first).nodes == sorted(names[:3])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no edges"),
        ([(1, 2, 1.0), (2, None, 1.0)], "the target is missing in 1 of 2 rows"),
        ([(1, 2, 1.0), (2, 3, -1.0)], "the weight -1 is negative"),
    ],
)
def test_invalid_edges_are_rejected(spark, tmp_path, rows, message):
    frame = spark.createDataFrame(rows, "source int, target long, weight double")
    with pytest.raises(ValueError, match=message):
        hopvec.spark.DeepWalk(work_dir=tmp_path, **FAST_OPTIONS).fit_transform(frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parts": 3}, "even"),
        ({"parts": -2}, "^parts must not be negative"),
        ({"smooth": True}, "whole model"),
        ({"work_dir": "s3://bucket/work"}, "plain path"),
    ],
)
def test_invalid_options_are_rejected(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        hopvec.spark.LINE(**{"work_dir": tmp_path, **options})


@pytest.mark.parametrize(
    ("time_format", "options"),
    [
        ("text", {}),
        ("timestamp", {"gap": "2h", "both_directions": True, "min_count": 2}),
        ("milliseconds", {"gap": "none", "user_cap": 1}),
        ("ties", {"time": "none"}),
        ("day first", {"gap": "2d"}),
    ],
)
def test_item_graph_matches_the_single_process_result(spark, collect_edges, time_format, options):
    log = pd.read_csv(EXAMPLES / "events.csv")
    if time_format in ("timestamp", "milliseconds"):
        log["time"] = pd.to_datetime(log["time"], utc=True)
    if time_format == "milliseconds":
        log["time"] = log["time"].dt.as_unit("ms").astype("int64")
    if time_format == "day first":
        log["time"] = [f"{1 + row // 30:02}/02/2024 {row % 24}:00" for row in range(len(log))]
    expected = hopvec.item_graph(log, **options)
    # A binary column and duplicate column names must be ignored.
    events = spark.createDataFrame(log).selectExpr("*", "unhex('ff00') x", "1 id", "2 id")
    actual = hopvec.spark.item_graph(events, **options)
    graph = hopvec.Graph.from_frame(actual.toPandas(), directed=expected.directed)
    assert actual.count() == expected.edge_count > 10
    assert collect_edges(graph) == collect_edges(expected)


def test_documented_example_runs(spark, tmp_path, monkeypatch):
    page = (EXAMPLES.parent / "docs" / "spark.md").read_text("utf-8")
    code = page.split("```py\n")[1].split("```")[0].replace("examples/", f"{EXAMPLES}/")
    monkeypatch.chdir(tmp_path)
    # The JVM keeps its initial working directory, so the output path must be absolute.
    exec(code.replace('"vectors"', repr(str(tmp_path / "vectors"))), {})
    assert list(pd.read_parquet(tmp_path / "vectors")) == ["node", "vector"]


def test_item_graph_stays_directed_after_a_cast(spark, tmp_path):
    items = hopvec.spark.item_graph(spark.createDataFrame(pd.read_csv(EXAMPLES / "events.csv")))
    model = hopvec.spark.DeepWalk(work_dir=tmp_path, **FAST_OPTIONS)
    vectors = model.fit_transform(items.withColumn("source", items.source.cast("string")))
    assert vectors.count() > 10
    assert " directed" in model.report_
