"""Runs Python callables as Spark tasks."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from ._tasks import RecordBatches

Task = Callable[[], str | None]


def map_task_indices(
    spark: SparkSession, task_count: int, function: Callable[[int], RecordBatches], schema: str
) -> DataFrame:
    """Returns the rows of `function(index)`, with one Spark task for each index."""

    def map_partition(batches: Any) -> RecordBatches:
        for batch in batches:
            for index in batch["id"].to_pylist():
                yield from function(index)

    return spark.range(task_count, numPartitions=task_count).mapInArrow(map_partition, schema)


class TaskScheduler:
    """Runs stages in sequence. A stage is a list of tasks that can run in parallel.

    Starting a Spark task takes about 50 ms, and a Spark job several times that. If the previous
    tasks or stages took less than `_MIN_SPARK_TASK_SECONDS`, several share one Spark task.
    """

    _MIN_SPARK_TASK_SECONDS = 0.25
    _MAX_STAGES_PER_TASK = 8

    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark
        self._seconds_per_task = math.inf
        self._seconds_per_stage = math.inf
        self._completed_stage_count = 0

    def choose_stage_count(self) -> int:
        """Returns the number of stages to pass to the next call of `run_stages`.

        Later stages take longer, so the result never exceeds the number already measured.
        """
        if self._seconds_per_stage >= self._MIN_SPARK_TASK_SECONDS:
            return 1
        return min(self._completed_stage_count, self._MAX_STAGES_PER_TASK)

    def run_stages(self, stages: Sequence[Sequence[Task]]) -> list[str]:
        """Returns the tasks' results, with "" for None.

        A task's `ValueError` means invalid input, so it is raised on the driver without a retry.
        """
        tasks = [task for stage in stages for task in stage]
        if not tasks:
            return []
        # A stage reads the previous stage's output, so several must run in one Spark task.
        spark_task_count = 1 if len(stages) > 1 else self._choose_spark_task_count(len(tasks))

        def run_spark_task(index: int) -> RecordBatches:
            return _run_until_error(tasks[index::spark_task_count])

        schema = "failed boolean, text string, seconds double"
        rows = map_task_indices(self._spark, spark_task_count, run_spark_task, schema).collect()
        for row in rows:
            if row.failed:
                raise ValueError(row.text)
        total_seconds = sum(row.seconds for row in rows)
        self._seconds_per_task = total_seconds / len(rows)
        self._seconds_per_stage = total_seconds / len(stages)
        self._completed_stage_count += len(stages)
        return [row.text for row in rows]

    def _choose_spark_task_count(self, task_count: int) -> int:
        fraction = min(self._seconds_per_task / self._MIN_SPARK_TASK_SECONDS, 1)
        return min(max(math.ceil(task_count * fraction), 2), task_count)


def _run_until_error(tasks: Sequence[Task]) -> RecordBatches:
    """Yields `failed`, `text` and `seconds` for each task, up to the first `ValueError`."""
    for task in tasks:
        start = time.perf_counter()
        try:
            failed, text = False, task() or ""
        except ValueError as error:
            failed, text = True, str(error)
        seconds = time.perf_counter() - start
        yield pa.record_batch({"failed": [failed], "text": [text], "seconds": [seconds]})
        if failed:
            return
