"""`auto` against pycleora on labels and VGNAE on links, and `propagate` against FastRP."""

from collections.abc import Iterator
from statistics import median

import numpy as np
from harness import Dataset, Harness, Row, format_comparison
from scoring import compute_f1, compute_link_auc


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    if dataset.labels.exists() and harness.job_filter in "labels":
        yield compare_classification(harness, dataset)
    if dataset.labels.exists() and harness.job_filter in "equal time":
        yield compare_at_equal_time(harness, dataset)
    if dataset.features.exists() and harness.job_filter in "links":
        yield compare_link_prediction(harness, dataset)


def measure_method(harness: Harness, dataset: Dataset, *method: object) -> tuple[float, float]:
    """Returns the median time of computing, and the mean Micro-F1, over `harness.repeats` seeds."""
    output = harness.directory / "vectors.npz"
    durations, scores = [], []
    for seed in range(harness.repeats):
        run = harness.run_hopvec("embed", *method, dataset.edges, "--seed", seed, "-o", output)
        durations.append(run["seconds"]["compute"])
        scores.append(compute_f1(output, dataset.labels).micro)
    return median(durations), float(np.mean(scores))


def measure_peer(harness: Harness, dataset: Dataset, function: str) -> tuple[float, float]:
    output = harness.directory / "vectors.npz"
    run = harness.run_peer("fast", function, edges=dataset.edges, output=output)
    return run["seconds"], compute_f1(output, dataset.labels).micro


def compare_classification(harness: Harness, dataset: Dataset) -> Row:
    seconds, score = measure_method(harness, dataset, "auto")
    peer_seconds, peer_score = measure_peer(harness, dataset, "train_pycleora")
    row = format_comparison("labels", seconds, "pycleora", peer_seconds)
    return {**row, "Score": f"{score:.3f}", "Peer's": f"{peer_score:.3f}"}


def compare_at_equal_time(harness: Harness, dataset: Dataset) -> Row:
    """Runs `propagate` with the most iterations that take no longer than FastRP, or else with 1."""
    peer_seconds, peer_score = measure_peer(harness, dataset, "train_fastrp")

    def measure_time(iterations: int) -> float:
        command = ["embed", "propagate", dataset.edges, "--iterations", iterations]
        runs = [
            harness.run_hopvec(*command, "-o", harness.directory / "vectors.npz") for _ in range(3)
        ]
        return float(median(run["seconds"]["compute"] for run in runs))

    iterations = 1
    # Two tries keep one slow measurement from ending the search.
    while min(measure_time(iterations + 1), measure_time(iterations + 1)) <= peer_seconds:
        iterations += 1
    seconds, score = measure_method(harness, dataset, "propagate", "--iterations", iterations)
    row = format_comparison(
        f"equal time, `--iterations {iterations}`", seconds, "FastRP", peer_seconds
    )
    return {**row, "Score": f"{score:.3f}", "Peer's": f"{peer_score:.3f}"}


def compare_link_prediction(harness: Harness, dataset: Dataset) -> Row:
    """Runs hopvec on every split, and the peer on the last split only."""
    output = harness.directory / "vectors.npz"
    durations, aucs = [], []
    for seed in range(harness.repeats):
        train = harness.split_edges(dataset, seed)
        run = harness.run_hopvec("embed", "auto", train.edges, *train.feature_flags, "-o", output)
        durations.append(run["seconds"]["compute"])
        aucs.append(compute_link_auc(output, train.edges.parent))
    paths = {"edges": train.edges, "features": train.features, "output": output}
    peer = harness.run_peer("torch", "train_autoencoder", method="vgnae", seed=0, **paths)
    return {
        **format_comparison("links", median(durations), "VGNAE", peer["seconds"]),
        "Score": f"{np.mean(aucs):.3f} (last {aucs[-1]:.3f})",
        "Peer's": f"{compute_link_auc(output, train.edges.parent):.3f}",
    }
