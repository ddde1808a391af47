"""The code that runs on the executors."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
from pyspark import TaskContext

from .. import _core
from .._run import Run

_FLOATS_PER_BATCH = 1 << 20

RecordBatches = Iterator[pa.RecordBatch]


def create_task_run() -> Run:
    """Returns a quiet `Run` with `spark.task.cpus` workers, or with one outside a task."""
    context = TaskContext.get()
    return Run({"workers": max(int(context.cpus()), 1) if context else 1, "quiet": True})


@dataclass(frozen=True)
class TrainingJob:
    """The parameters of a partitioned training job, which are pickled into each task."""

    directory: Path
    method: str
    options: dict[str, Any]
    edge_options: dict[str, Any]
    parts: int

    @property
    def edges_directory(self) -> Path:
        return self.directory / "edges"

    @property
    def names_directory(self) -> Path:
        return self.directory / "names"

    def open_core_job(self) -> _core.PartedJob:
        if not self.directory.is_dir():
            raise OSError(
                f"the job directory {self.directory} does not exist on an executor; "
                "mount work_dir at the same path on every executor"
            )
        return _core.PartedJob(self.directory, self.method, self.options, self.parts)

    def prepare_graph(self) -> str:
        """Builds the graph from the stored keys and edges, and returns its report."""
        core_job = self.open_core_job()
        keys = ds.dataset(self.names_directory).to_table(["key"])["key"].to_numpy()
        return core_job.prepare(keys, self._read_edges(), self.edge_options, create_task_run())

    def _read_edges(self) -> Iterator[tuple[Any, Any, Any]]:
        """Yields batches of source keys, target keys and weights (None if unweighted)."""
        edges = ds.dataset(self.edges_directory)
        is_weighted = "weight" in edges.schema.names
        column_names = ["source_key", "target_key", *(["weight"] if is_weighted else [])]
        for batch in edges.to_batches(column_names, use_threads=False):
            weights = batch["weight"].to_numpy() if is_weighted else None
            yield batch["source_key"].to_numpy(), batch["target_key"].to_numpy(), weights

    def run_task(self, stage: int, task: int) -> None:
        self.open_core_job().run_task(stage, task, create_task_run())

    def read_vectors(self, block: int) -> RecordBatches:
        """Yields `key` and `vector` for the nodes of `block`."""
        keys, values = self.open_core_job().vectors(block, create_task_run())
        dimensions = len(values) // len(keys)
        rows_per_batch = max(_FLOATS_PER_BATCH // dimensions, 1)
        for start in range(0, len(keys), rows_per_batch):
            end = start + rows_per_batch
            batch_values = values[start * dimensions : end * dimensions]
            offsets = np.arange(0, len(batch_values) + 1, dimensions, dtype=np.int32)
            vectors = pa.ListArray.from_arrays(offsets, batch_values)
            yield pa.record_batch({"key": keys[start:end], "vector": vectors})
