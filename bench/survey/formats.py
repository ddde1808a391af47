"""Reading and writing each format. The time of a command that writes includes reading its input."""

import gzip
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import hopvec
import igraph
import networkx as nx
import numpy as np
import polars as pl
import scipy.io
import scipy.sparse as sp
from gensim.models import KeyedVectors

from .job import SurveyContext, SurveyJob, create_timer
from .structure import build_adjacency

Peer = tuple[str, Callable[..., object]]


def _read_text_table(path: Path) -> Any:
    return build_adjacency(pl.read_csv(path, separator="," if ".csv" in path.suffixes else "\t"))


def _wrap_igraph_reader(read: Any) -> Peer:
    return "igraph", lambda path: read(str(path))


GRAPH_READERS: dict[str, Peer] = {
    "csv": ("Polars and SciPy", _read_text_table),
    "tsv.gz": ("Polars and SciPy", _read_text_table),
    "tsv.zst": ("Polars and SciPy", _read_text_table),
    "parquet": ("Polars and SciPy", lambda path: build_adjacency(pl.read_parquet(path))),
    "npz": ("SciPy", sp.load_npz),
    "mtx": ("SciPy", lambda path: scipy.io.mmread(path).tocsr()),
    "mat": ("SciPy", scipy.io.loadmat),
    "graphml": _wrap_igraph_reader(igraph.Graph.Read_GraphML),
    "gml": _wrap_igraph_reader(igraph.Graph.Read_GML),
    "net": _wrap_igraph_reader(igraph.Graph.Read_Pajek),
    "gexf": ("networkx", nx.read_gexf),
    "adjlist": ("networkx", nx.read_adjlist),
}
VECTOR_READERS: dict[str, Peer] = {
    "npz": ("NumPy", lambda path: dict(np.load(path))),
    "emb": ("gensim", KeyedVectors.load_word2vec_format),
    "bin": ("gensim", partial(KeyedVectors.load_word2vec_format, binary=True)),
    "parquet": ("Polars", lambda path: pl.read_parquet(path)[:, 1:].to_numpy(order="c")),
    "csv": ("Polars", lambda path: pl.read_csv(path)[:, 1:].to_numpy(order="c")),
}


def create_jobs(context: SurveyContext) -> Iterator[SurveyJob]:
    if not context.dataset.shape:
        yield from create_graph_jobs(context)
        yield from create_vector_jobs(context)


def create_graph_jobs(context: SurveyContext) -> Iterator[SurveyJob]:
    graph = context.read_graph()
    arcs = graph.to_scipy()
    pairs = np.transpose(sp.triu(arcs).nonzero())
    table = pl.DataFrame(pairs, ["source", "target"]).cast(pl.String)
    get_igraph = cache(lambda: igraph.Graph(len(graph.nodes), pairs))
    get_networkx = cache(lambda: nx.from_edgelist(pairs.tolist()))
    writers: dict[str, Peer] = {
        "csv": ("Polars", table.write_csv),
        "parquet": ("Polars", partial(table.write_parquet, compression="snappy")),
        "npz": ("SciPy", lambda path: sp.save_npz(path, arcs, compressed=False)),
        "mtx": ("SciPy", lambda path: scipy.io.mmwrite(path, sp.tril(arcs), field="pattern")),
        "graphml": ("igraph", lambda path: get_igraph().write_graphml(str(path))),
    }
    # These write the files to read. Other formats are written by `graph.save`.
    input_writers: dict[str, Callable[[Path], object]] = {
        "tsv.gz": lambda path: path.write_bytes(
            gzip.compress(table.write_csv(separator="\t").encode(), 6)
        ),
        "mat": lambda path: scipy.io.savemat(path, {"network": arcs}),
        "gml": lambda path: get_igraph().write_gml(str(path)),
        "net": lambda path: get_igraph().write_pajek(str(path)),
        "gexf": lambda path: nx.write_gexf(get_networkx(), path),
        "adjlist": lambda path: nx.write_adjlist(get_networkx(), path),
    }
    for suffix, (peer, read) in GRAPH_READERS.items():
        path = context.get_path(f"graph.{suffix}")
        yield SurveyJob(
            f"read a graph, .{suffix}",
            ["info", path],
            partial(hopvec.Graph.read, path),
            {peer: create_timer(read, path)},
            setup=partial(input_writers.get(suffix, graph.save), path),
        )
    for suffix, (peer, write) in writers.items():
        path = context.get_path(f"out.{suffix}")
        yield SurveyJob(
            f"write a graph, .{suffix}",
            ["convert", context.dataset.edges, "-o", path],
            partial(graph.save, path),
            {peer: create_timer(write, path)},
            setup=partial(write, path),
        )


def create_vector_jobs(context: SurveyContext) -> Iterator[SurveyJob]:
    nodes = context.read_graph().nodes
    source = context.get_path("random.npz")
    values = np.random.default_rng(0).standard_normal((len(nodes), 128), np.float32)
    embedding = hopvec.Embedding(nodes, values)
    keyed_vectors = KeyedVectors(128)
    keyed_vectors.add_vectors(nodes, values)

    def build_table() -> Any:
        return pl.DataFrame(values).insert_column(0, pl.Series("node", nodes))

    writers: dict[str, Peer] = {
        "npz": ("NumPy", lambda path: np.savez(path, nodes=np.array(nodes), vectors=values)),
        "emb": ("gensim", keyed_vectors.save_word2vec_format),
        "bin": ("gensim", partial(keyed_vectors.save_word2vec_format, binary=True)),
        "parquet": ("Polars", lambda path: build_table().write_parquet(path, compression="snappy")),
        "csv": ("Polars", lambda path: build_table().write_csv(path)),
    }
    for suffix, (peer, read) in VECTOR_READERS.items():
        path = context.get_path(f"given.{suffix}")
        yield SurveyJob(
            f"read vectors, .{suffix}",
            ["similar", path, nodes[0], "-o", context.get_path("out.tsv")],
            partial(hopvec.Embedding.read, path),
            {peer: create_timer(read, path)},
            setup=partial(embedding.save, path),
        )
    for suffix, (peer, write) in writers.items():
        path = context.get_path(f"out.{suffix}")
        yield SurveyJob(
            f"write vectors, .{suffix}",
            ["convert", source, "-o", path],
            partial(embedding.save, path),
            {peer: create_timer(write, path)},
            setup=partial(embedding.save, source),
        )
