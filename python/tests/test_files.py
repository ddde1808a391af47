"""File interoperability with other libraries, in both directions."""

import json

import hopvec
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from gensim.models import KeyedVectors
from hopvec import Embedding, Graph

NAMES = ["007", "NA", "图", "-1", "C#"]
VECTORS = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)


def build_weighted_graph(directed):
    graph = nx.gnp_random_graph(12, 0.4, seed=1, directed=directed)
    nx.set_edge_attributes(graph, {(a, b): 1 + a + b / 8 for a, b in graph.edges}, "weight")
    return graph


def to_sorted_adjacency(graph):
    order = np.argsort([float(node) for node in graph.nodes])
    return graph.to_scipy().toarray()[np.ix_(order, order)]


def to_igraph(graph):
    copy = igraph.Graph.from_networkx(graph)
    copy.vs["name"] = [str(node) for node in graph]
    del copy.vs["_nx_name"]
    return copy


TABLE_WRITERS = {
    "g.csv": lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path),
    "german.csv": lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(
        path, sep=";", decimal=","
    ),
    "g.parquet": lambda graph, path: nx.to_pandas_edgelist(graph).to_parquet(path),
    "zstd.parquet": lambda graph, path: (
        nx.to_pandas_edgelist(graph)
        .astype({"source": "category"})
        .to_parquet(path, compression="zstd", row_group_size=7)
    ),
    "g.edgelist": nx.write_edgelist,
    "g.txt.gz": nx.write_weighted_edgelist,
}
# Formats that record whether the graph is directed, or imply it by asymmetry.
DIRECTION_AWARE_WRITERS = {
    "g.graphml": nx.write_graphml,
    "g.gml": nx.write_gml,
    "g.gexf": nx.write_gexf,
    "g.net": nx.write_pajek,
    "g.json": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph))),
    "igraph.graphml": lambda graph, path: to_igraph(graph).write(str(path)),
    "igraph.gml": lambda graph, path: to_igraph(graph).write(str(path)),
    "g.mtx": lambda graph, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph)),
    "g.mat": lambda graph, path: scipy.io.savemat(
        path, {"network": nx.to_scipy_sparse_array(graph)}, do_compression=True
    ),
    "csr.npz": lambda graph, path: sp.save_npz(path, nx.to_scipy_sparse_array(graph)),
    "csc.npz": lambda graph, path: sp.save_npz(path, nx.to_scipy_sparse_array(graph).tocsc()),
    "coo.npz": lambda graph, path: sp.save_npz(path, nx.to_scipy_sparse_array(graph).tocoo()),
    "matrix.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", TABLE_WRITERS | DIRECTION_AWARE_WRITERS)
def test_graphs_written_by_other_libraries_are_read(name, directed, tmp_path):
    network = build_weighted_graph(directed)
    (TABLE_WRITERS | DIRECTION_AWARE_WRITERS)[name](network, tmp_path / name)
    graph = Graph.read(tmp_path / name, directed=directed and name in TABLE_WRITERS)
    assert graph.directed == directed
    assert np.array_equal(to_sorted_adjacency(graph), nx.to_numpy_array(network))


@pytest.mark.parametrize("directed", [False, True])
def test_other_libraries_read_saved_graphs(directed, tmp_path):
    network = build_weighted_graph(directed)
    graph_class = type(network)
    readers = {
        "g.csv": lambda path: nx.from_pandas_edgelist(
            pd.read_csv(path), edge_attr="weight", create_using=graph_class
        ),
        "g.parquet": lambda path: nx.from_pandas_edgelist(
            pd.read_parquet(path), edge_attr="weight", create_using=graph_class
        ),
        "g.edgelist": lambda path: nx.read_edgelist(path, create_using=graph_class),
        "g.graphml": nx.read_graphml,
        "g.mtx": lambda path: nx.from_scipy_sparse_array(
            scipy.io.mmread(path), create_using=graph_class
        ),
    }
    for name, read in readers.items():
        Graph(network).save(tmp_path / name)
        assert np.array_equal(
            to_sorted_adjacency(Graph(read(tmp_path / name))), nx.to_numpy_array(network)
        )


def test_other_libraries_read_saved_vectors(tmp_path):
    for name in ["v.emb", "v.bin", "v.npz", "v.csv", "v.parquet"]:
        Embedding(NAMES, VECTORS).save(tmp_path / name)
    for name in ["v.emb", "v.bin"]:
        keyed_vectors = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name == "v.bin")
        assert keyed_vectors.index_to_key == NAMES
        assert np.array_equal(keyed_vectors.vectors, VECTORS)
    stored = np.load(tmp_path / "v.npz", allow_pickle=False)
    assert stored["nodes"].tolist() == NAMES
    assert np.array_equal(stored["vectors"], VECTORS)
    csv_table = pd.read_csv(tmp_path / "v.csv", dtype={"node": str}, na_filter=False)
    for table in [csv_table, pd.read_parquet(tmp_path / "v.parquet")]:
        assert table.node.tolist() == NAMES
        assert np.array_equal(table.iloc[:, 1:].to_numpy(np.float32), VECTORS)


def test_vectors_written_by_other_libraries_are_read(tmp_path):
    keyed_vectors = Embedding(NAMES, VECTORS).to_gensim()
    keyed_vectors.save_word2vec_format(tmp_path / "v.txt")
    keyed_vectors.save_word2vec_format(tmp_path / "v.bin", binary=True)
    np.savez_compressed(tmp_path / "v.npz", nodes=NAMES, vectors=VECTORS.astype(float))
    pd.DataFrame(VECTORS, NAMES).to_csv(tmp_path / "v.csv")
    pd.DataFrame({"node": NAMES, "vector": list(VECTORS)}).to_parquet(tmp_path / "v.parquet")
    for path in tmp_path.iterdir():
        embedding = Embedding.read(path)
        assert embedding.nodes == NAMES, path
        assert np.array_equal(embedding, VECTORS), path


def test_large_vector_files_are_read_and_validated_in_every_layout(tmp_path):
    values = np.random.default_rng(1).standard_normal((9000, 70), np.float32)
    nodes = [f"n{index}" for index in range(len(values))]
    wide_frame = pd.DataFrame(values, pd.Index(nodes, name="node")).rename(columns="x{}".format)
    list_frame = pd.DataFrame({"node": nodes, "x": list(values[:, :-1]), "last": values[:, -1]})
    wide_frame.to_parquet(tmp_path / "index last.parquet")
    wide_frame.astype(float).reset_index().to_parquet(
        tmp_path / "groups.parquet", row_group_size=4001
    )
    list_frame.to_parquet(tmp_path / "lists.parquet")
    wide_frame.to_csv(tmp_path / "v.csv")
    np.savez(tmp_path / "v.npz", nodes=nodes, vectors=np.asfortranarray(values).astype(">f8"))
    for path in tmp_path.iterdir():
        embedding = Embedding.read(path)
        assert embedding.nodes == nodes, path.name
        assert np.array_equal(embedding.vectors, values), path.name

    def assert_rejected(name, message):
        with pytest.raises(ValueError, match=message):
            Embedding.read(tmp_path / name)

    wide_frame.rename(index={"n8000": "n1"}).to_csv(tmp_path / "v.csv")
    assert_rejected("v.csv", 'line 8002: "n1" is listed twice')
    wide_frame.iloc[8000, 3] = None
    wide_frame.to_parquet(tmp_path / "v.parquet")
    assert_rejected("v.parquet", "row 8001: .* not a number")
    list_frame.at[7000, "x"], list_frame.at[7001, "x"] = values[0], values[0, :-2]
    list_frame.to_parquet(tmp_path / "v.parquet")
    assert_rejected("v.parquet", "row 7001: the list has 70 numbers")
    corrupted = bytearray((tmp_path / "v.npz").read_bytes())
    corrupted[len(corrupted) // 2] ^= 1
    (tmp_path / "v.npz").write_bytes(corrupted)
    assert_rejected("v.npz", "damaged")


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(3, 9, 2, name="gene"), pd.Index([3, 5, 7], name="gene") + [0, 0, 1]]
)
def test_pandas_index_in_parquet_supplies_the_node_names(index, tmp_path):
    path = tmp_path / "t.parquet"
    names = list(map(str, index))
    pd.DataFrame({"age": [10, 20, 30], "y": [0.5, 1.5, 2.5]}, index).to_parquet(path)
    assert hopvec.read_features(path).nodes == Embedding.read(path).nodes == names
    pd.DataFrame({"a": ["x", "y", "z"], "b": ["y", "z", "x"]}, index).to_parquet(path)
    assert Graph.read(path).nodes == ["x", "y", "z"]


def test_adjacency_frame_in_parquet_is_read_as_a_graph(tmp_path):
    for graph in [nx.karate_club_graph(), nx.les_miserables_graph()]:
        nx.to_pandas_adjacency(graph).to_parquet(tmp_path / "a.parquet")
        actual = Graph.read(tmp_path / "a.parquet")
        assert (actual.nodes, actual.edge_count) == (list(map(str, graph)), len(graph.edges))


def test_brotli_compression_is_rejected(tmp_path):
    edges = nx.to_pandas_edgelist(nx.les_miserables_graph())
    edges.to_parquet(tmp_path / "a.parquet", compression="brotli")
    with pytest.raises(ValueError, match="Brotli"):
        Graph.read(tmp_path / "a.parquet")


def test_labels_and_features_are_read_from_parquet(tmp_path):
    table = pd.DataFrame({"id": [5, 6], "age": [20.0, 40.0], "label": ["x", None]})
    table.to_parquet(tmp_path / "n.parquet")
    assert hopvec.read_labels(tmp_path / "n.parquet").to_dict() == {"5": ["x"], "6": []}
    features = hopvec.read_features(tmp_path / "n.parquet").to_scipy()
    assert features.toarray().tolist() == [[20], [40]]


def test_arrays_of_edges_and_structs_are_read(tmp_path):
    pairs = np.array([[0, 1, 2], [1, 2, 3]])
    np.savez(tmp_path / "index.npz", edge_index=pairs, edge_weight=[1, 1, 1], x=np.eye(4))
    np.savez(tmp_path / "rows.npz", edges=pairs.T)
    scipy.io.savemat(tmp_path / "index.mat", {"edge_index": pairs})
    expected = nx.to_numpy_array(nx.path_graph(4))
    scipy.io.savemat(tmp_path / "struct.mat", {"Problem": {"id": 1, "A": sp.csc_array(expected)}})
    for path in tmp_path.iterdir():
        assert np.array_equal(to_sorted_adjacency(Graph.read(path)), expected), path.name


def test_npz_reads_half_precision_and_refuses_pickled_names(tmp_path):
    np.savez(tmp_path / "v.npz", nodes=["a"], vectors=np.array([[1, 0.5]], np.float16))
    assert Embedding.read(tmp_path / "v.npz").vectors.tolist() == [[1, 0.5]]
    np.savez(tmp_path / "g.npz", adj=np.ones((2, 2)), nodes=np.array(["1", "0"], object))
    with pytest.raises(ValueError, match="pickled"):
        Graph.read(tmp_path / "g.npz")
