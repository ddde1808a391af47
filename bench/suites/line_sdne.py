"""LINE and SDNE, configured to match a peer's accuracy or model size, and with their defaults."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median

from harness import Dataset, Harness, Row, format_comparison
from scoring import compute_f1


@dataclass
class Peer:
    name: str
    module: str
    function: str
    options: dict[str, int] = field(default_factory=dict)


# The arguments of `hopvec embed` and the peer, by job name.
JOBS: dict[str, tuple[list[object], Peer | None]] = {
    # These options reach GRAPE's accuracy on BlogCatalog.
    "LINE, quick": (
        ["line", "--samples", 9_000_000, "--learning-rate", 0.05, "--densify", 0],
        Peer("GRAPE", "grape", "train_line"),
    ),
    "LINE": (
        ["line"],
        Peer("PecanPy's DeepWalk", "skipgram", "train_pecanpy", {"bias": 1, "num_walks": 10}),
    ),
    "SDNE, 1000 hidden, exact": (
        ["sdne", "--hidden", 1000, "--epochs", 40, "--exact-up-to", 10**9],
        Peer("PyTorch", "torch", "train_sdne", {"hidden": 1000, "epochs": 40}),
    ),
    "SDNE": (["sdne"], None),
}


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    output = harness.directory / "vectors.npz"
    for name, (arguments, peer) in JOBS.items():
        if name not in harness.select_jobs(list(JOBS)):
            continue
        runs, scores = [], []
        for _ in range(harness.repeats):
            runs.append(harness.run_hopvec("embed", *arguments, dataset.edges, "-o", output))
            scores.append(compute_score(harness, dataset, output))
        peer_seconds, peer_score = 0.0, ""
        if peer:
            options = {"edges": dataset.edges, "output": output, **peer.options}
            peer_seconds = harness.run_peer(peer.module, peer.function, **options)["seconds"]
            peer_score = f"{compute_score(harness, dataset, output):.3f}"
        seconds = median(run["wall"] for run in runs)
        yield {
            **format_comparison(name, seconds, peer.name if peer else "", peer_seconds),
            "MiB": f"{runs[0]['mib']:.0f}",
            "Score": f"{mean(scores):.3f}",
            "Peer's": peer_score,
        }


def compute_score(harness: Harness, dataset: Dataset, vectors: Path) -> float:
    """Returns the Micro-F1 or, without labels, the mean average precision of reconstruction."""
    if dataset.labels.exists():
        return compute_f1(vectors, dataset.labels).micro
    return float(harness.run_hopvec("evaluate", "reconstruction", vectors, dataset.edges)["map"])
