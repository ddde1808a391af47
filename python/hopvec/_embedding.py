from __future__ import annotations

from collections.abc import Hashable, Iterator
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._frames import Frame, is_frame
from ._nodes import NodeTable
from ._options import Path, ReadAttributesOptions, RunOptions
from ._run import Run

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Embedding:
    """A vector for each node.

    >>> embedding = Embedding(["a", 7], [[1, 0], [0.5, 2]])
    >>> embedding
    <hopvec.Embedding: 2 nodes, 2 dimensions>
    >>> embedding[7].tolist()
    [0.5, 2.0]
    >>> embedding[[7, "a"]].shape
    (2, 2)
    """

    def __init__(self, nodes: Any, vectors: ArrayLike) -> None:
        array = np.asarray(vectors, np.float32)
        if array.ndim != 2:
            raise ValueError(f"the vectors must be a matrix, not of shape {array.shape}")
        table, names = NodeTable.from_objects(nodes)
        self._set_core(_core.Embedding.from_array(names, array), table)

    def _set_core(self, core: _core.Embedding, nodes: NodeTable) -> None:
        self._core, self._nodes, self._vectors = core, nodes, core.vectors()

    @classmethod
    def _from_core(cls, core: _core.Embedding, nodes: NodeTable | None = None) -> Embedding:
        embedding = cls.__new__(cls)
        embedding._set_core(core, nodes or NodeTable(core.names))
        return embedding

    @classmethod
    def read(cls, path: Path, **options: Unpack[ReadAttributesOptions]) -> Embedding:
        """Reads word2vec text or binary, .npz, Parquet, CSV or TSV. The nodes are strings."""
        run = Run(options)
        return cls._from_core(_core.Embedding.read(path, run.options, run))

    @property
    def nodes(self) -> list[Any]:
        return self._nodes.items

    @property
    def vectors(self) -> NDArray[np.float32]:
        """A row for each of `nodes`. It is a read-only view: copy it to change it."""
        return self._vectors

    @property
    def dimensions(self) -> int:
        return int(self._vectors.shape[1])

    def most_similar(self, node: Hashable, top: int = 10) -> list[tuple[Any, float]]:
        """The nodes with the nearest vectors, each with its cosine.

        >>> Embedding("abc", [[1, 0], [0, 1], [2, 0]]).most_similar("a", top=1)
        [('c', 1.0)]
        """
        indices = np.array([self._get_index(node)], np.uint32)
        neighbors, cosines, _ = _core.similar(self._core, indices, {"top": top}, Run({}))
        return list(zip(self._nodes.select(neighbors).items, cosines.tolist(), strict=True))

    def save(self, path: Path, **options: Unpack[RunOptions]) -> None:
        """Writes .emb, .txt, .bin, .npz, .parquet, .csv or .tsv, depending on the suffix."""
        self._nodes.check_unique_names()
        self._core.save(path, Run.without_options(options))

    def to_gensim(self) -> Any:
        """`KeyedVectors` whose keys are strings, since gensim treats an int as an index."""
        from gensim.models import KeyedVectors

        self._nodes.check_unique_names()
        keyed_vectors = KeyedVectors(self.dimensions)
        keyed_vectors.add_vectors(self._core.names(), self._vectors)
        return keyed_vectors

    def to_pandas(self) -> Any:
        """A data frame with the nodes as its index.

        >>> Embedding(["a"], [[1, 2]]).to_pandas().loc["a"].tolist()
        [1.0, 2.0]
        """
        import pandas as pd

        index = pd.Index(self.nodes, name="node", tupleize_cols=False)
        return pd.DataFrame(self._vectors, index, copy=True)

    def _get_index(self, node: Hashable) -> int:
        return self._nodes.get_index(node, self._core.check_name)

    def __getitem__(self, nodes: Any) -> NDArray[np.float32]:
        """The vector of a node, or a matrix for a list or array of nodes."""
        if isinstance(nodes, Hashable) and not isinstance(nodes, range):
            return np.asarray(self._vectors[self._get_index(nodes)])
        return self._vectors[[self._get_index(node) for node in nodes]]

    def __len__(self) -> int:
        return len(self._vectors)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.nodes)

    def __contains__(self, node: object) -> bool:
        return node in self._nodes.indices

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._vectors, dtype) if copy else np.asarray(self._vectors, dtype)

    def __repr__(self) -> str:
        return f"<hopvec.Embedding: {len(self):,} nodes, {self.dimensions} dimensions>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.nodes, self._vectors)


def to_embedding(vectors: Any) -> Embedding:
    """Converts an `Embedding`, a fitted estimator, a path, gensim's vectors or a data frame."""
    vectors = getattr(vectors, "embedding_", getattr(vectors, "wv", vectors))
    if isinstance(vectors, Embedding):
        return vectors
    if isinstance(vectors, str | PathLike):
        return Embedding.read(vectors)
    if hasattr(vectors, "index_to_key"):
        return Embedding(vectors.index_to_key, vectors.vectors)
    if is_frame(vectors):
        frame, run = Frame(vectors), Run({})
        core = _core.Embedding.read(frame.core, {}, run)
        return Embedding._from_core(core, NodeTable(lambda: frame.find_objects(core.names())))
    raise TypeError(f"a {type(vectors).__name__} has no named vectors; use Embedding(nodes, array)")
