"""The public names."""

from . import _core
from ._attributes import Attributes, read_features, read_labels
from ._classifier import NodeClassifier
from ._compare import Comparison, compare
from ._embedding import Embedding
from ._estimators import (
    GAE,
    LINE,
    MHRWAE,
    SDNE,
    VGAE,
    Auto,
    DeepWalk,
    NeatVGA,
    Node2Vec,
    Propagate,
    embed,
    embed_sequences,
    load,
)
from ._evaluate import evaluate_links, evaluate_nodes, evaluate_reconstruction, score_links
from ._gcn import GCN
from ._generate import Generated, generate
from ._graph import Graph
from ._log import item_graph, visits
from ._node_encoder import NodeEncoder
from ._plot import Map, plot
from ._predict import Prediction, classify, links, similar
from ._proximity import pagerank, rwr
from ._rankings import Rankings, Recommendations
from ._recommender import Recommender, evaluate_recommendations
from ._split import Split, split
from ._structure import Components, Diameter, components, diameter, info, normalize
from ._values import NodeValues
from ._walks import walks

__version__ = _core.VERSION

__all__ = [
    "GAE",
    "GCN",
    "LINE",
    "MHRWAE",
    "SDNE",
    "VGAE",
    "Attributes",
    "Auto",
    "Comparison",
    "Components",
    "DeepWalk",
    "Diameter",
    "Embedding",
    "Generated",
    "Graph",
    "Map",
    "NeatVGA",
    "Node2Vec",
    "NodeClassifier",
    "NodeEncoder",
    "NodeValues",
    "Prediction",
    "Propagate",
    "Rankings",
    "Recommendations",
    "Recommender",
    "Split",
    "classify",
    "compare",
    "components",
    "diameter",
    "embed",
    "embed_sequences",
    "evaluate_links",
    "evaluate_nodes",
    "evaluate_recommendations",
    "evaluate_reconstruction",
    "generate",
    "info",
    "item_graph",
    "links",
    "load",
    "normalize",
    "pagerank",
    "plot",
    "read_features",
    "read_labels",
    "rwr",
    "score_links",
    "similar",
    "split",
    "visits",
    "walks",
]
