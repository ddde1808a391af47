"""The Python package: graph construction, training, and import time."""

from collections.abc import Iterator
from statistics import median

from harness import Dataset, Harness, Row, format_comparison


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    paths = {"edges": dataset.edges, "string_edges": dataset.write_string_edges()}
    for source, timings in harness.run_comparisons("python", "compare_inputs", **paths).items():
        yield format_comparison(f"Graph from {source}", *timings)
    yield compare_training(harness, dataset)
    seconds = harness.run_peer("python", "time_imports")
    job = "start Python and import"
    yield format_comparison(job, seconds["hopvec"], "NumPy alone", seconds["numpy"])


def compare_training(harness: Harness, dataset: Dataset) -> Row:
    output = harness.directory / "vectors.npz"
    command = ["embed", "deepwalk", dataset.edges, "--num-walks", harness.num_walks, "--seed", 1]
    options = {"edges": dataset.edges, "output": output, "num_walks": harness.num_walks}
    python_durations, command_durations = [], []
    for _ in range(3):
        python_durations.append(harness.run_peer("python", "train_deepwalk", **options)["seconds"])
        command_durations.append(harness.run_hopvec(*command, "-o", output)["wall"])
    return format_comparison(
        "DeepWalk, file to file", median(python_durations), "the command", median(command_durations)
    )
