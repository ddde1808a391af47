from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import pairwise
from os import PathLike
from typing import TYPE_CHECKING, Any

from . import _columns, _core
from ._embedding import Embedding
from ._frames import Frame, is_frame
from ._graph import Graph
from ._nodes import NodeTable
from ._options import ReadAttributesOptions
from ._run import Run
from ._schema import document_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Attributes:
    """Labels or features: a sparse matrix with a row for each node and named columns."""

    def __init__(self, core: _core.Attributes, nodes: list[Any] | None = None) -> None:
        self._core = core
        self.nodes: list[Any] = core.names() if nodes is None else nodes
        self.columns = core.columns()
        self.report = core.report

    def to_scipy(self) -> Any:
        """A `scipy.sparse.csr_array` of `nodes` by `columns`."""
        from scipy.sparse import csr_array

        return csr_array(self._core.values(), shape=(len(self.nodes), len(self.columns)))

    def to_dict(self) -> dict[Any, list[str]]:
        """Each node's labels, or the features that are not zero for it."""
        _, columns, offsets = self._core.values()
        names = [self.columns[column] for column in columns.tolist()]
        rows = zip(self.nodes, pairwise(offsets.tolist()), strict=True)
        return {node: names[start:end] for node, (start, end) in rows}

    def __repr__(self) -> str:
        return f"<hopvec.Attributes: {len(self.nodes):,} nodes, {len(self.columns):,} columns>"


@document_options("read attributes")
def read_labels(path: Any, **options: Unpack[ReadAttributesOptions]) -> Attributes:
    """Reads one or several labels for each node, from a path or a data frame.

    >>> read_labels("examples/labels.tsv")
    <hopvec.Attributes: 300 nodes, 5 columns>
    """
    return _read_attributes(_core.Attributes.read_labels, path, Run(options))


@document_options("read attributes")
def read_features(path: Any, **options: Unpack[ReadAttributesOptions]) -> Attributes:
    """Reads features, from a data frame or any file that the command line reads.

    >>> read_features("examples/features.tsv").to_scipy().shape
    (300, 100)
    """
    return _read_attributes(_core.Attributes.read_features, path, Run(options))


def _read_attributes(read: Callable[..., _core.Attributes], table: Any, run: Run) -> Attributes:
    frame = None if isinstance(table, str | PathLike) else Frame(table)
    core = read(frame.core if frame else table, run.options, run)
    run.show_report(core.report)
    return Attributes(core, frame.find_objects(core.names()) if frame else None)


def to_labels(labels: Any, owner: Embedding | Graph) -> tuple[_core.Attributes, list[Any]]:
    """Returns the labels for the core, and the user's object for each class.

    `labels` is a path, a frame, `Attributes`, or a dict or series with a label or a list of labels
    for each node. None and NaN are skipped."""
    if isinstance(labels, str | PathLike) or is_frame(labels):
        labels = read_labels(labels)
    if isinstance(labels, Attributes):
        return labels._core, labels.columns
    if not hasattr(labels, "items"):
        raise TypeError("labels are matched by node; pass a dict, as in dict(zip(nodes, labels))")
    pairs = [
        (node, label)
        for node, value in labels.items()
        for label in (value if isinstance(value, list | set | frozenset | tuple) else [value])
        if not _columns.is_missing(label)
    ]
    nodes, rows = _columns.factorize(node for node, _ in pairs)
    classes, columns = _columns.factorize(label for _, label in pairs)
    node_names, class_names = get_node_names(nodes, owner), NodeTable.from_objects(classes)[1]
    indices, series_name = (
        (rows.tolist(), columns.tolist()),
        str(getattr(labels, "name", None) or ""),
    )
    return _core.Attributes.from_pairs(node_names, class_names, *indices, series_name), classes


def get_node_names(nodes: Iterable[Any], owner: Embedding | Graph) -> list[str]:
    """Returns the core's name for each node of `owner`, and `str(node)` for any other node."""
    names, indices = owner._core.names(), owner._nodes.indices
    return [names[indices[node]] if node in indices else str(node) for node in nodes]
