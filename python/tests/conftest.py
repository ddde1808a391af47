import os
import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def skip_or_fail():
    """Skips a test because a required program is missing; in CI, fails it instead."""
    return pytest.fail if os.environ.get("HOPVEC_SKIP_NOTHING") else pytest.skip


@pytest.fixture
def cli(tmp_path):
    """Runs the command in a temporary directory. Returns stdout, or stderr if it must fail."""

    def run_command(*arguments, status=0):
        command = [sys.executable, "-m", "hopvec", *map(str, arguments)]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert process.returncode == status, process.stderr
        return process.stderr if status else process.stdout

    return run_command


@pytest.fixture
def collect_edges():
    """Returns a graph's edges as {(source, target): weight}; undirected ones in both directions."""

    def collect_edges(graph):
        matrix = graph.to_scipy().tocoo()
        entries = zip(matrix.row, matrix.col, matrix.data, strict=True)
        return {(graph.nodes[a], graph.nodes[b]): weight for a, b, weight in entries}

    return collect_edges
