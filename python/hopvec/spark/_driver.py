"""The driver's side of a job. Each step is skipped if an earlier run has completed it.

The job directory contains:

- `lock`: held by the driver that runs the job.
- `edges/`: the edges with their node keys, until `report.txt` is written.
- `names/`: the name and the key of each node.
- `report.txt`: the graph's report, which also marks the preparation as complete.
- the files of `_core.PartedJob`, including one directory for each stage.
- `vectors/`: the result. Once it is complete, only it, `report.txt` and `lock` are kept.
"""

import json
import secrets
import shutil
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from .. import _core
from .._run import Run
from ._frames import compute_fingerprint
from ._scheduler import TaskScheduler, map_task_indices
from ._tasks import TrainingJob

_COMPLETION_MARKER = "_DONE"
_LOCK_FILE = "lock"


def run_job(job: TrainingJob, edges: DataFrame, nodes: DataFrame | None, run: Run) -> DataFrame:
    """Runs or resumes `job` in a subdirectory of `job.directory`, and returns its vectors."""
    directory = job.directory / _compute_directory_name(job, edges, nodes)
    directory, lock = _acquire_directory(directory, is_seeded=job.options["seed"] is not None)
    try:
        return _run_locked_job(replace(job, directory=directory), edges, nodes, run)
    finally:
        lock.release()


def _acquire_directory(directory: Path, is_seeded: bool) -> tuple[Path, _core.FileLock]:
    """Locks `directory` or, without a seed, its first numbered variant that has no result yet."""
    candidate, number = directory, 1
    while True:
        candidate.mkdir(parents=True, exist_ok=True)
        lock = _core.FileLock.try_acquire(candidate / _LOCK_FILE)
        if lock and (is_seeded or not _is_complete(candidate / "vectors")):
            return candidate, lock
        if is_seeded:
            raise RuntimeError(f"another driver is running this job in {directory}; wait for it")
        if lock:
            lock.release()
        number += 1
        candidate = directory.with_name(f"{directory.name}-{number}")


def _run_locked_job(
    job: TrainingJob, edges: DataFrame, nodes: DataFrame | None, run: Run
) -> DataFrame:
    spark = edges.sparkSession
    node_field = f"node {edges.schema['source'].dataType.simpleString()}"
    report_path = job.directory / "report.txt"
    result_directory = job.directory / "vectors"
    if not _is_complete(result_directory):
        try:
            if not report_path.exists():
                run.show_progress("reading", 0, None, "", "")
                _write_keyed_input(job, edges, nodes)
                _prepare_graph(job, spark, report_path)
            _run_stages(job, spark, run)
            run.show_progress("writing", 0, None, "", "")
            _write_parquet(_read_named_vectors(job, spark, node_field), result_directory)
        finally:
            run.clear_progress()
    _remove_intermediate_files(job.directory, keep={report_path, result_directory})
    run.show_report(report_path.read_text("utf-8"))
    return _read_parquet(spark, result_directory, f"{node_field}, vector array<float>")


def _compute_directory_name(job: TrainingJob, edges: DataFrame, nodes: DataFrame | None) -> str:
    """Returns the method's name with a hash of the version, the options and the input rows."""
    fingerprints = [compute_fingerprint(frame) for frame in (edges, nodes) if frame is not None]
    identity = [_core.VERSION, job.method, job.options, job.edge_options, job.parts, fingerprints]
    digest = sha256(json.dumps(identity, sort_keys=True, default=str).encode()).hexdigest()
    return f"{job.method}-{digest[:16]}"


def _write_keyed_input(job: TrainingJob, edges: DataFrame, nodes: DataFrame | None) -> None:
    """Empties the job directory, and writes the edges and the node names with their keys.

    A key is the 64-bit hash of a name. Tasks see only keys, and reject a hash collision.
    """

    def hash_column(column_name: str) -> Column:
        return F.xxhash64(F.lit(str(job.options["seed"])), column_name)

    _remove_intermediate_files(job.directory, keep=set())
    key_columns = {"source_key": hash_column("source"), "target_key": hash_column("target")}
    _write_parquet(edges.withColumns(key_columns), job.edges_directory)
    stored_edges = _read_parquet(edges.sparkSession, job.edges_directory, edges.schema)
    names = stored_edges.select(F.explode(F.array("source", "target")).alias("node"))
    if nodes is not None:
        names = names.union(nodes)
    _write_parquet(names.distinct().withColumn("key", hash_column("node")), job.names_directory)


def _prepare_graph(job: TrainingJob, spark: SparkSession, report_path: Path) -> None:
    """Builds the graph in one task, and then writes `report_path` atomically."""
    if job.options["seed"] is None:
        # Every attempt of the task must write the same files, so the driver picks the seed.
        job = replace(job, options={**job.options, "seed": secrets.randbits(63)})
    (report,) = TaskScheduler(spark).run_stages([[job.prepare_graph]])
    temporary_path = report_path.with_suffix(".draft")
    temporary_path.write_text(report, "utf-8")
    temporary_path.replace(report_path)
    shutil.rmtree(job.edges_directory)


def _run_stages(job: TrainingJob, spark: SparkSession, run: Run) -> None:
    """Runs the stages after the last complete one, and keeps only the latest stage's output."""
    stages = job.open_core_job().stages()
    directories = [directory for directory, _ in stages]
    stage_tasks = [
        [partial(job.run_task, stage, task) for task in tasks]
        for stage, (_, tasks) in enumerate(stages)
    ]
    scheduler = TaskScheduler(spark)
    completed = (stage for stage, directory in enumerate(directories) if _is_complete(directory))
    start = max(completed, default=-1) + 1
    while start < len(stages):
        run.show_progress("training", start, len(stages), "rounds", "")
        end = min(start + scheduler.choose_stage_count(), len(stages))
        for directory in directories[start:end]:
            # A crash may have left truncated files, and tasks never overwrite a file.
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
        scheduler.run_stages(stage_tasks[start:end])
        _mark_complete(directories[end - 1])
        for directory in directories[: end - 1]:
            shutil.rmtree(directory, ignore_errors=True)
        start = end


def _read_named_vectors(job: TrainingJob, spark: SparkSession, node_field: str) -> DataFrame:
    """Returns `node` and `vector`. `node_field` is the DDL definition of the `node` column."""
    schema = "key long, vector array<float>"
    vectors = map_task_indices(spark, job.parts // 2, job.read_vectors, schema)
    names = _read_parquet(spark, job.names_directory, f"{node_field}, key long")
    return vectors.join(names.hint("shuffle_hash"), "key").select("node", "vector")


def _remove_intermediate_files(directory: Path, keep: set[Path]) -> None:
    for path in set(directory.iterdir()) - keep - {directory / _LOCK_FILE}:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _is_complete(directory: Path) -> bool:
    return (directory / _COMPLETION_MARKER).exists()


def _mark_complete(directory: Path) -> None:
    (directory / _COMPLETION_MARKER).touch()


def _format_hadoop_path(path: Path) -> str:
    # Hadoop does not decode percent escapes, so `Path.as_uri` would name another file.
    return f"file:{path.as_posix()}"


def _write_parquet(frame: DataFrame, directory: Path) -> None:
    frame.write.mode("overwrite").parquet(_format_hadoop_path(directory))
    _mark_complete(directory)


def _read_parquet(spark: SparkSession, directory: Path, schema: StructType | str) -> DataFrame:
    # Schema inference would run an extra Spark job.
    return spark.read.schema(schema).parquet(_format_hadoop_path(directory))
