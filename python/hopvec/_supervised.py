"""The base class of the methods that learn from node labels."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._attributes import to_labels
from ._embedding import Embedding
from ._estimator import Estimator
from ._features import to_labeled_graph
from ._interactions import list_ids
from ._nodes import NodeTable
from ._predict import Prediction, to_predictions
from ._run import Run

if TYPE_CHECKING:
    from typing_extensions import Self

_LABEL_PARSERS: dict[str | None, Callable[[str], Any]] = {
    None: str,
    "int": int,
    "float": float,
    "bool": lambda name: name.lower() == "true",
}


class SupervisedEstimator(Estimator):
    """`fit` also sets `predictions_` for all nodes, `classes_`, the test set's `scores_`, and
    `split_`, which maps the labeled nodes to "train", "val" or "test"."""

    predictions_: list[Prediction]
    classes_: list[Any]
    scores_: dict[str, Any]
    split_: dict[Any, str]
    _distribution: Embedding

    def fit(
        self,
        graph: Any,
        y: Any = None,
        *,
        features: Any = None,
        labels: Any = None,
        split: Any = None,
    ) -> Self:
        """`labels`, or `y`, is a path, `Attributes`, or a dict or series by node. `split` assigns
        "train", "val" or "test" to nodes in the same forms; by default the split is random."""
        return self._fit(graph, y if labels is None else labels, features, split, None)

    def _fit(
        self, graph: Any, labels: Any, features: Any, split: Any, vectors: _core.Embedding | None
    ) -> Self:
        run = Run(self.get_params())
        if labels is None:
            raise TypeError(f"{type(self).__name__} needs labels, as in fit(graph, labels=...)")
        graph, labels, classes = to_labeled_graph(graph, labels, features, run)
        split = None if split is None else to_labels(split, graph)[0]
        result = _core.Model.fit(
            graph._core, self._method, run.options, run, labels, split, vectors
        )
        self._set_classes(classes)
        self.scores_ = json.loads(result.scores) or {}
        self._set_result(result, graph._nodes, run.last_report)
        return self

    def predict_proba(self, nodes: Any = None) -> NDArray[np.float32]:
        """A row for each of `nodes`, by default all, with a column for each of `classes_`."""
        if not hasattr(self, "_distribution"):
            # A pickle may predate this attribute. An empty update recomputes the predictions.
            self.update()
        rows = self._distribution.vectors if nodes is None else self._distribution[list_ids(nodes)]
        columns = {label: index for index, label in enumerate(self._get_core_classes())}
        return rows[:, [columns[label] for label in self.classes_]]

    def predict(self, nodes: Any = None) -> NDArray[Any]:
        """The most probable label of each of `nodes`. `predictions_` has any further ones."""
        indices = self.predict_proba(nodes).argmax(1)
        has_one_type = len({*map(type, self.classes_)}) == 1 and np.isscalar(self.classes_[0])
        labels = np.array(self.classes_) if has_one_type else np.fromiter(self.classes_, object)
        return np.asarray(labels[indices])

    def _set_classes(self, classes: list[Any]) -> None:
        self.classes_ = classes

    def _get_core_classes(self) -> list[Any]:
        """The classes in the order of the core's columns."""
        return self.classes_

    def _check_row_order(self, data: Any, y: Any) -> None:
        """Does nothing, because `fit` matches `y` by node and refuses a bare array."""

    def _set_result(self, result: _core.TrainingResult, nodes: NodeTable, report: str) -> None:
        super()._set_result(result, nodes, report)
        if not hasattr(self, "classes_"):
            self._set_classes(
                list(map(_LABEL_PARSERS[self._model.label_type], self._model.label_names()))
            )
        if result.distribution:
            self._distribution = Embedding._from_core(result.distribution, nodes)
        parts = zip(("train", "val", "test"), result.split or (), strict=False)
        self.split_ = {nodes.items[index]: part for part, indices in parts for index in indices}
        self.predictions_ = to_predictions(
            result.predictions, nodes.items, self._get_core_classes()
        )
