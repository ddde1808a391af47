"""Runs hopvec and its peers side by side, and prints a Markdown table."""

import argparse
import importlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import Harness, Row

SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[a-z]*.py"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("suite", nargs="?", choices=SUITES, default="embed")
    parser.add_argument(
        "graphs",
        nargs="*",
        default=["5000:50000"],
        help="[SHAPE:]NODES:EDGES to generate a graph, or a directory with edges.tsv.gz",
    )
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--num-walks", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3, help="seeds or splits to average over")
    parser.add_argument("--only", default="", help="run the jobs whose name contains this text")
    parser.add_argument("--peers", default="", help="in the survey, a regex that selects peers")
    return parser.parse_args()


def generate_rows(arguments: argparse.Namespace) -> Iterator[Row]:
    suite = importlib.import_module(f"suites.{arguments.suite}")
    for graph in arguments.graphs:
        with tempfile.TemporaryDirectory() as directory:
            harness = Harness(
                directory=Path(directory),
                workers=arguments.workers,
                num_walks=arguments.num_walks,
                repeats=arguments.repeats,
                job_filter=arguments.only,
                peer_filter=arguments.peers,
            )
            dataset = harness.prepare_dataset(graph)
            for row in suite.run_suite(harness, dataset):
                yield {"Graph": dataset.name, **row}


def print_table(rows: Iterable[Row]) -> None:
    for index, row in enumerate(rows):
        if index == 0:
            print("| " + " | ".join(row) + " |\n|" + " --- |" * len(row))
        print("| " + " | ".join(row.values()) + " |", flush=True)


def main() -> None:
    arguments = parse_arguments()
    if hasattr(os, "sched_setaffinity"):
        # The survey runs hopvec and most peers in this process, where they use every allowed core.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.workers])
    print_table(generate_rows(arguments))


if __name__ == "__main__":
    main()
