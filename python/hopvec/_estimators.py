"""The unsupervised estimators, and `load`. Pickles refer to this module by name."""

from __future__ import annotations

import json
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _columns, _core, _gcn  # noqa: F401 (registers GCN for `load`)
from ._embedding import Embedding
from ._estimator import Estimator, try_parse_integers
from ._nodes import NodeTable
from ._options import (
    AutoOptions,
    DeepwalkOptions,
    EmbedSequencesOptions,
    GaeOptions,
    LineOptions,
    MhrwaeOptions,
    NeatVgaOptions,
    Node2vecOptions,
    Path,
    PropagateOptions,
    RunOptions,
    SdneOptions,
    VgaeOptions,
)
from ._recommender import Recommender
from ._run import Run
from ._schema import document_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Auto(Estimator, method="auto"):
    """The recommended method, which needs no tuning. `report_` lists the settings that it chose.

    >>> Auto(num_walks=9).fit([("a", "b"), ("b", "c")]).report_
    'auto chose DeepWalk with 9 walks per node, then smoothing'
    """

    def __init__(self, **options: Unpack[AutoOptions]) -> None:
        super().__init__(**options)


@document_options("auto")
def embed(graph: Any, features: Any = None, **options: Unpack[AutoOptions]) -> Embedding:
    """Trains `Auto`, the recommended method, and returns its embedding.

    >>> embed("examples/edges.tsv", features="examples/features.tsv")
    <hopvec.Embedding: 300 nodes, 128 dimensions>
    """
    return Auto(**options).fit(graph, features=features).embedding_


class Propagate(Estimator, method="propagate"):
    """Random vectors, repeatedly averaged over neighbors and whitened. It needs no walks.

    >>> Propagate(dimensions=8, iterations=5).fit([("a", "b"), ("b", "c")]).report_
    'propagated for 5 iterations'
    """

    def __init__(self, **options: Unpack[PropagateOptions]) -> None:
        super().__init__(**options)


class DeepWalk(Estimator, method="deepwalk"):
    """Skip-gram on random walks that follow edges by weight (Perozzi et al. 2014).

    >>> DeepWalk(dimensions=8).fit_transform([("a", "b"), ("b", "c")]).shape
    (3, 8)
    """

    def __init__(self, **options: Unpack[DeepwalkOptions]) -> None:
        super().__init__(**options)


class Node2Vec(Estimator, method="node2vec"):
    """Skip-gram on random walks that are biased by `p` and `q` (Grover and Leskovec 2016).

    >>> Node2Vec(p=0.25, q=4).set_params(seed=1)
    Node2Vec(p=0.25, q=4, seed=1)
    """

    def __init__(self, **options: Unpack[Node2vecOptions]) -> None:
        super().__init__(**options)


class LINE(Estimator, method="line"):
    """Skip-gram on single edges, for first- and second-order proximity (Tang et al. 2015).

    >>> LINE(order="second", dimensions=8).fit_transform([("a", "b"), ("b", "c")]).shape
    (3, 8)
    """

    def __init__(self, **options: Unpack[LineOptions]) -> None:
        super().__init__(**options)


class SDNE(Estimator, method="sdne"):
    """A deep autoencoder of the rows of the adjacency matrix (Wang, Cui and Zhu 2016).

    >>> list(SDNE(hidden=[32, 16], dimensions=8).fit([("a", "b"), ("b", "c")]).losses_)
    ['reconstruction', 'first_order', 'penalty']
    """

    def __init__(self, **options: Unpack[SdneOptions]) -> None:
        super().__init__(**options)


class GAE(Estimator, method="gae"):
    """Graph convolutions trained to reconstruct the edges (Kipf and Welling 2016).

    >>> GAE().fit("examples/edges.tsv", features="examples/features.tsv").embedding_
    <hopvec.Embedding: 300 nodes, 16 dimensions>
    """

    def __init__(self, **options: Unpack[GaeOptions]) -> None:
        super().__init__(**options)


class VGAE(Estimator, method="vgae"):
    """The variational form of `GAE`.

    >>> VGAE().fit("examples/edges.tsv", features="examples/features.tsv").embedding_
    <hopvec.Embedding: 300 nodes, 16 dimensions>
    """

    def __init__(self, **options: Unpack[VgaeOptions]) -> None:
        super().__init__(**options)


class MHRWAE(Estimator, method="mhrwae"):
    """Vectors that predict the features along Metropolis-Hastings walks (Chen et al. 2022).

    >>> MHRWAE().fit("examples/edges.tsv", features="examples/features.tsv").embedding_
    <hopvec.Embedding: 300 nodes, 128 dimensions>
    """

    def __init__(self, **options: Unpack[MhrwaeOptions]) -> None:
        super().__init__(**options)


class NeatVGA(Estimator, method="neat-vga"):
    """A variational autoencoder of both the edges and the vectors of `MHRWAE` (Chen et al. 2022).

    >>> NeatVGA().fit("examples/edges.tsv", features="examples/features.tsv").embedding_
    <hopvec.Embedding: 300 nodes, 64 dimensions>
    """

    def __init__(self, **options: Unpack[NeatVgaOptions]) -> None:
        super().__init__(**options)


@document_options("embed sequences")
def embed_sequences(sequences: Any, **options: Unpack[EmbedSequencesOptions]) -> Embedding:
    """Skip-gram on your own sequences: a file with one per line, or lists of hashable objects.

    >>> embed_sequences([["tea", "milk"], ["tea", "lemon", "honey"]], dimensions=4)
    <hopvec.Embedding: 4 nodes, 4 dimensions>
    """
    run = Run(options)
    if isinstance(sequences, str | PathLike):
        return Embedding._from_core(_core.embed_sequences(sequences, run.options, run))
    rows = list(sequences)
    if any(isinstance(row, str) for row in rows):
        raise TypeError("each sequence must be a list of nodes, not a string; split it first")
    rows = [_columns.to_list(row) for row in rows]
    nodes, indices = _columns.factorize(chain.from_iterable(rows))
    table, names = NodeTable.from_objects(nodes)
    source = (names, indices, np.fromiter(map(len, rows), np.int64))
    return Embedding._from_core(_core.embed_sequences(source, run.options, run), table)


def load(folder: Path, **options: Unpack[RunOptions]) -> Any:
    """Reads the estimator or `Recommender` that `save`, or the command line's `--model`, wrote.

    Nodes are ints if all of them were ints, and otherwise strings. Labels are strings."""
    if _core.is_recommender(folder):
        return Recommender.load(folder, **options)
    result = _core.Model.load(folder, Run.without_options(options))
    saved_options = json.loads(result.model.options)
    estimator = Estimator._by_method[saved_options.pop("method")](**saved_options, **options)
    names = result.model.embedding().names()
    nodes = try_parse_integers(names) if result.model.has_integer_nodes else names
    estimator._set_result(result, NodeTable(lambda: nodes), "")
    return estimator
