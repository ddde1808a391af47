"""Jobs that need only the graph. The peers read it with Polars, which is their fastest reader."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import hopvec
import igraph
import networkit as nk
import numpy as np
import polars as pl
import scipy.sparse as sp
from restart import RESTART_PROBABILITY, run_power_iteration
from scipy.sparse.csgraph import connected_components

from .job import SurveyContext, SurveyJob, create_timer


def build_adjacency(table: Any, is_directed: bool = False) -> Any:
    """Uses integer IDs as row indices, so the peers skip the name lookup that hopvec performs."""
    endpoints = pl.concat([table[:, 0], table[:, 1]])
    if not endpoints.dtype.is_integer():
        endpoints = endpoints.cast(pl.Categorical(pl.Categories.random())).to_physical()
    weights = table[:, 2].to_numpy() if table.width > 2 else np.ones(len(table))
    node_count = int(endpoints.max()) + 1
    arcs = sp.csr_matrix(
        (weights, tuple(np.split(endpoints.to_numpy(), 2))), shape=(node_count, node_count)
    )
    return arcs if is_directed else arcs + arcs.T


def read_adjacency(edges: Path, is_directed: bool = False) -> Any:
    return build_adjacency(pl.read_csv(edges, separator="\t", has_header=False), is_directed)


def normalize_rows(arcs: Any) -> Any:
    return sp.diags(1 / np.maximum(arcs.sum(axis=1).A1, 1e-300)) @ arcs


def sample_split_pairs(arcs: Any, rng: Any) -> Any:
    """Returns the shuffled edges, and about as many random non-edges."""
    edges = rng.permutation(np.transpose(sp.triu(arcs).nonzero()))
    pairs = rng.integers(arcs.shape[0], size=edges.shape)
    return edges, pairs[arcs[pairs[:, 0], pairs[:, 1]].A1 == 0]


def create_jobs(context: SurveyContext) -> Iterator[SurveyJob]:
    edges = context.dataset.edges
    shape = context.dataset.shape
    graph_arguments = context.graph_arguments
    output_flags = ["-o", context.get_path("out.tsv")]
    start_node = context.read_first_node()
    node_count = context.read_graph().node_count
    edge_count = context.read_graph().edge_count

    def load_matrix() -> Any:
        return read_adjacency(edges, context.is_directed)

    def load_networkit() -> Any:
        arcs = (load_matrix() if context.is_directed else sp.triu(load_matrix())).tocoo()
        graph = nk.Graph(arcs.shape[0], weighted=False, directed=context.is_directed)
        graph.addEdges((arcs.row.astype(np.uint64), arcs.col.astype(np.uint64)))
        return graph

    def rank_with_scipy(is_personalized: bool) -> Any:
        transitions = normalize_rows(load_matrix()).T.tocsr()
        row_count = transitions.shape[0]
        starts = np.full(row_count, 0 if is_personalized else 1 / row_count, float)
        starts[transitions.indices[0]] += is_personalized
        return np.argsort(-run_power_iteration(transitions, starts))

    def find_components() -> Any:
        return connected_components(load_matrix(), context.is_directed, "strong")

    def compute_diameter() -> Any:
        return nk.distance.Diameter(load_networkit(), nk.distance.DiameterAlgo.EXACT).run()

    read_timers = {
        "Polars and SciPy": create_timer(load_matrix),
        "GRAPE": context.create_peer_timer("grape", "read_graph", edges=edges, shape=shape),
    }
    yield SurveyJob(
        "info", ["info", *graph_arguments], lambda: hopvec.info(context.read_graph()), read_timers
    )
    yield SurveyJob(
        "components",
        ["components", *graph_arguments, *output_flags, *["--strong"] * context.is_directed],
        lambda: hopvec.components(context.read_graph(), strong=context.is_directed),
        {"SciPy": create_timer(find_components)},
    )
    yield SurveyJob(
        "diameter",
        ["diameter", *graph_arguments],
        lambda: hopvec.diameter(context.read_graph()),
        {} if context.is_directed else {"NetworKit": create_timer(compute_diameter)},
    )
    pagerank_timers = {"SciPy": create_timer(rank_with_scipy, False)}
    if shape != "weighted":
        rank = nk.centrality.PageRank
        pagerank_timers["NetworKit"] = create_timer(
            lambda: rank(load_networkit(), 1 - RESTART_PROBABILITY, 1e-10).run().scores()
        )
    yield SurveyJob(
        "pagerank",
        ["pagerank", *graph_arguments, *output_flags],
        lambda: hopvec.pagerank(context.read_graph()),
        pagerank_timers,
    )
    yield SurveyJob(
        "rwr",
        ["rwr", *graph_arguments, "--from", start_node, *output_flags],
        lambda: hopvec.rwr(context.read_graph(), start_node),
        {"SciPy": create_timer(rank_with_scipy, True)},
    )
    yield SurveyJob(
        "normalize",
        ["normalize", *graph_arguments, "--by", "row", *output_flags],
        lambda: hopvec.normalize(context.read_graph(), by="row"),
        {"SciPy": create_timer(lambda: normalize_rows(load_matrix()))},
    )
    yield SurveyJob(
        "split",
        ["split", *graph_arguments, "-o", context.get_path("split")],
        lambda: hopvec.split(context.read_graph()),
        {"NumPy": create_timer(lambda: sample_split_pairs(load_matrix(), np.random.default_rng()))},
    )
    walks_path = context.get_path("out.txt")
    for name, bias in [("walk", 1), ("walk, biased", 0.25)]:
        flags = ["--p", bias, "--q", bias, "--num-walks", 1, "-o", walks_path]
        grape = context.create_peer_timer(
            "grape", "generate_walks", edges=edges, shape=shape, bias=bias, num_walks=1
        )
        yield SurveyJob(
            name,
            ["walk", *graph_arguments, *flags],
            lambda: hopvec.walks(context.read_graph(), p=bias, q=bias, num_walks=1),  # noqa: B023
            # GRAPE rejects a directed graph with nodes that have no outgoing edge.
            {} if context.is_directed else {"GRAPE": grape},
        )
    if not shape:
        yield SurveyJob(
            "generate",
            ["generate", "--nodes", node_count, "--edges", edge_count, *output_flags],
            lambda: hopvec.generate(nodes=node_count, edges=edge_count),
            {"igraph": create_timer(igraph.Graph.Static_Power_Law, node_count, edge_count, 2.5)},
        )
