"""The use of estimators in scikit-learn's pipelines."""

import hopvec
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

GRAPH, LABELS, _ = hopvec.generate(nodes=120, edges=900, communities=3, mixing=0.05, seed=1)
EDGES = np.random.default_rng(0).permutation(np.column_stack(GRAPH.to_scipy().nonzero()))


def build_estimator():
    return hopvec.DeepWalk(dimensions=8, num_walks=5, seed=1)


def test_a_pipeline_refuses_labels_in_another_order():
    pipeline = make_pipeline(build_estimator(), LogisticRegression())
    labels = np.asarray(LABELS)
    for graph, y in [(EDGES, labels), (GRAPH, pd.Series(labels)[::-1])]:
        with pytest.raises(ValueError, match="NodeEncoder"):
            pipeline.fit(graph, y)
    assert pipeline.fit(GRAPH, labels).score(GRAPH, labels) > 0.9


def test_node_encoder_pairs_each_row_with_its_node():
    nodes = np.random.default_rng(1).permutation(120)
    table = pd.DataFrame({"account": nodes, "age": nodes % 7})
    encoder = make_column_transformer((hopvec.NodeEncoder(build_estimator(), EDGES), ["account"]))
    pipeline = make_pipeline(encoder, LogisticRegression()).set_output(transform="pandas")
    grid = {"columntransformer__nodeencoder__estimator__dimensions": [6]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(table, np.asarray(LABELS)[nodes])
    assert search.best_score_ > 0.9
    assert search.best_estimator_[0].transform(table).columns[-1] == "nodeencoder__account_5"


def test_node_encoder_matches_formatted_ids_and_rejects_unknown_ones():
    encoder = hopvec.NodeEncoder(build_estimator(), [("1", "2"), ("2", "3")]).fit([[1, 2]])
    expected = encoder.estimator_.embedding_[["3", "1"]].reshape(1, 16)
    assert np.array_equal(encoder.transform(np.array([[3.0, 1.0]])), expected)
    with pytest.raises(KeyError, match='no node "9"'):
        encoder.transform([[1, 9]])


def test_set_output_names_the_rows():
    frame = build_estimator().set_output(transform="pandas").fit_transform([("b", "a")])
    assert (list(frame.index), frame.columns[0]) == (["b", "a"], "x0")


def test_transform_before_fit_raises_the_usual_error():
    for transformer in [build_estimator(), hopvec.NodeEncoder(build_estimator(), EDGES)]:
        with pytest.raises(NotFittedError):
            transformer.transform([(0, 1)])
