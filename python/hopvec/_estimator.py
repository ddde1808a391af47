"""The base class of all methods, which follows scikit-learn's estimator interface."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from . import _core, _edits
from ._embedding import Embedding
from ._features import to_features, to_training_graph
from ._graph import Graph, to_graph
from ._nodes import NodeTable
from ._options import Path
from ._parameters import Parameterized, raise_not_fitted
from ._run import Run
from ._transformer import Transformer

if TYPE_CHECKING:
    from typing_extensions import Self


class Estimator(Parameterized, Transformer):
    """Options are attributes, and `fit` validates them. It sets `embedding_`, `report_` and, for a
    neural network, the `losses_` of each epoch."""

    _method: ClassVar[str]
    _by_method: ClassVar[dict[str, type[Estimator]]] = {}
    # Pickles store these attributes by name.
    embedding_: Embedding
    losses_: dict[str, list[float]]
    report_: str
    _model: _core.Model

    def __init_subclass__(cls, method: str | None = None) -> None:
        super().__init_subclass__(method)
        if method:
            cls._method, Estimator._by_method[method] = method, cls

    def fit(self, graph: Any, y: Any = None, *, features: Any = None) -> Self:
        """Trains on a `Graph`, or on anything that `Graph()` accepts. `y` is ignored.

        `features` is a path, a frame, `Attributes`, a dict by node, or a matrix."""
        run = Run(self.get_params())
        graph = to_training_graph(self._method, graph, features, run)
        result = _core.Model.fit(graph._core, self._method, run.options, run)
        self._set_result(result, graph._nodes, run.last_report)
        return self

    def _set_result(self, result: _core.TrainingResult, nodes: NodeTable, report: str) -> None:
        self._model, self.losses_, self.report_ = result.model, dict(result.losses), report
        self.embedding_ = Embedding._from_core(self._model.embedding(), nodes)

    def _get_embedding(self) -> Embedding:
        return self.embedding_ if hasattr(self, "embedding_") else raise_not_fitted(self)

    def _get_model(self) -> _core.Model:
        if not hasattr(self, "_model"):
            raise_not_fitted(self)
        self.embedding_._nodes.check_unique_names()
        return self._model

    def _has_integer_nodes(self) -> bool:
        return all(type(node) is int for node in self.embedding_.nodes)

    def _get_label_type(self) -> str | None:
        return None

    def save(self, folder: Path) -> None:
        """Writes the model for `hopvec.load`. It atomically replaces any model in `folder`,
        unless that is this model with an update that this copy lacks."""
        model, run = self._get_model(), Run(self.get_params())
        model.save(folder, self._has_integer_nodes(), self._get_label_type(), run)

    def update(
        self,
        add: Any = None,
        remove: Any = None,
        *,
        remove_nodes: Iterable[Any] = (),
        features: Any = None,
        fine_tune: int = 0,
        log: Any = None,
        **log_options: Any,
    ) -> Self:
        """Applies an edit to the graph, and updates the vectors within the same vector space.

        `add` and `remove` are edges, in any form that `Graph()` accepts. `features` has rows for
        new nodes, or replacement rows for existing nodes. `log` replaces `add`, and takes the
        options of `item_graph`; by default, those of the model's last log."""
        with self._get_update_lock():
            model, run = self._get_model(), Run(self.get_params())
            edges = _edits.to_added_edges(model, add, log, log_options, run)
            reading_report = run.last_report or (edges.report if edges and edges is not add else "")
            self._apply_edit(edges, remove, remove_nodes, features, fine_tune, run)
            self.report_ = f"{reading_report}\n{self.report_}".strip()
        return self

    def _apply_edit(
        self,
        add: Graph | None,
        remove: Any,
        remove_nodes: Any,
        features: Any,
        fine_tune: int,
        run: Run,
    ) -> None:
        model = self._model
        remove = _edits.to_edit_graph(model, remove, True, run)
        features, feature_nodes = to_features(features, self.embedding_, run)
        new_nodes = [*feature_nodes, *(add.nodes if add else ())]
        _edits.check_node_types([*new_nodes, *(remove.nodes if remove else ())], self.embedding_)
        removed_nodes = [remove_nodes] if isinstance(remove_nodes, str | int) else remove_nodes
        result = model.update(
            add._core if add else None,
            remove._core if remove else None,
            list({str(node) for node in removed_nodes}),
            features,
            {"fine_tune": fine_tune, "seed": run.options["seed"]},
            run,
        )
        by_name = {str(node): node for node in [*new_nodes, *self.embedding_]}
        nodes = [by_name.get(name, name) for name in result.model.embedding().names()]
        if self._has_integer_nodes():
            nodes = try_parse_integers(nodes)
        self._set_result(result, NodeTable(lambda: nodes), run.last_report)

    def fit_transform(self, graph: Any, y: Any = None, **data: Any) -> Any:
        """Trains, and returns the vectors in the order of `embedding_.nodes`.

        A pipeline pairs these rows with `y`, so it is refused unless its order is theirs."""
        if y is not None and not isinstance(y, Mapping | str | PathLike):
            self._check_row_order(graph, y)
        embedding = self.fit(graph, y, **data).embedding_
        return self._format_output(embedding.vectors, list(embedding.nodes))

    def _check_row_order(self, data: Any, y: Any) -> None:
        graph = to_graph(data, Run(self.get_params()))
        names = list(map(str, graph.nodes))
        numbers = list(map(str, range(len(names))))
        if hasattr(y, "iloc") and (index := list(map(str, y.index))) != numbers:
            is_aligned = index == names
        elif set(names) == set(numbers):
            is_aligned = names == numbers
        else:
            is_aligned = graph._is_ordered or graph is data
        if not is_aligned:
            raise ValueError(
                f"y may not be in the order of the vectors, which begins with {graph.nodes[:3]}; "
                "use NodeEncoder(estimator, graph), and pass the node of each y as X"
            )

    def transform(self, graph: Any) -> Any:
        """Returns the fitted vectors of the nodes of `graph`, in its order."""
        embedding = self._get_embedding()
        nodes = to_graph(graph, Run(self.get_params())).nodes
        return self._format_output(embedding[nodes], list(nodes))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        return np.array([f"x{index}" for index in range(self._get_embedding().dimensions)], object)


def try_parse_integers(nodes: list[Any]) -> list[Any]:
    """Returns the nodes as ints if each is the canonical form of an int, and else unchanged."""
    try:
        integers = [int(str(node)) for node in nodes]
    except ValueError:
        return nodes
    return integers if list(map(str, integers)) == list(map(str, nodes)) else nodes
