"""Wall time and peak memory of the commands that no other suite compares. Run it at two sizes."""

from collections.abc import Iterator

from harness import Dataset, Harness, Row, measure_command


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    vectors = harness.directory / "vectors.npz"
    table = harness.directory / "table.tsv"
    commands: dict[str, list[object]] = {
        "embed deepwalk": [dataset.edges, "-o", vectors],
        "info": [dataset.edges],
        "convert": [dataset.edges, "-o", harness.directory / "graph.parquet"],
        "normalize": [dataset.edges, "-o", table],
        "pagerank": [dataset.edges, "-o", table],
        "split": [dataset.edges, "-o", harness.directory / "split"],
        "evaluate reconstruction": [vectors, dataset.edges],
        "links": [vectors, dataset.edges, "-o", table],
    }
    if dataset.labels.exists():
        train_labels = harness.directory / "known.tsv"
        train_labels.write_text("".join(dataset.labels.read_text().splitlines(keepends=True)[::2]))
        commands["classify"] = [vectors, "--labels", train_labels, "-o", table]
    for command, arguments in commands.items():
        yield measure_command(harness, command, arguments)
