"""The description of one survey job, and the timers that measure it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from timeit import timeit
from typing import Any

import hopvec
from harness import Dataset, Harness

MAX_REPEATS = 5
TIME_BUDGET_SECONDS = 1

# Runs a workload, and returns its duration in seconds.
Timer = Callable[[], float]


@dataclass
class SurveyJob:
    """One feature as a command, as a Python call, and in each peer."""

    name: str
    command: list[object]
    python_call: Callable[[], object]
    peers: dict[str, Timer]
    # Runs once, before anything is timed.
    setup: Callable[[], object] = lambda: None


def measure_minimum(timer: Timer) -> float:
    """Returns the minimum of `MAX_REPEATS` runs, or of those that start within the time budget."""
    start = perf_counter()
    durations = [timer()]
    while len(durations) < MAX_REPEATS and perf_counter() - start < TIME_BUDGET_SECONDS:
        durations.append(timer())
    return min(durations)


def create_timer(function: Callable[..., object], *arguments: object) -> Timer:
    return lambda: measure_minimum(lambda: timeit(lambda: function(*arguments), number=1))


@dataclass
class SurveyContext:
    harness: Harness
    dataset: Dataset

    @property
    def is_directed(self) -> bool:
        return self.dataset.shape == "directed"

    @property
    def graph_arguments(self) -> list[object]:
        return [self.dataset.edges, *["--directed"] * self.is_directed]

    def read_graph(self) -> Any:
        return hopvec.Graph.read(self.dataset.edges, directed=self.is_directed)

    def read_first_node(self) -> str:
        return self.dataset.edges.read_text()[:1000].split("\t")[0]

    def get_path(self, name: str) -> Path:
        return self.harness.directory / name

    def create_peer_timer(self, module: str, function: str, **options: object) -> Timer:
        """Returns a timer for a peer that runs in a separate process."""

        def run_once() -> float:
            return float(self.harness.run_peer(module, function, **options)["seconds"])

        return lambda: measure_minimum(run_once)
