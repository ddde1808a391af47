"""Components, diameter and random walk with restart. `--only directed` reads a directed graph."""

from collections.abc import Iterator

from harness import Dataset, Harness, Row, format_comparison


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    function = "compare_directed" if harness.job_filter == "directed" else "compare_undirected"
    for job, timings in harness.run_comparisons("structure", function, edges=dataset.edges).items():
        yield format_comparison(job, *timings)
