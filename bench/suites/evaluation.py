"""Classification, link prediction and nearest-neighbor search, on DeepWalk's vectors."""

from collections.abc import Iterator

from harness import Dataset, Harness, Row, format_comparison


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    for name, function, options in [
        ("nodes", "compare_classification", {"labels": dataset.labels}),
        ("links", "compare_link_prediction", {}),
        ("similar", "compare_neighbor_search", {}),
    ]:
        if harness.job_filter not in name:
            continue
        results = harness.run_comparisons("evaluation", function, edges=dataset.edges, **options)
        for job, (*timings, quality) in results.items():
            yield {**format_comparison(job, *timings), "Result, ours / theirs": quality}
