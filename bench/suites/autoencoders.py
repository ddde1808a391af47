"""GAE, VGAE and NEAT-VGA against the same models in PyG and gensim, on held-out edges."""

from collections.abc import Iterator
from statistics import mean, median

from harness import Dataset, Harness, Row, format_comparison
from scoring import compute_link_auc


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    for method in harness.select_jobs(["gae", "vgae", "neat-vga"]):
        yield compare_method(harness, dataset, method)


def compare_method(harness: Harness, dataset: Dataset, method: str) -> Row:
    output = harness.directory / "vectors.npz"
    durations, aucs, peer_durations, peer_aucs = [], [], [], []
    for seed in range(harness.repeats):
        train = harness.split_edges(dataset, seed)
        run = harness.run_hopvec("embed", method, train.edges, *train.feature_flags, "-o", output)
        durations.append(run["seconds"]["compute"])
        aucs.append(compute_link_auc(output, train.edges.parent))

        options = {"edges": train.edges, "features": train.features, "output": output, "seed": seed}
        if method == "neat-vga":
            run = harness.run_peer("torch", "train_neat_vga", **options)
        else:
            run = harness.run_peer("torch", "train_autoencoder", method=method, **options)
        peer_durations.append(run["seconds"])
        peer_aucs.append(compute_link_auc(output, train.edges.parent))
    return {
        **format_comparison(method, median(durations), "PyG", median(peer_durations)),
        "AUC": f"{mean(aucs):.3f}",
        "Peer's": f"{mean(peer_aucs):.3f}",
    }
