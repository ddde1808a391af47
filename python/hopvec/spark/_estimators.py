"""One estimator for each method that supports partitioned training."""

from __future__ import annotations

import operator
import os
from pathlib import Path
from typing import Any, ClassVar

from pyspark.sql import DataFrame

from .. import _core, _options, _schema
from .._run import Run
from ._driver import run_job
from ._frames import select_edges, select_nodes
from ._log import DIRECTED_METADATA_KEY
from ._tasks import TrainingJob

_HADOOP_GLOB_CHARACTERS = frozenset("*?[]{}\\")


class _PartitionedEstimator:
    _method: ClassVar[str]
    report_: str

    def __init__(self, *, work_dir: _options.Path, parts: int = 8, **options: Any) -> None:
        self.work_dir = _resolve_work_dir(work_dir)
        if "workers" in options:
            raise TypeError("there is no option 'workers'; set spark.task.cpus instead")
        self.parts = operator.index(parts)
        if self.parts < 0:
            raise ValueError(f"parts must not be negative, but is {self.parts}")
        self.options = options
        defaults = {name: default for name, default, _ in _schema.list_options(self._method)}
        self._resolved_options = Run({**defaults, **options}).options
        # Validates the options before any Spark job starts.
        _core.PartedJob(self.work_dir, self._method, self._resolved_options, self.parts)

    def fit_transform(
        self,
        frame: DataFrame,
        source: str | None = None,
        target: str | None = None,
        weight: str | None = None,
        *,
        nodes: DataFrame | None = None,
        bipartite: bool = False,
        **edge_options: Any,
    ) -> DataFrame:
        """Trains on the edges in `frame`, and returns `node` and `vector`, stored in `work_dir`.

        A `source`, `target` or `weight` of None is detected by the rules for files.
        `edge_options` are those of `Graph.from_frame`. `nodes` has one column of additional
        nodes, which may be isolated. Repeating a call resumes its job if that was interrupted,
        and otherwise, given a seed, returns the stored result.
        """
        _check_edge_options(edge_options)
        if bipartite and nodes is not None:
            raise ValueError("nodes cannot be combined with bipartite=True: it has no node types")
        training_run = Run(self.options)
        reading_run = Run(edge_options)
        column_options = {"source": source, "target": target, "weight": weight}
        edges = select_edges(frame, column_options, bipartite, reading_run)
        if nodes is not None:
            nodes = select_nodes(nodes, edges)
        if _is_marked_directed(frame) and not edge_options.get("undirected"):
            reading_run.options.setdefault("directed", True)
        job = TrainingJob(
            self.work_dir, self._method, self._resolved_options, reading_run.options, self.parts
        )
        vectors = run_job(job, edges, nodes, training_run)
        self.report_ = training_run.last_report
        return vectors


def _resolve_work_dir(work_dir: _options.Path) -> Path:
    directory = Path(work_dir).expanduser().resolve()
    # The first two characters may be a Windows drive, as in `C:/work`.
    has_uri_scheme = ":/" in os.fspath(work_dir)[2:]
    if has_uri_scheme or _HADOOP_GLOB_CHARACTERS & set(directory.as_posix()):
        raise ValueError(
            f"work_dir is {work_dir if has_uri_scheme else directory}, but must be a plain path, "
            "without a URI scheme or * ? [ ] { } \\, that the driver and all executors have mounted"
        )
    return directory


def _check_edge_options(edge_options: dict[str, Any]) -> None:
    valid_names = sorted(_options.ReadEdgesOptions.__annotations__.keys() - {"workers", "quiet"})
    for name in edge_options:
        if name not in valid_names:
            raise TypeError(f"there is no option {name!r}; valid options: {', '.join(valid_names)}")


def _is_marked_directed(frame: DataFrame) -> bool:
    return any((field.metadata or {}).get(DIRECTED_METADATA_KEY) for field in frame.schema)


class DeepWalk(_PartitionedEstimator):
    """Takes the options of `hopvec.DeepWalk`, and stores `parts` partitions in `work_dir`."""

    _method = "deepwalk"


class Node2Vec(_PartitionedEstimator):
    """Takes the options of `hopvec.Node2Vec`, and stores `parts` partitions in `work_dir`."""

    _method = "node2vec"


class LINE(_PartitionedEstimator):
    """Takes the options of `hopvec.LINE`, and stores `parts` partitions in `work_dir`."""

    _method = "line"
