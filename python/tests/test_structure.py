"""Structure and proximity, against networkx, igraph and direct solves."""

import itertools
import pickle

import hopvec
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

# (node count, edge count)
GRAPH_SIZES = [(1, 0), (2, 1), (12, 6), (30, 35), (60, 70), (60, 200), (400, 500), (700, 2500)]
FLAG_PAIRS = list(itertools.product([False, True], [False, True]))


def generate_graphs(directed, weighted, sizes=GRAPH_SIZES, seed_count=4):
    """Yields `seed_count` graphs of each size; some are disconnected or have self-loops."""
    for (node_count, edge_count), seed in itertools.product(sizes, range(seed_count)):
        rng = np.random.default_rng(seed)
        graph = nx.empty_graph(node_count, nx.DiGraph if directed else nx.Graph)
        for source, target in rng.integers(node_count, size=(edge_count, 2)).tolist():
            graph.add_edge(source, target, **({"weight": rng.uniform(0.1, 5)} if weighted else {}))
        yield graph


def collect_node_sets(components):
    labels = components.array
    return {
        frozenset(np.flatnonzero(labels == label).tolist()) for label in range(components.count)
    }


def replace_zeros(divisors):
    return np.where(divisors > 0, divisors, 1)


@pytest.mark.parametrize("directed", [False, True])
def test_components_and_info_agree_with_networkx(directed):
    for graph in generate_graphs(directed, True):
        weak = hopvec.components(graph)
        strong = hopvec.components(graph, strong=True)
        expected_weak = nx.weakly_connected_components(graph.to_directed())
        expected_strong = nx.strongly_connected_components(graph.to_directed())
        assert collect_node_sets(weak) == set(map(frozenset, expected_weak))
        assert collect_node_sets(strong) == set(map(frozenset, expected_strong))
        node_counts = np.bincount(strong.array).tolist()
        assert strong.sizes.tolist() == node_counts == sorted(node_counts, reverse=True)
        largest = strong.subgraph()
        assert np.array_equal(largest.to_scipy().toarray(), nx.to_numpy_array(graph, largest.nodes))

        info = hopvec.info(graph)
        degrees = [len(graph[node]) for node in graph]
        assert (info["edges"], info["self_loops"]) == (graph.size(), nx.number_of_selfloops(graph))
        assert (info["min_degree"], info["max_degree"]) == (min(degrees), max(degrees))
        assert (info["components"], info["connected"]) == (weak.count, weak.count == 1)
        assert info.get("dead_ends") == (degrees.count(0) if directed else None)
        assert info.get("strong_components") == (strong.count if directed else None)


@pytest.mark.parametrize(("directed", "weighted"), FLAG_PAIRS)
def test_the_diameter_agrees_with_igraph(directed, weighted):
    regular = [nx.cycle_graph(301), nx.grid_graph([7, 9], periodic=True), nx.hypercube_graph(9)]
    regular += [nx.random_regular_graph(4, 900, seed=1), nx.cycle_graph(50, nx.DiGraph)]
    graphs = [
        *generate_graphs(directed, weighted, GRAPH_SIZES[1:], 12),
        *([] if weighted else regular),
    ]
    for graph in map(nx.convert_node_labels_to_integers, graphs):
        reference = igraph.Graph.from_networkx(graph)
        weights = "weight" if weighted else None
        actual = hopvec.diameter(graph, weighted=weighted)
        assert actual.length == pytest.approx(reference.diameter(weights=weights))
        endpoint_distance = reference.distances(actual.source, actual.target, weights)[0][0]
        assert actual.length == pytest.approx(endpoint_distance)
        assert actual.all_reachable == reference.is_connected()


@pytest.mark.parametrize(("directed", "self_loops"), FLAG_PAIRS)
def test_normalize_follows_its_definitions(directed, self_loops):
    for graph in generate_graphs(directed, True, GRAPH_SIZES[:5], 2):
        adjacency = nx.to_numpy_array(graph) + self_loops * np.eye(len(graph))
        row_sums = replace_zeros(adjacency.sum(1, keepdims=True))
        column_sums = replace_zeros(adjacency.sum(0))
        expected = {
            "row": adjacency / row_sums,
            "column": adjacency / column_sums,
            "symmetric": adjacency / np.sqrt(row_sums * column_sums),
        }
        for by, matrix in expected.items():
            actual = hopvec.normalize(graph, by=by, self_loops=self_loops)
            assert np.allclose(actual.toarray(), matrix)


def solve_rwr_directly(graph, start_weights, restart):
    """Returns the exact scores. A node without outgoing edges always restarts."""
    adjacency = nx.to_numpy_array(graph)
    start = np.array([start_weights.get(node, 0) for node in graph], float)
    start /= start.sum()
    degrees = adjacency.sum(1, keepdims=True)
    transitions = np.where(degrees > 0, adjacency / replace_zeros(degrees), start)
    return np.linalg.solve(np.eye(len(start)) - (1 - restart) * transitions.T, restart * start)


@pytest.mark.parametrize(("directed", "weighted"), FLAG_PAIRS)
def test_rwr_is_within_tolerance_of_a_direct_solve(directed, weighted):
    rng = np.random.default_rng(0)
    for graph in generate_graphs(directed, weighted, GRAPH_SIZES[:6], 2):
        start_nodes = rng.integers(len(graph), size=(17, 3)).tolist()
        queries = [
            dict(zip(nodes, [3, 1, 0.5][: 1 + index % 3], strict=False))
            for index, nodes in enumerate(start_nodes)
        ]
        for restart, tolerance in [
            (0.15, 1e-8),
            (0.01, 1e-8),
            (0.6, 1e-12),
            (1, 1e-8),
            (0.15, 1e-2),
        ]:
            results = hopvec.rwr(graph, queries=queries, restart=restart, tolerance=tolerance)
            for query, scores in zip(queries, results.values(), strict=True):
                assert (
                    abs(scores.array - solve_rwr_directly(graph, query, restart)).sum() <= tolerance
                )
                assert scores.array.min() >= 0
                assert scores.array.sum() == pytest.approx(1, abs=1e-12)
        expected = nx.pagerank(graph, tol=1e-12, max_iter=999)
        assert hopvec.pagerank(graph) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("directed", [False, True])
def test_rwr_is_within_tolerance_for_extreme_weights(directed):
    for graph in generate_graphs(directed, True, [(30, 60)], 6):
        for *_, data in graph.edges(data=True):
            data["weight"] = 10.0 ** (12 * data["weight"] - 30)
        assert (
            abs(hopvec.rwr(graph, 0).array - solve_rwr_directly(graph, {0: 1}, 0.15)).sum() <= 1e-8
        )


def test_top_returns_the_highest_scores():
    graph = hopvec.generate(nodes=500, edges=2000, seed=1).graph
    all_scores = hopvec.rwr(graph, [3, 4])
    expected = [pair for pair in all_scores.top(9) if pair[0] not in (3, 4)]
    assert list(hopvec.rwr(graph, {3, 4}, top=7, exclude_start=True).items()) == expected
    assert pickle.loads(pickle.dumps(all_scores)) == all_scores


def test_unknown_start_node_error_suggests_similar_names():
    with pytest.raises(KeyError, match='no node "tp53"; the nearest names are "TP53"'):
        hopvec.rwr([("TP53", "MDM2")], "tp53")


def test_scipy_loads_the_normalised_matrix(cli, tmp_path):
    (tmp_path / "g.txt").write_text("a b 3\na c 1\n")
    cli("normalize", "g.txt", "--by", "row", "-o", "m.npz")
    assert sp.load_npz(tmp_path / "m.npz").toarray().tolist() == [
        [0, 0.75, 0.25],
        [1, 0, 0],
        [1, 0, 0],
    ]
    assert hopvec.Graph(tmp_path / "m.npz").nodes == ["a", "b", "c"]


def test_pandas_objects_supply_weighted_start_nodes():
    graph = nx.karate_club_graph()
    frame = pd.DataFrame({"query": "q", "node": [0, 33], "weight": [3, 1]})
    expected = hopvec.rwr(graph, {0: 3, 33: 1}, workers=-1)
    assert hopvec.rwr(graph, pd.Series({0: 3, 33: 1})) == expected
    assert hopvec.rwr(graph, queries=frame) == {"q": expected}
