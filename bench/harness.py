"""Prepares data sets, and runs hopvec and its peers in separate processes."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from shapes import SHAPES

BENCH_DIRECTORY = Path(__file__).resolve().parent
HOPVEC_BINARY = BENCH_DIRECTORY.parent / "target" / "release" / "hopvec"
RESULT_COMMANDS = [
    "classify",
    "components",
    "gcn",
    "item-graph",
    "links",
    "pagerank",
    "plot",
    "rwr",
    "similar",
    "walk",
]
THREAD_COUNT_VARIABLES = [
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
]
PEER_ENVIRONMENTS = {"fast": "fast", "recommend": "fast", "grape": "grape", "spark": "spark"}

# The JSON object that a process printed, with `wall` (seconds) and `mib` (peak memory) added.
Metrics = dict[str, Any]
# One row of the printed table, by column name.
Row = dict[str, str]


@dataclass
class Dataset:
    """Tab-separated files without a header, which every tool can read. Only `edges` must exist."""

    name: str
    edges: Path
    labels: Path
    shape: str = ""

    @property
    def features(self) -> Path:
        return self.edges.with_name("features.tsv")

    @property
    def node_split(self) -> Path:
        return self.edges.with_name("split.tsv")

    @property
    def test_edges(self) -> Path:
        return self.edges.with_name("test_edges.tsv")

    @property
    def feature_flags(self) -> list[object]:
        return ["--features", self.features] if self.features.exists() else []

    def ensure_node_split(self) -> Path:
        """Returns `node_split`; if missing, writes 20 training and 30 validation nodes a label."""
        if not self.node_split.exists():
            nodes = pd.read_csv(self.labels, sep="\t", header=None).sample(frac=1, random_state=0)
            indices = nodes.groupby(1).cumcount()
            nodes[1] = pd.cut(indices, [-1, 19, 49, len(nodes)], labels=["train", "val", "test"])
            nodes.to_csv(self.node_split, sep="\t", header=False, index=False)
        return self.node_split

    def write_string_edges(self) -> Path:
        """Writes a copy of `edges` with node names such as `protein_17_human`."""
        path = self.edges.with_name("words.tsv")
        path.write_bytes(re.sub(rb"(\d+)", rb"protein_\1_human", self.edges.read_bytes()))
        return path


@dataclass
class Harness:
    """The arguments of `bench/run`, and a temporary directory for one data set."""

    directory: Path
    workers: int
    num_walks: int
    repeats: int
    job_filter: str
    peer_filter: str

    def select_jobs(self, defaults: list[str]) -> list[str]:
        """Returns `job_filter` split at semicolons, or `defaults` if it is empty."""
        return self.job_filter.split(";") if self.job_filter else defaults

    def run_hopvec(self, *arguments: object, **environment: str) -> Metrics:
        workers = [] if "--workers" in arguments else ["--workers", self.workers]
        # Without an output file, `--json` would include the result.
        output = (
            ["-o", os.devnull] if arguments[0] in RESULT_COMMANDS and "-o" not in arguments else []
        )
        command = [HOPVEC_BINARY, *arguments, *output, *workers, "--json", "--quiet"]
        return self._measure_process(command, environment)

    def run_peer(self, module: str, function: str, **options: object) -> Metrics:
        """Calls `function` of `peers/{module}_jobs.py`, whose `seconds` exclude imports."""
        environment_name = PEER_ENVIRONMENTS.get(module, "peers")
        python = BENCH_DIRECTORY / ".work" / environment_name / "bin" / "python"
        script = BENCH_DIRECTORY / "peers" / "call.py"
        keywords = json.dumps({**options, "workers": self.workers}, default=str)
        return self._measure_process([python, script, f"{module}_jobs", function, keywords], {})

    def run_comparisons(self, module: str, function: str, **options: object) -> dict[str, Any]:
        """Calls a peer function that returns `[seconds, peer, peer_seconds, ...]` by job name."""
        metrics = self.run_peer(module, function, **options)
        return {name: value for name, value in metrics.items() if isinstance(value, list)}

    def _measure_process(self, command: list[object], environment: dict[str, str]) -> Metrics:
        thread_counts = dict.fromkeys(THREAD_COUNT_VARIABLES, str(self.workers))
        process = subprocess.run(
            [sys.executable, BENCH_DIRECTORY / "measure.py", *map(str, command)],
            env={**os.environ, **thread_counts, **environment},
            capture_output=True,
            text=True,
        )
        if process.returncode:
            sys.exit(process.stderr)
        metrics: Metrics = json.loads(process.stdout)
        return metrics

    def split_edges(self, dataset: Dataset, seed: int) -> Dataset:
        """Returns the training edges. The held-out 10% and 5% are in the same directory."""
        split_directory = self.directory / "held"
        self.run_hopvec("split", dataset.edges, "--seed", seed, "-o", split_directory)
        if dataset.features.exists():
            shutil.copy(dataset.features, split_directory)
        return Dataset(dataset.name, split_directory / "train.tsv", dataset.labels)

    def prepare_dataset(self, graph: str) -> Dataset:
        """Writes the files of `graph`, which is a directory or `[SHAPE:]NODES:EDGES`."""
        if Path(graph).is_dir():
            return self._decompress_dataset(Path(graph))
        *shape, node_count, edge_count = graph.split(":")
        return self._generate_dataset(int(node_count), int(edge_count), *shape)

    def _create_dataset(self, name: str, shape: str = "") -> Dataset:
        return Dataset(name, self.directory / "edges.tsv", self.directory / "labels.tsv", shape)

    def _decompress_dataset(self, source_directory: Path) -> Dataset:
        dataset = self._create_dataset(source_directory.name)
        paths = [dataset.edges, dataset.labels, dataset.features]
        for path in (*paths, dataset.node_split, dataset.test_edges):
            compressed_path = source_directory / f"{path.name}.gz"
            if compressed_path.exists():
                path.write_bytes(gzip.decompress(compressed_path.read_bytes()))
        return dataset

    def _generate_dataset(self, node_count: int, edge_count: int, shape: str = "") -> Dataset:
        name = f"{shape or 'generated'} {node_count:,} / {edge_count:,}"
        dataset = self._create_dataset(name, shape)
        size = ["--nodes", node_count, "--edges", edge_count]
        model = ["--communities", 40, "--mixing", 0.6, "--seed", 1]
        outputs = ["-o", dataset.edges, "--labels", dataset.labels, "--features", dataset.features]
        self.run_hopvec("generate", *size, *model, *outputs)
        for path in (dataset.edges, dataset.labels, dataset.features):
            _header, rows = path.read_bytes().split(b"\n", 1)
            path.write_bytes(rows)
        if shape:
            edges = pd.read_csv(dataset.edges, sep="\t", header=None)
            edges = SHAPES[shape](edges, node_count, np.random.default_rng(1))
            edges.to_csv(dataset.edges, sep="\t", header=False, index=False)
            dataset.labels.unlink()
            dataset.features.unlink()
        return dataset


def format_seconds(seconds: float) -> str:
    return f"{seconds:.3g} s"


def format_speedup(peer_seconds: float, seconds: float) -> str:
    return f"{peer_seconds / seconds:.1f}"


def format_comparison(job: str, seconds: float, peer: str, peer_seconds: float) -> Row:
    """Returns the common columns of a table. If `peer` is empty, so are its cells."""
    return {
        "Job": job,
        "hopvec": format_seconds(seconds),
        "Peer": f"{peer} {format_seconds(peer_seconds)}" if peer else "",
        "Times as fast": format_speedup(peer_seconds, seconds) if peer else "",
    }


def measure_command(harness: Harness, command: str, arguments: list[object]) -> Row:
    """Returns a row with the wall time and the peak memory of one hopvec process."""
    metrics = harness.run_hopvec(*command.split(), *arguments)
    return {
        "Command": command,
        "Time": format_seconds(metrics["wall"]),
        "MiB": f"{metrics['mib']:.0f}",
    }
