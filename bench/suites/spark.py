"""Spark in local mode, against a single process and MLlib's Word2Vec."""

from collections.abc import Iterator
from tempfile import mkdtemp

from harness import Dataset, Harness, Row, format_seconds


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    vectors = harness.directory / "vectors.npz"

    def evaluate_vectors(job: str, seconds: float, mib: float | None) -> Row:
        flags = ["--labels", dataset.labels, "--repeats", harness.repeats, "--seed", 1]
        score = harness.run_hopvec("evaluate", "nodes", vectors, *flags)["micro_f1"]
        return {
            "Job": job,
            "Time": format_seconds(seconds),
            "MiB": "" if mib is None else f"{mib:.0f}",
            "Micro-F1": f"{score:.3f}",
        }

    for method in ["DeepWalk", "LINE"]:
        jobs = {f"{method}, {parts} parts": parts for parts in [4, 8]}
        jobs = {job: parts for job, parts in jobs.items() if harness.job_filter in job}
        if jobs:
            run = harness.run_hopvec("embed", method.lower(), dataset.edges, "-o", vectors)
            yield evaluate_vectors(f"{method}, one process", run["wall"], run["mib"])
        for job, parts in jobs.items():
            work_dir = mkdtemp(dir=harness.directory)
            paths = {"edges": dataset.edges, "work_dir": work_dir, "output": vectors}
            run = harness.run_peer("spark", "train_hopvec", method=method, parts=parts, **paths)
            yield evaluate_vectors(job, run["seconds"], run["task_mib"])
    if harness.job_filter in "MLlib's Word2Vec":
        walks = harness.directory / "walks.txt"
        harness.run_hopvec("walk", dataset.edges, "-o", walks)
        run = harness.run_peer("spark", "train_mllib", walks=walks, output=vectors)
        yield evaluate_vectors("MLlib's Word2Vec", run["seconds"], None)
