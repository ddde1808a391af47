"""Reading an edge list against GRAPE's loader, and writing word2vec text against gensim's."""

from collections.abc import Iterator

import numpy as np
from harness import Dataset, Harness, Row, format_comparison

MAX_VECTORS = 100_000


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    for job, edges in [
        ("read, numbers as names", dataset.edges),
        ("read, words as names", dataset.write_string_edges()),
    ]:
        runs = [harness.run_hopvec("info", edges) for _ in range(3)]
        peer_runs = [harness.run_peer("grape", "read_graph", edges=edges) for _ in range(2)]
        seconds = min(run["seconds"]["read"] for run in runs)
        yield format_comparison(job, seconds, "GRAPE", min(run["seconds"] for run in peer_runs))
    yield compare_writing(harness, min(runs[0]["nodes"], MAX_VECTORS))


def compare_writing(harness: Harness, vector_count: int) -> Row:
    vectors = harness.directory / "vectors.npz"
    output = harness.directory / "vectors.emb"
    values = np.random.default_rng(0).normal(0, 0.3, (vector_count, 128)).astype(np.float32)
    np.savez(vectors, nodes=np.arange(vector_count).astype(str), vectors=values)
    runs = [harness.run_hopvec("convert", vectors, "-o", output) for _ in range(3)]
    seconds = min(run["seconds"]["write"] for run in runs)
    peer = harness.run_peer("skipgram", "write_word2vec_text", vectors=vectors, output=output)
    job = f"write {vector_count:,} vectors as text"
    return format_comparison(job, seconds, "gensim", peer["seconds"])
