"""DeepWalk and node2vec: the wall time of hopvec's process against the faster of two peers."""

from collections.abc import Iterator
from statistics import mean, median

from harness import Dataset, Harness, Row, format_seconds, format_speedup
from scoring import compute_f1

PEER_FUNCTIONS = {"PecanPy": "train_pecanpy", "fastnode2vec": "train_fastnode2vec"}


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    for name, bias in [("DeepWalk", 1), ("node2vec", 0.25)]:
        if harness.job_filter in name:
            yield {"Method": name, **compare_method(harness, dataset, bias)}


def compare_method(harness: Harness, dataset: Dataset, bias: float) -> Row:
    """Runs node2vec with `bias` as both p and q."""
    output = harness.directory / "vectors.npz"
    command = ["embed", "node2vec", dataset.edges, "--p", bias, "--q", bias, "-o", output]
    command += ["--num-walks", harness.num_walks]
    options = {"edges": dataset.edges, "bias": bias, "num_walks": harness.num_walks}
    runs, seeded_durations, scores = [], [], []
    peer_runs, peer_scores = {}, {}
    # hopvec runs before, between and after the peers, because the machine's speed drifts.
    for seed, peer in enumerate([*PEER_FUNCTIONS, None], start=1):
        runs.append(harness.run_hopvec(*command))
        seeded_durations.append(harness.run_hopvec(*command, "--seed", seed)["wall"])
        scores.append(compute_f1(output, dataset.labels).micro)
        if peer:
            function = PEER_FUNCTIONS[peer]
            peer_runs[peer] = harness.run_peer("skipgram", function, output=output, **options)
            peer_scores[peer] = compute_f1(output, dataset.labels).micro
    seconds = median(run["wall"] for run in runs)
    fastest_peer = min(peer_runs.values(), key=lambda run: run["seconds"])
    return {
        "hopvec": format_seconds(seconds),
        "Seeded": format_seconds(median(seeded_durations)),
        **{peer: format_seconds(run["seconds"]) for peer, run in peer_runs.items()},
        "Times as fast": format_speedup(fastest_peer["seconds"], seconds),
        "MiB, ours / faster peer": f"{runs[0]['mib']:.0f} / {fastest_peer['mib']:.0f}",
        "Micro-F1": f"{mean(scores):.3f}",
        **{f"{peer}'s": f"{score:.3f}" for peer, score in peer_scores.items()},
    }
