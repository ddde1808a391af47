"""GCN. Pickles refer to this module by name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._options import GcnOptions
from ._supervised import SupervisedEstimator

if TYPE_CHECKING:
    from typing_extensions import Unpack


class GCN(SupervisedEstimator, method="gcn"):
    """Labels every node with a graph convolutional network (Kipf and Welling 2017).

    `fit` sets `predictions_`, the test set's `scores_`, and the last hidden layer as `embedding_`.

    >>> data = {"labels": "examples/labels.tsv", "features": "examples/features.tsv"}
    >>> GCN(seed=1).fit("examples/edges.tsv", **data).scores_["accuracy"] > 0.9
    True
    """

    def __init__(self, **options: Unpack[GcnOptions]) -> None:
        super().__init__(**options)
