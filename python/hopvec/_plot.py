"""Maps of embeddings."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._attributes import to_labels
from ._columns import is_missing
from ._embedding import Embedding, to_embedding
from ._frames import Frame, is_frame
from ._graph import to_graph
from ._options import Path, PlotOptions
from ._run import Run
from ._schema import document_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Map:
    """`nodes` and their `coordinates`. A notebook displays it as an interactive map."""

    def __init__(self, core: _core.Map, embedding: Embedding, run: Run) -> None:
        indices, coordinates = core.points()
        self._core, self._settings = core, run.settings
        self.nodes: list[Any] = [embedding.nodes[index] for index in indices.tolist()]
        self.coordinates: NDArray[np.float32] = coordinates.reshape(-1, 2)
        self.report = run.last_report

    def save(self, path: Path) -> None:
        """Writes .html, .svg or .png, or the coordinates as .tsv, .csv or .parquet."""
        self._core.save(path, Run(self._settings))

    def to_pandas(self) -> Any:
        import pandas as pd

        index = pd.Index(self.nodes, name="node", tupleize_cols=False)
        column_name, groups = self._core.groups()
        return pd.DataFrame(self.coordinates, index, ["x", "y"]).assign(**{column_name: groups})

    def _repr_html_(self) -> str:
        return _core.wrap_in_iframe(self._core.to_html(Run(self._settings)), 620)

    def __repr__(self) -> str:
        return f"<hopvec.Map: {len(self.nodes):,} nodes>"


@document_options("plot")
def plot(
    vectors: Any,
    labels: Any = None,
    graph: Any = None,
    *,
    names: Any = None,
    title_column: str | int | None = None,
    **options: Unpack[PlotOptions],
) -> Map:
    """Projects the vectors to two dimensions, coloured by `labels`, or else by cluster.

    `graph` adds edges. `names` are titles to show beside the IDs: a dict, a pandas series, or a
    path or frame with the titles in `title_column`.

    >>> from hopvec import embed
    >>> plot(embed("examples/edges.tsv"), labels="examples/labels.tsv").coordinates.shape
    (300, 2)
    """
    run, embedding = Run(options), to_embedding(vectors)
    labels = None if labels is None else to_labels(labels, embedding)[0]
    graph = None if graph is None else to_graph(graph, run)._core
    if isinstance(names, str | PathLike) or is_frame(names):
        table = Frame(names).core if is_frame(names) else names
        names = table, None if title_column is None else str(title_column)
    elif names is not None:
        names = _align_titles(names, embedding)
    core = _core.plot(embedding._core, labels, graph, names, run.options, run)
    return Map(core, embedding, run)


def _align_titles(names: Any, embedding: Embedding) -> list[str | None]:
    if not hasattr(names, "items"):
        raise TypeError(
            "names must be a path, a frame, or a dict or pandas series of titles by node"
        )
    by_name = {str(node): str(title) for node, title in names.items() if not is_missing(title)}
    titles = [by_name.get(str(node)) for node in embedding.nodes]
    if not any(titles):
        raise ValueError(
            f"0 of {len(by_name):,} nodes in names match the embedding; "
            f"names has {list(by_name)[:2]}, and the embedding has {embedding.nodes[:2]}"
        )
    return titles
