"""The contribution of each component of NEAT-VGA to the AUC on held-out edges."""

from collections.abc import Iterator
from statistics import mean

from harness import Dataset, Harness, Row
from scoring import compute_link_auc

VARIANTS = [
    "neat-vga",
    "neat-vga --no-mhrwae",
    "neat-vga --alpha 0",
    "neat-vga --plain-walks",
    "neat-vga --heads relu",
    "mhrwae",
    "vgae",
]


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    output = harness.directory / "vectors.npz"
    aucs: dict[str, list[float]] = {variant: [] for variant in harness.select_jobs(VARIANTS)}
    for seed in range(harness.repeats):
        train = harness.split_edges(dataset, seed)
        for variant in aucs:
            inputs = [train.edges, *train.feature_flags]
            harness.run_hopvec("embed", *variant.split(), *inputs, "-o", output)
            aucs[variant].append(compute_link_auc(output, train.edges.parent))
    yield {f"`{variant}`": f"{mean(values):.3f}" for variant, values in aucs.items()}
