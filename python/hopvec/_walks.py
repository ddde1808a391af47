from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._graph import to_graph
from ._options import WalkOptions
from ._run import Run
from ._schema import document_options

if TYPE_CHECKING:
    from typing_extensions import Unpack

Walks = NDArray[np.int32]


@overload
def walks(graph: Any, *, batch_size: None = None, **options: Unpack[WalkOptions]) -> Walks: ...
@overload
def walks(graph: Any, *, batch_size: int, **options: Unpack[WalkOptions]) -> Iterator[Walks]: ...
@document_options("walk")
def walks(
    graph: Any, *, batch_size: int | None = None, **options: Unpack[WalkOptions]
) -> Walks | Iterator[Walks]:
    """Random walks, one per row, as indices into `Graph(graph).nodes`.

    A walk that reaches a node without outgoing edges is padded with -1. With `batch_size`, the
    result is an iterator that lazily generates the same walks, in arrays of at most that many rows.

    >>> from hopvec import Graph
    >>> chain = Graph([("a", "b"), ("b", "c")], directed=True)
    >>> sorted(walks(chain, num_walks=1, walk_length=3).tolist())
    [[0, 1, 2], [1, 2, -1], [2, -1, -1]]
    """
    if batch_size is not None and batch_size < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")
    run = Run(options)
    walker = _core.walk(to_graph(graph, run)._core, run.options, run)
    walk_count, walk_length = walker.shape

    def generate_batch(start: int, size: int) -> Walks:
        indices = walker.generate_padded_walks(start, min(start + size, walk_count), run)
        return indices.view(np.int32).reshape(-1, walk_length)

    if batch_size is None:
        return generate_batch(0, walk_count)
    return (generate_batch(start, batch_size) for start in range(0, walk_count, batch_size))
