from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _columns
from ._embedding import Embedding
from ._estimator import Estimator
from ._frames import is_frame
from ._parameters import raise_not_fitted
from ._supervised import SupervisedEstimator
from ._transformer import Transformer

if TYPE_CHECKING:
    from typing_extensions import Self


class NodeEncoder(Transformer):
    """A scikit-learn transformer from a column of node IDs to their vectors.

    `fit` trains a copy of `estimator` on `graph` and `features`, and leaves it in `estimator_`. A
    supervised estimator gets the labels of the given rows alone. Several columns, such as the two
    endpoints of a pair, give their vectors side by side.

    >>> from hopvec import Auto
    >>> encoder = NodeEncoder(Auto(dimensions=16), "examples/edges.tsv")
    >>> encoder.fit_transform([7, 3, 7]).shape
    (3, 16)
    """

    estimator_: Estimator

    def __init__(self, estimator: Estimator, graph: Any, features: Any = None) -> None:
        self.estimator, self.graph, self.features = estimator, graph, features

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        options = self.estimator.get_params() if deep else {}
        nested = {f"estimator__{name}": value for name, value in options.items()}
        return {
            "estimator": self.estimator,
            "graph": self.graph,
            "features": self.features,
            **nested,
        }

    def set_params(self, **options: Any) -> Self:
        for name in sorted(options):
            if name.startswith("estimator__"):
                self.estimator.set_params(**{name.removeprefix("estimator__"): options[name]})
            elif name in self.get_params(deep=False):
                setattr(self, name, options[name])
            else:
                raise ValueError(f"NodeEncoder has no option {name!r}")
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        columns, labels = _list_columns(X), None
        if isinstance(self.estimator, SupervisedEstimator) and y is not None:
            if len(columns) != 1:
                raise ValueError(f"labels need one column of nodes, not {len(columns)}")
            labels = dict(zip(columns[0][1], _columns.to_list(y), strict=True))
        self.estimator_ = copy(self.estimator).fit(self.graph, labels, features=self.features)
        self._column_names = [name for name, _ in columns]
        return self

    def transform(self, X: Any) -> Any:
        """Returns a row for each row of `X`. An ID that is no node raises `KeyError`."""
        embedding, columns = self._get_embedding(), _list_columns(X)
        if [name for name, _ in columns] != self._column_names and (
            len(columns) != len(self._column_names) or len(columns) > 1 and is_frame(X)
        ):
            raise ValueError(f"X must have the columns of fit, {self._column_names}")
        vectors = [embedding.vectors[_find_rows(embedding, *column)] for column in columns]
        return self._format_output(np.hstack(vectors), X.index if hasattr(X, "iloc") else None)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        dimensions = range(self._get_embedding().dimensions)
        names = self._column_names if input_features is None else input_features
        return np.array([f"{name}_{index}" for name in names for index in dimensions], object)

    def _get_embedding(self) -> Embedding:
        return self.estimator_.embedding_ if hasattr(self, "estimator_") else raise_not_fitted(self)

    def __repr__(self) -> str:
        return f"NodeEncoder({self.estimator!r})"


def _list_columns(X: Any) -> list[tuple[str, list[Any]]]:
    """Returns the name and the IDs of each column of a frame, array, series or list."""
    if is_frame(X):
        names = getattr(X, "column_names", X.columns)
        return [(str(name), _columns.to_list(X[name])) for name in names]
    ids = _columns.to_list(X)
    if ids and isinstance(ids[0], list):
        return [(f"x{index}", list(column)) for index, column in enumerate(zip(*ids, strict=True))]
    return [(str(getattr(X, "name", None) or "x0"), ids)]


def _find_rows(embedding: Embedding, column_name: str, ids: list[Any]) -> NDArray[np.intp]:
    nodes, indices = _columns.factorize(ids)
    rows = [embedding._nodes.indices.get(node) for node in nodes]
    if None in rows:
        rows = [*embedding._core.find_rows(list(map(str, nodes)), column_name)]
    return np.array(rows, np.intp)[indices]
