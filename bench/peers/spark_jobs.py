"""hopvec on Spark in local mode, and MLlib's Word2Vec."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from hopvec import spark as hopvec_spark
from hopvec.spark import _estimators, _tasks
from pyspark import cloudpickle
from pyspark.ml.feature import Word2Vec
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # type: ignore[no-untyped-call]


def create_session(workers: int) -> SparkSession:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    builder = SparkSession.builder.master(f"local[{workers}]").config("spark.driver.memory", "4g")
    return builder.config("spark.sql.shuffle.partitions", 2 * workers).getOrCreate()


def read_status_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


@dataclass(frozen=True)
class MemoryProfiledJob(_tasks.TrainingJob):
    """Appends each training task's peak increase in resident memory to `work_dir/peaks`."""

    def run_task(self, stage: int, task: int) -> None:
        # Resets VmHWM, the peak resident set size.
        Path("/proc/self/clear_refs").write_text("5")
        initial_mib = read_status_mib("VmRSS")
        _tasks.TrainingJob.run_task(self, stage, task)
        if task < self.parts // 2:
            with (self.directory.parent / "peaks").open("a") as peaks:
                print(read_status_mib("VmHWM") - initial_mib, file=peaks)


def train_hopvec(
    method: str, edges: str, parts: int, work_dir: str, output: str, workers: int, **options: Any
) -> dict[str, float]:
    """Times reading `edges`, training and storing the vectors, but not Spark's startup."""
    spark = create_session(workers)
    _estimators.TrainingJob = MemoryProfiledJob  # type: ignore[attr-defined]
    start = perf_counter()
    frame = spark.read.csv(edges, "source long, target long", sep="\t")
    model = getattr(hopvec_spark, method)(parts=parts, work_dir=work_dir, **options)
    vectors = model.fit_transform(frame)
    seconds = perf_counter() - start
    table = vectors.toArrow()
    rows = table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    np.savez(output, nodes=table["node"].to_numpy().astype(str), vectors=rows)
    return {"seconds": seconds, "task_mib": np.loadtxt(Path(work_dir, "peaks")).max()}


def train_mllib(walks: str, output: str, workers: int) -> dict[str, float]:
    spark = create_session(workers)
    start = perf_counter()
    frame = spark.read.text(walks).select(F.split("value", " ").alias("walk"))
    trainer = Word2Vec(vectorSize=128, windowSize=10, minCount=0, numPartitions=workers)
    model = trainer.setInputCol("walk").fit(frame)
    seconds = perf_counter() - start
    nodes, rows = zip(*model.getVectors().collect(), strict=True)
    np.savez(output, nodes=nodes, vectors=np.array([row.toArray() for row in rows], np.float32))
    return {"seconds": seconds}
