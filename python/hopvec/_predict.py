"""Nearest neighbours, node classification and link prediction from an embedding."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._attributes import to_labels
from ._embedding import to_embedding
from ._graph import to_graph
from ._interactions import list_ids
from ._options import LinksOptions, RunOptions, SimilarOptions
from ._rankings import Rankings, build_rankings
from ._run import Run
from ._schema import document_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


@document_options("similar")
def similar(
    vectors: Any, nodes: Iterable[Any] | None = None, **options: Unpack[SimilarOptions]
) -> Rankings:
    """The nearest neighbours by cosine, best first, of each of `nodes`; by default, of all.

    >>> from hopvec import Embedding
    >>> similar(Embedding("abc", [[1, 0], [0, 1], [2, 0]]), top=1)["c"]
    NodeValues({'a': 1})
    """
    run, embedding = Run(options), to_embedding(vectors)
    queries = embedding.nodes if nodes is None else list_ids(nodes)
    indices = np.fromiter(map(embedding._get_index, queries), np.uint32)
    rankings = _core.similar(embedding._core, indices, run.options, run)
    return build_rankings(queries, embedding._nodes, rankings)


class Prediction(NamedTuple):
    node: Any
    label: Any
    probability: float


def to_predictions(columns: Any, nodes: list[Any], classes: list[Any]) -> list[Prediction]:
    """`columns` has the node indices, the class indices and the probabilities."""
    rows = zip(*columns, strict=True)
    return [Prediction(nodes[node], classes[label], value) for node, label, value in rows]


def classify(vectors: Any, labels: Any, **options: Unpack[RunOptions]) -> list[Prediction]:
    """Predicts the labels of the unlabelled nodes. `pandas.DataFrame` accepts the result.

    >>> from hopvec import Embedding
    >>> classify(Embedding("abc", [[1], [-1], [2]]), {"a": "right", "b": "left"})[0][:2]
    ('c', 'right')
    """
    run, embedding = Run.without_options(options), to_embedding(vectors)
    core, classes = to_labels(labels, embedding)
    return to_predictions(_core.classify(embedding._core, core, run), embedding.nodes, classes)


@overload
def links(
    vectors: Any = None,
    graph: Any = None,
    *,
    nodes: Iterable[Any] | None = None,
    pairs: None = None,
    **options: Unpack[LinksOptions],
) -> Rankings: ...
@overload
def links(
    vectors: Any = None, graph: Any = None, *, pairs: Iterable[Any], **options: Unpack[LinksOptions]
) -> NDArray[np.float64]: ...
@document_options("links")
def links(
    vectors: Any = None,
    graph: Any = None,
    *,
    nodes: Iterable[Any] | None = None,
    pairs: Iterable[Any] | None = None,
    **options: Unpack[LinksOptions],
) -> Rankings | NDArray[np.float64]:
    """The `top` most probable missing edges of each of `nodes`, by default all, or the probability
    of each of `pairs`. Call it as `links(graph)` or `links(vectors, graph)`.

    >>> len(links("examples/edges.tsv", top=3)["7"])
    3
    """
    if graph is None:
        vectors, graph = None, vectors
    run = Run(options)
    embedding, graph = (
        None if vectors is None else to_embedding(vectors)._core,
        to_graph(graph, run),
    )
    if pairs is None:
        queries = graph.nodes if nodes is None else list_ids(nodes)
        sources = None if nodes is None else [*map(graph._get_index, queries)]
        rankings = _core.suggest_links(embedding, graph._core, sources, run.options, run)
        return build_rankings(queries, graph._nodes, rankings)
    if nodes is not None:
        raise ValueError("nodes cannot be used with pairs")
    rows = pairs.to_numpy().tolist() if hasattr(pairs, "to_numpy") else list(pairs)
    if any(isinstance(row, str) for row in rows):
        raise TypeError("each pair must be two nodes, as in pairs=[(a, b)]")
    indices = [(graph._get_index(a), graph._get_index(b)) for a, b in rows]
    return _core.score_pairs(embedding, graph._core, indices, run.options, run)
