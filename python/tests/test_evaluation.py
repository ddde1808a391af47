"""Evaluation and prediction, against scikit-learn, networkx and NumPy."""

import hopvec
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hopvec import DeepWalk, Embedding
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier

RNG = np.random.default_rng(0)
FAST_OPTIONS = {"dimensions": 16, "walk_length": 30, "seed": 1}


def create_reference_classifier():
    return OneVsRestClassifier(LogisticRegression(tol=1e-8, max_iter=2000))


@pytest.mark.parametrize("distinct_score_count", [1, 2, 7, 10**6])
def test_auc_and_ap_treat_ties_as_scikit_learn_does(distinct_score_count):
    edge_scores = RNG.integers(distinct_score_count, size=(2, 2, 300)).max(0)[0]
    non_edge_scores = RNG.integers(distinct_score_count, size=170)
    actual = hopvec.score_links(edge_scores, non_edge_scores)
    scores = [*edge_scores, *non_edge_scores]
    is_edge = np.arange(len(scores)) < len(edge_scores)
    assert actual["auc"] == pytest.approx(roc_auc_score(is_edge, scores), abs=1e-9)
    assert actual["ap"] == pytest.approx(average_precision_score(is_edge, scores), abs=1e-9)


def test_precision_at_k_averages_over_ties():
    assert hopvec.score_links([9, 5, 5], [5, 5, 1], k=2)["precision_at_k"] == (1 + 2 / 4) / 2
    assert hopvec.score_links([1, 1], [1, 1, 1])["auc"] == 0.5


@pytest.mark.parametrize(("max_labels_per_node", "scale"), [(1, 1), (3, 1), (3, 30), (1, 0.03)])
def test_f1_matches_scikit_learn_on_the_same_split(max_labels_per_node, scale):
    vectors = (RNG.normal(size=(1200, 21)) @ RNG.normal(size=(21, 21)) / 4 + 2) * scale
    vectors = vectors.astype(np.float32)
    affinity = (vectors - vectors.mean(0)) @ RNG.normal(size=(21, 6)) / scale + 3 * RNG.normal(
        size=(1200, 6)
    )
    truth = (-affinity).argsort().argsort() < RNG.integers(
        1, max_labels_per_node + 1, size=(1200, 1)
    )
    labels = {node: np.flatnonzero(row).tolist() for node, row in enumerate(truth)}
    split = {node: "train" if node < 500 else "test" for node in range(1200)}
    actual = hopvec.evaluate_nodes(Embedding(range(1200), vectors), labels, split=split)

    classifier = create_reference_classifier().fit(vectors[:500].astype(float), truth[:500])
    model_scores = classifier.decision_function(vectors[500:])
    frequency_scores = np.tile(truth[:500].sum(0), (700, 1))
    for prefix, scores in [("", model_scores), ("baseline_", frequency_scores)]:
        predicted = (-scores).argsort().argsort() < truth[500:].sum(1)[:, None]
        for average in ["micro", "macro"]:
            expected = f1_score(truth[500:], predicted, average=average, zero_division=0)
            assert actual[f"{prefix}{average}_f1"] == pytest.approx(expected, abs=0.003)


def test_classify_gives_the_probabilities_of_scikit_learn():
    vectors = RNG.normal(size=(150, 4))
    labels = RNG.integers(3, size=150)
    vectors[:, :3] += np.eye(3)[labels]
    known_labels = dict(enumerate([*labels[:100].tolist(), None]))
    actual = hopvec.classify(Embedding(range(150), vectors), known_labels)
    probabilities = (
        create_reference_classifier().fit(vectors[:100], labels[:100]).predict_proba(vectors[100:])
    )
    assert [row.node for row in actual] == list(range(100, 150))
    assert [row.probability for row in actual] == pytest.approx(probabilities.max(1), abs=0.003)
    assert [row.label for row in actual] == probabilities.argmax(1).tolist()


@pytest.mark.parametrize("by", ["hadamard", "dot", "cosine"])
def test_link_auc_matches_scikit_learn_and_networkx(by, tmp_path):
    graph = nx.powerlaw_cluster_graph(300, 4, 0.6, seed=1)
    split = hopvec.split(graph, seed=1)
    embedding = DeepWalk(**FAST_OPTIONS).fit(split.train).embedding_
    actual = hopvec.evaluate_links(embedding, split, by=by)
    train = nx.from_scipy_sparse_array(split.train.to_scipy())
    vectors = embedding.vectors.astype(float)
    vectors /= np.linalg.norm(vectors, axis=1)[:, None] if by == "cosine" else 1

    def multiply_endpoints(pairs):
        return vectors[np.array(pairs)].prod(1)

    test_sets = [split.test_edges, split.test_non_edges]
    scores = [multiply_endpoints(pairs).sum(1) for pairs in test_sets]
    if by == "hadamard":
        truth = [True] * train.size() + [False] * len(split.train_non_edges)
        model = create_reference_classifier().fit(
            multiply_endpoints([*train.edges, *split.train_non_edges]), truth
        )
        scores = [model.decision_function(multiply_endpoints(pairs)) for pairs in test_sets]
    assert actual["auc"] == pytest.approx(hopvec.score_links(*scores)["auc"], abs=0.001)

    heuristic_scores = [
        [[len(nx.common_neighbors(train, *pair)) for pair in pairs] for pairs in test_sets],
        [
            [round(score, 9) for *_, score in nx.adamic_adar_index(train, pairs)]
            for pairs in test_sets
        ],
        [[score for *_, score in nx.preferential_attachment(train, pairs)] for pairs in test_sets],
    ]
    for baseline, expected in zip(actual["baselines"], heuristic_scores, strict=True):
        assert baseline["auc"] == pytest.approx(hopvec.score_links(*expected)["auc"], abs=1e-4)
    split.save(tmp_path)
    reloaded_auc = hopvec.evaluate_links(embedding, hopvec.Split.read(tmp_path), by="dot")["auc"]
    assert reloaded_auc == hopvec.evaluate_links(embedding, split, by="dot")["auc"]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "method", [DeepWalk(**FAST_OPTIONS), hopvec.Node2Vec(q=0.5, **FAST_OPTIONS)]
)
def test_independent_edges_cannot_be_predicted(method, directed):
    graph = nx.gnp_random_graph(500, 0.03, seed=1, directed=directed)
    assert hopvec.evaluate_links(method, graph, test=0.2)["auc"] == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("by", ["cosine", "dot", "euclidean"])
def test_reconstruction_matches_a_full_matrix(by):
    graph = nx.gnp_random_graph(260, 0.02, seed=1, directed=True)
    graph.add_edges_from((0, other) for other in range(230))
    vectors = RNG.normal(size=(260, 3)) if by == "cosine" else RNG.integers(-2, 3, size=(260, 3))
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1)[:, None] if by == "cosine" else vectors
    scores = (
        -((vectors[:, None] - vectors) ** 2).sum(2)
        if by == "euclidean"
        else unit_vectors @ unit_vectors.T
    )
    expected = []
    for node, row in enumerate(nx.to_numpy_array(graph) > 0):
        is_edge = np.delete(row, node)
        node_scores = np.delete(scores[node], node)
        if is_edge.any():
            threshold = np.sort(node_scores)[-10]
            is_above = node_scores > threshold
            tied_hits = is_edge[node_scores == threshold].mean() * (10 - is_above.sum())
            precision_at_10 = (is_edge[is_above].sum() + tied_hits) / 10
            expected.append([average_precision_score(is_edge, node_scores), precision_at_10])
    actual = hopvec.evaluate_reconstruction(Embedding(graph, vectors), graph, by=by)
    assert [actual["map"], actual["precision_at_k"]] == pytest.approx(
        np.mean(expected, 0), abs=1e-5
    )


def test_exact_and_approximate_search_find_the_nearest_neighbors():
    vectors = RNG.normal(size=(1500, 19)) * RNG.uniform(0.1, 9, size=(1500, 1))
    embedding = Embedding(range(1500), vectors)
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1)[:, None]
    cosines = unit_vectors @ unit_vectors.T - 9 * np.eye(1500)
    expected = (-cosines).argsort(1)[:, :5]
    exact = hopvec.similar(embedding, top=5)
    exact_scores = [ranking.array for ranking in exact.values()]
    assert np.allclose(exact_scores, np.take_along_axis(cosines, expected, 1), atol=1e-5)
    assert exact[7].nodes == expected[7].tolist()
    assert [node for node, _ in embedding.most_similar(7, top=5)] == exact[7].nodes

    approximate = hopvec.similar(embedding, top=5, approximate=True, seed=1, workers=1)
    hit_counts = [len(set(approximate[node]) & set(expected[node])) for node in approximate]
    assert np.mean(hit_counts) / 5 >= 0.95
    assert approximate == hopvec.similar(embedding, top=5, approximate=True, seed=1, workers=3)
    assert len(embedding.most_similar(0, top=10**6)) == 1499


def test_links_outperform_heuristics_and_tolerate_random_vectors():
    split = hopvec.split(hopvec.generate(nodes=1500, edges=9000, seed=1).graph, seed=1)
    model = DeepWalk(**FAST_OPTIONS).fit(split.train)
    baselines = hopvec.evaluate_links(model.embedding_, split)["baselines"]
    baseline_auc = max(baseline["auc"] for baseline in baselines)
    noise = Embedding(split.train.nodes, RNG.normal(size=(1500, 16)))
    pairs = split.test_edges + split.test_non_edges
    for vectors, min_auc in [(model, baseline_auc + 0.03), (noise, baseline_auc - 0.02)]:
        scores = hopvec.links(vectors, split.train, pairs=pairs, seed=1)
        assert hopvec.score_links(*np.split(scores, 2))["auc"] > min_auc


def test_bipartite_suggestions_are_non_edges_between_node_types():
    frame = pd.DataFrame(RNG.integers(40, size=(300, 2)), columns=["user", "item"])
    graph = hopvec.Graph.from_frame(frame, bipartite=True)
    existing_edges = {(f"user:{user}", f"item:{item}") for user, item in frame.to_numpy()}
    for node, suggested in hopvec.links(DeepWalk(**FAST_OPTIONS).fit(graph), graph, top=4).items():
        pairs = [tuple(sorted([node, other], reverse=True)) for other in suggested]
        assert len(pairs) == 4
        assert not existing_edges & set(pairs)
        assert all(user[0] + item[0] == "ui" for user, item in pairs)


def test_nodes_without_vectors_bias_neither_links_nor_macro_f1():
    graph, labels, _ = hopvec.generate(nodes=300, edges=2000, mixing=0.1, seed=1)
    embedded_nodes = [node for node in graph.nodes if node % 10]
    embedding = Embedding(
        embedded_nodes, DeepWalk(**FAST_OPTIONS).fit(graph).embedding_[embedded_nodes]
    )
    suggested = hopvec.links(embedding, graph, top=5, seed=1)
    lacks_vector = [other % 10 == 0 for node in range(0, 300, 10) for other in suggested[node]]
    assert np.mean(lacks_vector) < 0.3
    assert hopvec.links(embedding, graph, pairs=[(1, 1)]).tolist() == [0]

    node_labels = {**dict(enumerate(labels.tolist())), "x": "rare"}
    actual = hopvec.evaluate_nodes(embedding, node_labels, seed=1)
    assert actual["macro_f1"] == pytest.approx(actual["micro_f1"], abs=0.02)
    assert "labels for 31 unknown nodes" in actual["report"]


def test_seeded_evaluation_on_a_split_is_deterministic():
    split = hopvec.split(nx.karate_club_graph(), seed=1)
    expected = hopvec.evaluate_links(DeepWalk(), split, seed=1)
    assert hopvec.evaluate_links("deepwalk", split, seed=1) == expected


def test_distances_do_not_depend_on_the_origin():
    graph = nx.path_graph(50)
    embedding = Embedding(graph, np.arange(50.0)[:, None] / 64 + 1000)
    assert hopvec.evaluate_reconstruction(embedding, graph, by="euclidean")["map"] > 0.97


def test_link_scores_are_symmetric_and_calibrated():
    graph = nx.random_geometric_graph(600, 0.08, seed=1)
    rng = np.random.default_rng(0)
    test = {edge for edge in graph.edges if rng.random() < 0.1}
    graph.remove_edges_from(test)
    rows = hopvec.links(graph, top=3, seed=1).to_pandas()
    pairs = list(zip(rows["neighbour"], rows["node"], strict=True))
    assert hopvec.links(graph, pairs=pairs, seed=1) == pytest.approx(rows["score"], rel=1e-4)
    hit_count = sum((a, b) in test or (b, a) in test for a, b in pairs)
    assert rows["score"].sum() == pytest.approx(hit_count, rel=0.2)


@pytest.mark.parametrize("is_bipartite", [False, True])
def test_link_recall_and_path_baselines_match_dense_matrices(is_bipartite):
    rng = np.random.default_rng(0)
    edges = [
        (f"u{a}", f"{'i' if is_bipartite else 'u'}{b}")
        for a, b in rng.integers(40, size=(300, 2))
        if a != b
    ]
    split = hopvec.split(
        hopvec.Graph.from_frame(
            pd.DataFrame(edges, columns=["source", "target"]), bipartite=is_bipartite
        ),
        seed=1,
    )
    nodes = split.train.nodes
    vectors = rng.normal(size=(len(nodes), 4))
    actual = hopvec.evaluate_links(hopvec.Embedding(nodes, vectors), split, by="dot", k=5)
    pairs = [
        [[nodes.index(node) for node in pair] for pair in part]
        for part in (split.test_edges, split.test_non_edges)
    ]
    adjacency = (split.train.to_scipy().toarray() > 0).astype(float)
    paths = np.linalg.matrix_power(adjacency, 2 + is_bipartite)
    expected_auc = hopvec.score_links(*(paths[tuple(np.transpose(part))] for part in pairs))["auc"]
    assert actual["baselines"][0]["auc"] == pytest.approx(expected_auc)
    truth = np.zeros_like(adjacency)
    truth[tuple(np.transpose(pairs[0]))] = 1
    truth += truth.T
    is_item = np.array(["i" in node.split(":")[-1] for node in nodes])
    scores = np.where(
        adjacency + np.eye(len(nodes)) + (is_item != is_bipartite) > 0, -np.inf, vectors @ vectors.T
    )
    hits = np.take_along_axis(truth, np.argsort(-scores)[:, :5], 1).sum(1)
    is_query = truth.any(1) & ~is_item
    assert actual["recall"] == pytest.approx((hits[is_query] / truth.sum(1)[is_query]).mean())
