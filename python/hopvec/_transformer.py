"""The parts of scikit-learn's transformer interface that need no import of scikit-learn."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from typing_extensions import Self


class Transformer:
    def set_output(self, *, transform: str | None = None) -> Self:
        """Makes `transform` return a "pandas" or "polars" frame, or by "default" an array."""
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(
                f'transform must be "default", "pandas" or "polars", not {transform!r}'
            )
        if transform is not None:
            # `sklearn.clone` copies this attribute.
            self._sklearn_output_config = {"transform": transform}
        return self

    def _format_output(self, vectors: NDArray[np.float32], index: Any) -> Any:
        sklearn = sys.modules.get("sklearn")
        default = sklearn.get_config()["transform_output"] if sklearn else "default"
        container = getattr(self, "_sklearn_output_config", {}).get("transform", default)
        if container == "pandas":
            import pandas as pd

            index = (
                pd.Index(index, name="node", tupleize_cols=False) if type(index) is list else index
            )
            return pd.DataFrame(vectors, index, self.get_feature_names_out(), copy=True)
        if container == "polars":
            import polars as pl

            return pl.DataFrame(vectors, schema=list(self.get_feature_names_out()), orient="row")
        return vectors

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags())
