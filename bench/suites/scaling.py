"""DeepWalk's wall time with other settings, relative to the defaults."""

from collections.abc import Iterator
from statistics import median

from harness import Dataset, Harness, Row, format_seconds
from scoring import compute_f1

# The flags and the environment variables, by row name.
SETTINGS: dict[str, tuple[list[object], dict[str, str]]] = {
    "default": ([], {}),
    "--seed 1": (["--seed", 1], {}),
    "--workers 1": (["--workers", 1], {}),
    "HOPVEC_SIMD=avx2": ([], {"HOPVEC_SIMD": "avx2"}),
    "--dimensions 16": (["--dimensions", 16], {}),
    "--dimensions 100": (["--dimensions", 100], {}),
    "--dimensions 256": (["--dimensions", 256], {}),
    "--num-walks 80 --walk-length 40": (["--num-walks", 80, "--walk-length", 40], {}),
}


def run_suite(harness: Harness, dataset: Dataset) -> Iterator[Row]:
    output = harness.directory / "vectors.npz"
    command = ["embed", "deepwalk", dataset.edges, "-o", output]
    for name, (flags, environment) in SETTINGS.items():
        if harness.job_filter not in name:
            continue
        durations, ratios = [], []
        for _ in range(3):
            # Each run is paired with a default run, because the machine's speed drifts.
            default_seconds = harness.run_hopvec(*command)["wall"]
            durations.append(harness.run_hopvec(*command, *flags, **environment)["wall"])
            ratios.append(durations[-1] / default_seconds)
        yield {
            "Setting": name,
            "Time": format_seconds(median(durations)),
            "Over the default": f"{median(ratios):.2f}",
            "Micro / Macro-F1": "{:.3f} / {:.3f}".format(*compute_f1(output, dataset.labels)),
        }
