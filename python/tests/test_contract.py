"""The contract of every method on edge-case graphs, in both the command line and Python."""

import json
import re
from itertools import combinations

import hopvec
import numpy as np
import pytest
from hopvec._estimators import Estimator
from hopvec._supervised import SupervisedEstimator

NAMES = ["007", "7", "7.0", "NA", "null", "18446744073709551616", "-1", "图", "C#", "New York"]
# Each case is (rows, dimensions). A row with one name is an isolated node.
GRAPHS = {
    "one node": ([["a"]], 1),
    "no edges": ([["a"], ["b"], ["c"]], 2),
    "self-loop": ([["a", "a"]], 3),
    "one edge": ([["a", "b"]], 130),
    "directed dead end": ([["a", "b"], ["b", "c"]], 100),
    "directed self-loop": ([["a", "a"], ["b", "a"]], 1),
    "isolated nodes": ([["a", "b"], ["d", "d"], ["c"]], 512),
    "extreme weights": ([["a", "b", 1e-30], ["b", "c", 1e30]], 2),
    "complete": ([[f"n{a}", f"n{b}"] for a, b in combinations(range(12), 2)], 16),
    "star": ([["hub", f"n{leaf}"] for leaf in range(300)], 3),
    "unusual names": ([[a, b] for a, b in zip(NAMES, NAMES[1:], strict=False)], 4),
    "sparse ids": ([["1", "4000000000"]], 4),
}
FAST_OPTIONS = {"epochs": 3, "samples": 20_000, "num_walks": 3}
METHODS = {
    name: estimator_class
    for name, estimator_class in Estimator._by_method.items()
    if not issubclass(estimator_class, SupervisedEstimator)
}


def test_every_embedding_method_has_an_estimator(cli):
    subcommands = re.findall(r"^  ([a-z][\w-]+)  ", cli("embed", "--help"), re.MULTILINE)
    assert set(subcommands) - {"sequences", "help"} == set(METHODS)


def save_graph(case, directory):
    """Returns the graph, its node names and the dimensions to train."""
    rows, dimensions = GRAPHS[case]
    edges = [row for row in rows if len(row) > 1]
    isolated = [row[0] for row in rows if len(row) == 1]
    columns = list(zip(*edges, strict=True)) or [[], []]
    graph = hopvec.Graph.from_edges(*columns, nodes=isolated, directed="directed" in case)
    graph.save(directory / "graph.graphml")
    return graph, {name for row in rows for name in row[:2]}, dimensions


@pytest.mark.parametrize("case", GRAPHS)
@pytest.mark.parametrize("method", METHODS)
def test_both_interfaces_give_each_node_the_same_finite_vector(method, case, cli, tmp_path):
    graph, names, dimensions = save_graph(case, tmp_path)
    parameters = METHODS[method]().get_params()
    options = {key: value for key, value in FAST_OPTIONS.items() if key in parameters}
    options.update(dimensions=dimensions, seed=1)
    smooth = dimensions < 3
    model = METHODS[method](**options, smooth=smooth, workers=1).fit(graph)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    flags += ["--workers=7", "--json", *["--smooth"] * smooth]
    summary = json.loads(cli("embed", method, "graph.graphml", "-o", "v.npz", *flags))

    embedding, stored = model.embedding_, np.load(tmp_path / "v.npz")
    assert set(embedding.nodes) == names and summary["nodes"] == len(names)
    assert embedding.vectors.shape == (len(names), dimensions)
    assert np.isfinite(embedding.vectors).all()
    assert stored["nodes"].tolist() == embedding.nodes
    assert np.array_equal(stored["vectors"], embedding.vectors)

    model.save(tmp_path / "model")
    reloaded = hopvec.load(tmp_path / "model").update()
    assert np.array_equal(reloaded.embedding_.vectors, embedding.vectors)


@pytest.mark.parametrize("case", GRAPHS)
def test_both_interfaces_give_each_node_the_same_label(case, cli, tmp_path):
    graph, names, dimensions = save_graph(case, tmp_path)
    labels = {node: "ab"[index % 2] for index, node in enumerate(graph.nodes)}
    rows = "".join(f"{node}\t{label}\n" for node, label in labels.items())
    (tmp_path / "labels.tsv").write_text(f"node\tlabel\n{rows}", "utf-8")
    command = ["gcn", "graph.graphml", "--labels=labels.tsv", "--seed=1", f"--hidden={dimensions}"]
    model = hopvec.GCN(seed=1, hidden=dimensions, workers=1)
    if len(names) == 1:
        with pytest.raises(ValueError) as raised:
            model.fit(graph, labels)
        assert str(raised.value) in cli(*command, status=1)
        return
    predictions = model.fit(graph, labels).predictions_
    cli_rows = [row.split("\t") for row in cli(*command, "--workers=7").splitlines()[1:]]
    assert [(node, label, float(value)) for node, label, value, _ in cli_rows] == predictions
    assert {node: part for node, _, _, part in cli_rows if part} == model.split_
    assert {prediction.node for prediction in predictions} == names
    assert all(0.5 <= prediction.probability <= 1 for prediction in predictions)
