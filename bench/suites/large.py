"""Wall time and peak memory of a typical workflow on a large graph. Run it at two sizes."""

from collections.abc import Iterator

from harness import Dataset, Harness, Row, measure_command


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    vectors = harness.directory / "vectors.npz"
    table = harness.directory / "table.tsv"
    commands: dict[str, list[object]] = {
        "info": [dataset.edges],
        "components": [dataset.edges, "-o", table],
        "rwr": [dataset.edges, "--from", 7, "--top", 10, "-o", table],
        "embed auto": [dataset.edges, "-o", vectors],
        "similar": [vectors, 7, "-o", table],
    }
    for command, arguments in commands.items():
        yield measure_command(harness, command, arguments)
