import pickle
from types import SimpleNamespace

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from hopvec import Graph

ARCS = {("b", "图"): 2.0, ("图", "a"): 0.5}
COLUMNS = {"Weight": [2.0, 0.5], "From": ["b", "图"], "To": ["图", "a"]}


@pytest.mark.parametrize(
    "data",
    [
        [("b", "图", 2), ("图", "a", 0.5)],
        np.array([["b", "图", 2], ["图", "a", 0.5], ["a", "a", 0], ["a", "b", 0]], dtype=object),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype({"From": "category", "To": object}),
        pd.DataFrame([("b", "图", 2), ("图", "a", 0.5)]),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"From": pl.Categorical}),
        pa.table(COLUMNS),
        pa.concat_tables([pa.table(COLUMNS), pa.table(COLUMNS)])[2:],
        nx.DiGraph([(*arc, {"weight": weight}) for arc, weight in ARCS.items()]),
        igraph.Graph.TupleList([("b", "图", 2), ("图", "a", 0.5)], directed=True, weights=True),
    ],
)
def test_every_input_type_gives_the_same_graph(data, collect_edges):
    graph = Graph(data, directed=True)
    assert graph.nodes == ["b", "图", "a"]
    assert collect_edges(graph) == ARCS


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("names", [[7, -1, 4_000_000_000], ["7", "007", "a b"], [0.5, 1.5, 2.5]])
def test_node_values_and_types_are_preserved(container, names):
    nodes = Graph.from_edges(container(names[:2]), container(names[1:])).nodes
    assert [(node, type(node)) for node in nodes] == [(name, type(name)) for name in names]


def test_nodes_with_equal_strings_are_distinct_but_cannot_be_saved(tmp_path):
    graph = Graph.from_edges([7, (1, 2)], ["7", 2**70], nodes=[frozenset()])
    assert graph.nodes == [7, "7", (1, 2), 2**70, frozenset()]
    with pytest.raises(ValueError, match="cannot tell apart"):
        graph.save(tmp_path / "g.tsv")


@pytest.mark.parametrize("graph_class", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_adjacency_and_isolated_nodes_are_preserved(graph_class):
    network = graph_class()
    network.add_node("isolated")
    network.add_weighted_edges_from([(1, 2, 3.0), (2, 1, 3.0), (1, 2, 0.25), (2, 2, 5.0)])
    network.add_edge(2, (0, 0))
    graph = Graph(network)
    assert (graph.nodes, graph.directed) == (list(network), network.is_directed())
    assert np.array_equal(graph.to_scipy().toarray(), nx.to_numpy_array(network))


def test_symmetric_matrix_is_undirected():
    matrix = sp.csr_array([[0, 2, 0], [2, 0, 0], [0, 0, 0]])
    assert repr(Graph(matrix)) == "<hopvec.Graph: 3 nodes, 1 edge, undirected, weighted>"
    assert Graph(sp.triu(matrix)).directed
    assert Graph.from_scipy(matrix, nodes="xyz").nodes == ["x", "y", "z"]
    assert Graph(sp.eye(1, 2)).nodes == ["row:0", "column:0", "column:1"]


def test_edge_index_preserves_node_indices():
    index = np.array([[3, 1, 1, 0], [1, 3, 0, 1]])
    assert (Graph(index).nodes, Graph(index).edge_count) == ([0, 1, 2, 3], 2)
    data = SimpleNamespace(edge_index=index[:, :3], edge_weight=None, num_nodes=6)
    assert (Graph(data).node_count, Graph(data).directed) == (6, True)


class Tensor:
    """The part of `torch.Tensor` that matters: it hashes by identity, and must be detached."""

    def __init__(self, values):
        self.values = np.asarray(values)

    def detach(self):
        return SimpleNamespace(cpu=lambda: self.values)

    def item(self):
        return self.values.item()


def test_tensors_are_compared_by_value_and_supply_weights():
    assert Graph([(Tensor(0), Tensor(1)), (Tensor(1), Tensor(2))]).nodes == [0, 1, 2]
    for name, values, is_weighted in [
        ("edge_weight", [2, 2], True),
        ("weight", [2, 2], True),
        ("edge_attr", [[2.0], [2.0]], True),
        ("edge_attr", [2, 2], False),
    ]:
        data = SimpleNamespace(
            edge_index=np.eye(2, dtype=int), num_nodes=2, **{name: Tensor(values)}
        )
        assert Graph(data).weighted == is_weighted, name


def test_multigraph_keys_are_not_weights():
    network = nx.MultiGraph([("a", "b"), ("b", "c"), ("b", "c")])
    for edges in [network.edges, network.edges(), network.edges(keys=True, data=True)]:
        assert repr(Graph(edges)) == "<hopvec.Graph: 3 nodes, 2 edges, undirected, unweighted>"


def test_bipartite_frame_matches_its_csv_file(tmp_path, collect_edges):
    frame = pd.DataFrame({"user": [2, 1, 2], "item": [1, 1, 3], "rating": [5, 3, 4]})
    frame.to_csv(tmp_path / "g.csv")
    graph = pickle.loads(pickle.dumps(Graph.from_frame(frame, bipartite=True)))
    expected = Graph.read(tmp_path / "g.csv", bipartite=True, source=2)
    assert (graph.nodes, collect_edges(graph)) == (expected.nodes, collect_edges(expected))


@pytest.mark.parametrize("directed", [False, True])
def test_graph_round_trips_through_pickle(directed, collect_edges):
    graph = Graph.from_edges([1, "a", "a"], ["a", 1, "a"], [2, 3, 4], nodes=[9], directed=directed)
    copy = pickle.loads(pickle.dumps(graph))
    assert (copy.nodes, copy.directed, collect_edges(copy)) == (
        graph.nodes,
        directed,
        collect_edges(graph),
    )


@pytest.mark.parametrize(
    ("create_graph", "error", "message"),
    [
        (lambda: Graph("missing.csv"), FileNotFoundError, "cannot read missing.csv"),
        (lambda: Graph([("a", "b", -1)]), ValueError, "edge 0: the weight -1 is negative"),
        (lambda: Graph(pd.DataFrame({"a": ["x", None], "b": ["y", "z"]})), ValueError, "missing"),
        (lambda: Graph.from_edges([1.0, np.nan], [2, 3]), ValueError, "missing"),
        (lambda: Graph.from_edges([1], [2, 3]), ValueError, "1 sources and 2 targets"),
        (lambda: Graph.from_frame(pa.table(COLUMNS), source="x"), KeyError, "no column 'x'"),
        (lambda: Graph(np.ones((5, 5))), ValueError, "from_scipy"),
        (lambda: Graph([]), ValueError, "no nodes"),
        (lambda: Graph(7), TypeError, "cannot make a graph"),
        (lambda: Graph([(1, 2)], directd=True), TypeError, 'no option "directd"'),
    ],
)
def test_invalid_input_raises_the_standard_exception(create_graph, error, message):
    with pytest.raises(error, match=message):
        create_graph()


def test_node_list_cannot_be_sorted_in_place():
    graph = Graph([("c", "a")])
    with pytest.raises(TypeError, match="sorted"):
        graph.nodes.sort()
    assert graph.nodes == ["c", "a"]


def test_networkx_adjacency_frame_and_edge_view_are_accepted(collect_edges):
    network = nx.Graph([("a", "b", {"weight": 2}), ("b", "c", {"weight": 3})])
    for data in [nx.to_pandas_adjacency(network), network.edges(data=True)]:
        assert collect_edges(Graph(data)) == collect_edges(Graph(network))
    with pytest.raises(KeyError, match="wieght"):
        Graph.from_networkx(network, weight="wieght")
