import pickle
from types import SimpleNamespace

import hopvec
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

EDGES = [(2, 0), (0, 1), (3, 1)]
FEATURES = np.array([[1, 0, 0], [0, 2, 0], [0, 0, 1], [1, 0, 0], [0, 3, 0]])


def fit_embedding(graph, features):
    return hopvec.VGAE(epochs=3, seed=1).fit(graph, features=features).embedding_


def test_every_feature_container_is_aligned_by_node():
    expected = fit_embedding(EDGES, FEATURES)
    assert expected.nodes == [2, 0, 1, 3, 4]
    containers = [
        csr_array(FEATURES),
        pd.DataFrame(FEATURES)[::-1],
        pd.DataFrame(FEATURES).assign(node=range(5))[::-1].reset_index(drop=True),
        dict(enumerate(FEATURES)),
        (range(4, -1, -1), FEATURES[::-1]),
    ]
    for features in containers:
        actual = fit_embedding(EDGES, features)
        assert actual.nodes == expected.nodes
        assert np.array_equal(actual, expected)


def test_unlabeled_matrix_is_rejected_if_the_node_order_is_ambiguous():
    for graph in [nx.Graph(EDGES), [("a", "b"), ("c", "d")]]:
        with pytest.raises(ValueError, match="not clear which node"):
            fit_embedding(graph, FEATURES[:4])
    graph = nx.Graph([("a", "b"), ("c", "d")])
    expected = fit_embedding(graph, dict(zip("abcd", FEATURES[:4], strict=True)))
    assert np.array_equal(fit_embedding(graph, FEATURES[:4]), expected)


def test_invalid_features_are_rejected():
    with pytest.raises(ValueError, match="NaN"):
        fit_embedding(EDGES, FEATURES * np.nan)
    with pytest.raises(ValueError, match="numbers"):
        fit_embedding(EDGES, dict(enumerate("abcd")))
    with pytest.raises(ValueError, match="not used by line"):
        hopvec.LINE().fit(EDGES, features=FEATURES)


def test_pyg_data_supplies_default_features():
    data = SimpleNamespace(edge_index=np.array(EDGES).T, num_nodes=5, x=FEATURES)
    assert np.array_equal(fit_embedding(data, None), fit_embedding(data, FEATURES))
    assert len(hopvec.LINE().fit(data).embedding_) == 5


@pytest.mark.parametrize(
    ("method", "estimator_class"),
    [
        ("gae", hopvec.GAE),
        ("vgae", hopvec.VGAE),
        ("mhrwae", hopvec.MHRWAE),
        ("neat-vga", hopvec.NeatVGA),
    ],
)
def test_python_and_the_command_line_agree(method, estimator_class, cli, tmp_path):
    cli("generate", "--nodes", 100, "--edges", 300, "-o", "g.tsv", "--features", "f.tsv")
    cli("embed", method, "g.tsv", "--features", "f.tsv", "--epochs", 5, "--seed", 1, "-o", "v.npz")
    model = estimator_class(epochs=5, seed=1)
    actual = model.fit_transform(tmp_path / "g.tsv", features=tmp_path / "f.tsv")
    assert np.array_equal(actual, np.load(tmp_path / "v.npz")["vectors"])


def test_gcn_returns_the_original_node_and_label_objects():
    graph = nx.karate_club_graph()
    clubs = {node: club == "Officer" for node, club in graph.nodes(data="club")}
    split = {node: "train" if node in (0, 33) else "test" for node in graph}
    model = hopvec.GCN(seed=1).fit(graph, labels={**clubs, 99: True}, split=split)
    predictions = {node: label for node, label, _ in pickle.loads(pickle.dumps(model)).predictions_}
    accuracy = np.mean([predictions[node] is clubs[node] for node in range(1, 33)])
    assert list(predictions) == [*range(34), 99]
    assert model.scores_["accuracy"] == pytest.approx(accuracy)
    assert accuracy > 0.9


def test_labels_do_not_reach_the_features_through_any_container():
    graph, labels = nx.cycle_graph(100), np.random.default_rng(0).integers(2, size=100)
    table = pd.DataFrame({"age": range(20, 120), "is_fraud": labels})
    model = hopvec.GCN(epochs=1).fit(graph, table.is_fraud, features=table)
    assert 'left "is_fraud" out' in model.report_
    with pytest.raises(ValueError, match="equals the labels"):
        hopvec.GCN().fit(graph, dict(enumerate(labels)), features=table.to_numpy())
    with pytest.raises(ValueError, match="equals the labels"):
        hopvec.compare(graph, dict(enumerate(labels)), table)


def test_features_improve_link_prediction():
    graph, _, features = hopvec.generate(nodes=400, edges=600, communities=5, mixing=0.05, seed=1)
    baseline_auc = hopvec.evaluate_links("vgae", graph, features=None, seed=1)["auc"]
    assert (
        hopvec.evaluate_links("vgae", graph, features=features, seed=1)["auc"] > baseline_auc + 0.05
    )


def test_metropolis_walk_stays_on_a_leaf_with_probability_two_thirds():
    walks = hopvec.walks(nx.star_graph(3), metropolis=True, walk_length=3000, seed=1)
    is_repeat = walks[:, 1:] == walks[:, :-1]
    is_leaf = walks[:, :-1] > 0
    assert is_repeat[is_leaf].mean() == pytest.approx(2 / 3, abs=0.01)


def test_compare_matches_the_command_line(cli, tmp_path):
    cli("generate", "--nodes", 60, "--edges", 200, "-o", "g", "--labels", "l", "--features", "f")
    table = cli("compare", "g", "--labels", "l", "--features", "f", "--seed", 1, "--repeats", 1)
    actual = hopvec.compare(*(tmp_path / name for name in "glf"), seed=1, repeats=1)
    assert len(actual.to_pandas()) == 15
    assert str(actual).startswith("method ")
    assert all(f"{row['method']}\t{row['micro_f1']:.4f}" in table for row in actual)
