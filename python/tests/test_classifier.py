import io
import json
import pickle

import hopvec
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hopvec import NodeClassifier
from sklearn.metrics import (
    average_precision_score,
    precision_recall_fscore_support,
    roc_auc_score,
)

EDGES, LABELS = "examples/edges.tsv", "examples/labels.tsv"
NODE_COUNT = 1200
SPLIT = {node: ["train", "train", "train", "val", "test"][node % 5] for node in range(NODE_COUNT)}
TEST_NODES = [node for node, part in SPLIT.items() if part == "test"]


@pytest.fixture(scope="module")
def task():
    """A node is risky if the mean feature of its predecessors is high. Neighbours are unrelated."""
    graph = nx.gnm_random_graph(NODE_COUNT, 4 * NODE_COUNT, seed=1, directed=True)
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(NODE_COUNT, 3)), columns=[*"abc"])
    means = {node: features["a"][list(graph.predecessors(node))].mean() for node in graph}
    labels = {node: "risky" if mean > 0.4 else "safe" for node, mean in means.items()}
    classifier = NodeClassifier(seed=1).fit(graph, labels, features=features, split=SPLIT)
    return graph, labels, features, classifier


def test_scores_match_scikit_learn_and_beat_the_baselines(task):
    _, labels, _, classifier = task
    truth, scores = [labels[node] for node in TEST_NODES], classifier.scores_
    is_risky = np.array(truth) == "risky"
    risks = classifier.predict_proba(TEST_NODES)[:, classifier.classes_.index("risky")]
    assert scores["roc_auc"] == pytest.approx(roc_auc_score(is_risky, risks))
    assert scores["average_precision"] == pytest.approx(average_precision_score(is_risky, risks))
    assert scores["roc_auc"] > 0.97 and scores["features_roc_auc"] < 0.65
    assert scores["baseline_micro_f1"] == pytest.approx(1 - is_risky.mean())
    assert risks.mean() == pytest.approx(is_risky.mean(), abs=0.03)
    actual = pd.DataFrame(scores["classes"]).set_index("label").sort_index()
    expected = precision_recall_fscore_support(truth, classifier.predict(TEST_NODES))
    assert np.allclose(actual[["precision", "recall", "f1", "support"]].T, expected)
    assert "importance: neighbours' features" in classifier.report_


def test_neither_test_labels_nor_workers_change_a_prediction(task):
    graph, labels, features, classifier = task
    changed = {node: "other" for node in TEST_NODES}
    changed |= {node: label for node, label in labels.items() if node not in changed}
    other = NodeClassifier(seed=1, workers=1).fit(graph, changed, features=features, split=SPLIT)
    columns = [other.classes_.index(label) for label in classifier.classes_]
    assert np.array_equal(other.predict_proba()[:, columns], classifier.predict_proba())


def test_shuffled_labels_score_at_chance_level(task):
    graph, labels, features, _ = task
    shuffled = dict(enumerate(np.random.default_rng(0).permutation([*labels.values()]).tolist()))
    classifier = NodeClassifier(seed=1).fit(graph, shuffled, features=features, split=SPLIT)
    assert classifier.scores_["roc_auc"] == pytest.approx(0.5, abs=0.13)
    assert classifier.predict_proba(TEST_NODES)[:, 0].std() < 0.1


def test_a_saved_model_labels_new_nodes(task, tmp_path):
    _, _, features, classifier = task
    classifier.save(tmp_path)
    for copy in (pickle.loads(pickle.dumps(classifier)), NodeClassifier.load(tmp_path)):
        assert np.allclose(copy.predict_proba(), classifier.predict_proba(), atol=1e-5)
    order = features["a"].argsort().tolist()
    arcs = [(source, 5000) for source in order[-3:]] + [(source, 5001) for source in order[:3]]
    assert copy.update(add=arcs).predict([5000, 5001]).tolist() == ["risky", "safe"]


def test_several_labels_and_rare_labels():
    labels = pd.read_csv(LABELS, sep="\t", dtype=str).set_index("node").iloc[:, 0].to_dict()
    several = {node: [label, f"odd {int(label) % 2}"] for node, label in labels.items()}
    split = {node: "test" if int(node) % 3 == 0 else "train" for node in labels}
    scores = NodeClassifier(seed=1).fit(EDGES, several, split=split).scores_
    assert scores["thresholded_micro_f1"] > 0.9
    assert NodeClassifier().fit(EDGES, {"7": "a", "12": "b"}).predict(["7"]).tolist() == ["a"]
    with pytest.raises(ValueError, match="2 distinct labels"):
        NodeClassifier().fit(EDGES, {"7": "a", "12": "a"})
    with pytest.raises(ValueError, match='every training node has the label "a"'):
        NodeClassifier().fit(EDGES, {"7": "a", "12": "b"}, split={"7": "train", "12": "test"})
    with pytest.raises(ValueError, match="labels"):
        NodeClassifier().fit(EDGES, {"x": "a", "y": "b"})


def test_the_tables_of_the_command_agree(cli, tmp_path):
    cli(
        "generate",
        "--nodes",
        80,
        "--edges",
        300,
        "--communities",
        2,
        "--seed",
        1,
        "-o",
        "g",
        "--labels",
        "l",
        "--features",
        "f",
    )
    (tmp_path / "s").write_text("".join(f"{node},{SPLIT[node]}\n" for node in range(80)))
    cli("embed", "auto", "g", "-o", "v.npz")
    for inputs in (["--graph", "g"], ["--features", "f"], ["v.npz"], ["v.npz", "--graph", "g"]):
        command = ["classify", *inputs, "--labels", "l", "--split", "s", "--seed", 1]
        tables = [cli(*command, *flags) for flags in (["--probabilities"], ["--positive-label", 1])]
        wide, ranked = (pd.read_csv(io.StringIO(text), sep="\t", index_col=0) for text in tables)
        assert ranked["probability"].is_monotonic_decreasing and len(ranked) == 80
        assert np.allclose(wide["1"][ranked.index], ranked["probability"])
        assert np.allclose(wide.sum(axis=1), 1)
    options = ["--labels", "l", "--features", "f", "--split", "s", "--json"]
    for command in (["gcn", "g"], ["evaluate", "nodes", "v.npz"]):
        scores = json.loads(cli(*command, *options))
        assert min(scores["roc_auc"], scores["features_roc_auc"]) > 0.6 and scores["classes"]
    rows = hopvec.compare(*(tmp_path / name for name in "gl"), split=tmp_path / "s", methods="auto")
    assert rows[0]["micro_f1"] > 0.8 and any(row["roc_auc"] for row in rows)


@pytest.mark.parametrize("classes", [[0, 1], [False, True], [0.5, 2.5], ["a", "b"]])
def test_classes_are_sorted_and_keep_their_type(classes, tmp_path):
    graph = nx.barbell_graph(15, 0)
    classifier = NodeClassifier(seed=1).fit(graph, {node: classes[node < 15] for node in graph})
    assert classifier.scores_["validation"]["accuracy"] == 1 and "too few" in classifier.report_
    classifier.save(tmp_path)
    for model in (classifier, hopvec.load(tmp_path)):
        assert repr(model.classes_) == repr(classes) and model.predict_proba([0])[0, 1] > 0.5
        assert model.predict([29, 0]).tolist() == classes


def test_a_second_test_label_does_not_change_the_task(cli, tmp_path):
    cli("generate", "--nodes", 60, "--edges", 200, "--seed", 1, "-o", "g", "--labels", "l")
    cli("embed", "auto", "g", "-o", "v.npz")
    (tmp_path / "s").write_text("".join(f"{node},{SPLIT[node]}\n" for node in range(60)))
    (tmp_path / "more").write_text((tmp_path / "l").read_text() + "4\t0\n4\t1\n")
    for command in (["gcn", "g", "--seed", 1], ["classify", "v.npz"]):
        first, second = (cli(*command, "--labels", name, "--split", "s") for name in ("l", "more"))
        assert first == second
