import inspect
import pickle

import hopvec
import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

METHODS = [
    hopvec.Auto,
    hopvec.Propagate,
    hopvec.DeepWalk,
    hopvec.Node2Vec,
    hopvec.LINE,
    hopvec.SDNE,
    hopvec.MHRWAE,
]
EDGES = [(7, "7"), ("7", "a"), ("a", 7)]


@pytest.mark.parametrize("method", METHODS)
def test_estimators_survive_clone_and_pickle(method):
    model = method(dimensions=np.int64(8), seed=1).fit(EDGES)
    assert not hasattr(clone(model), "embedding_")
    assert clone(model).get_params() == model.get_params()
    assert np.array_equal(clone(model).fit_transform(EDGES), model.embedding_.vectors)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.embedding_["7"], model.embedding_.vectors[1])
    assert inspect.signature(method).parameters["dimensions"].default == 128


@pytest.mark.parametrize("method", METHODS)
def test_a_pipeline_finds_the_communities(method):
    graph, labels, _ = hopvec.generate(nodes=200, edges=1500, communities=4, mixing=0.1, seed=1)
    pipeline = make_pipeline(method(dimensions=16, seed=1), KMeans(4, n_init=5, random_state=0))
    assert adjusted_rand_score(labels, pipeline.fit_predict(graph)) > 0.95


def test_python_and_the_command_line_give_the_same_vectors(cli, tmp_path):
    cli("generate", "--nodes", 300, "--edges", 900, "-o", "g.tsv")
    cli("embed", "node2vec", "g.tsv", "--q", 0.5, "--seed", 3, "-o", "v.npz")
    stored = np.load(tmp_path / "v.npz")
    for data in [tmp_path / "g.tsv", np.loadtxt(tmp_path / "g.tsv", int, skiprows=1)]:
        embedding = hopvec.Node2Vec(q=0.5, seed=3, workers=3).fit(data).embedding_
        assert list(map(str, embedding.nodes)) == stored["nodes"].tolist()
        assert np.array_equal(embedding.vectors, stored["vectors"])


def test_vectors_are_a_view_that_outlives_its_model():
    model = hopvec.DeepWalk(seed=1).fit(EDGES)
    vectors, expected = model.embedding_.vectors, model.embedding_.vectors.copy()
    assert np.shares_memory(vectors, model.embedding_[7]) and not vectors.flags.owndata
    del model
    assert np.array_equal(vectors, expected) and vectors.dtype == np.float32


def test_an_unknown_node_is_a_key_error_with_a_hint():
    embedding = hopvec.Embedding(["alice", 7], [[1], [2]])
    with pytest.raises(KeyError, match='nearest names are "alice"'):
        embedding["Alice"]
    with pytest.raises(KeyError, match="but there is 7"):
        embedding["7"]


def test_vectors_convert_to_gensim_and_pandas():
    embedding = hopvec.DeepWalk().fit(nx.karate_club_graph()).embedding_
    assert np.array_equal(embedding.to_gensim()["33"], embedding[33])
    assert np.array_equal(embedding.to_pandas().loc[33], embedding[33])


def test_walks_follow_edges_and_do_not_depend_on_batch_size():
    graph = nx.gnp_random_graph(30, 0.08, seed=1, directed=True)
    walks = hopvec.walks(graph, walk_length=12, q=2, seed=1)
    assert walks.shape == (300, 12) and (walks == -1).any()
    steps = zip(walks[:, :-1].ravel().tolist(), walks[:, 1:].ravel().tolist(), strict=True)
    assert all(graph.has_edge(a, b) if b >= 0 else a < 0 or not graph[a] for a, b in steps)
    batches = list(hopvec.walks(graph, batch_size=70, walk_length=12, q=2, seed=1))
    assert len(batches) == 5 and np.array_equal(np.vstack(batches), walks)


def test_sequences_from_lists_and_from_a_file_agree(tmp_path):
    (tmp_path / "s.txt").write_text("1 2 3\n3 4\n")
    from_lists = hopvec.embed_sequences([[1, 2, 3], np.array([3, 4])], seed=1)
    assert from_lists.nodes == [1, 2, 3, 4]
    assert np.array_equal(from_lists, hopvec.embed_sequences(tmp_path / "s.txt", seed=1))
