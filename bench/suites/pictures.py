"""The 2D layout of `auto`'s vectors, against scikit-learn's t-SNE."""

from collections.abc import Iterator

from harness import Dataset, Harness, Row, format_comparison, format_seconds


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    vectors = harness.directory / "vectors.npz"
    coordinates = harness.directory / "map.tsv"
    harness.run_hopvec("embed", "auto", dataset.edges, "--seed", 1, "-o", vectors)
    seeded_seconds = harness.run_hopvec("plot", vectors, "--seed", 1, "-o", coordinates)["wall"]
    seconds = harness.run_hopvec("plot", vectors, "-o", coordinates)["wall"]
    peer = harness.run_peer("layout", "run_tsne", vectors=vectors, coordinates=coordinates)
    yield {
        **format_comparison("t-SNE", seconds, "scikit-learn", peer["seconds"]),
        "Seeded": format_seconds(seeded_seconds),
        "Trustworthiness, ours / theirs": "{:.4f} / {:.4f}".format(*peer["trustworthiness"]),
    }
