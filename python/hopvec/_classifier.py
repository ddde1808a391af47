"""The node classifier. Pickles refer to this module by name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._embedding import to_embedding
from ._estimators import load
from ._options import ClassifyOptions, Path, RunOptions
from ._supervised import SupervisedEstimator

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class NodeClassifier(SupervisedEstimator, method="classify"):
    """Labels every node from the graph, the features and the known labels, with nothing to tune.

    >>> classifier = NodeClassifier(seed=1).fit("examples/edges.tsv", "examples/labels.tsv")
    >>> classifier.predict_proba(["7", "12"]).shape
    (2, 5)
    """

    def __init__(self, **options: Unpack[ClassifyOptions]) -> None:
        super().__init__(**options)

    def fit(
        self,
        graph: Any,
        y: Any = None,
        *,
        features: Any = None,
        labels: Any = None,
        split: Any = None,
        vectors: Any = None,
    ) -> Self:
        """`labels`, or `y`, is a path, a frame, or a dict or series by node. `split` assigns
        "train", "val" or "test" in the same forms. `vectors` replace the classifier's own."""
        core = None if vectors is None else to_embedding(vectors)._core
        return self._fit(graph, y if labels is None else labels, features, split, core)

    def _set_classes(self, classes: list[Any]) -> None:
        # They are sorted as in scikit-learn, so that column 1 of two is the positive class.
        self._core_classes = classes
        has_one_type = len({*map(type, classes)}) == 1
        self.classes_ = sorted(classes, key=None if has_one_type else str)

    def _get_core_classes(self) -> list[Any]:
        return self._core_classes

    def _get_label_type(self) -> str | None:
        names = {type(label).__name__ for label in self.classes_}
        return names.pop() if names in ({"int"}, {"float"}, {"bool"}) else None

    @classmethod
    def load(cls, directory: Path, **options: Unpack[RunOptions]) -> Self:
        """Reads what `save`, or the command line's `--model`, wrote."""
        model = load(directory, **options)
        if not isinstance(model, cls):
            raise TypeError(f"{directory} has a {type(model).__name__}; use hopvec.load")
        return model
