from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Final, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._columns import PackedColumn
from ._run import Run

__all__ = [
    "MISSING_MARKERS",
    "VERSION",
    "Attributes",
    "Comparison",
    "Embedding",
    "FileLock",
    "Frame",
    "Graph",
    "Map",
    "Model",
    "PartedJob",
    "Recommender",
    "Split",
    "TrainingResult",
    "Walker",
    "check_features",
    "classify",
    "compare",
    "components",
    "diameter",
    "embed_sequences",
    "evaluate_links",
    "evaluate_nodes",
    "evaluate_recommendations",
    "evaluate_reconstruction",
    "find_edge_columns",
    "find_interaction_columns",
    "find_log_columns",
    "generate",
    "info",
    "is_recommender",
    "item_graph",
    "list_option_schemas",
    "main",
    "normalize",
    "pagerank",
    "plot",
    "rwr",
    "save_report",
    "score_links",
    "score_pairs",
    "similar",
    "split",
    "suggest_links",
    "uses_features",
    "walk",
    "wrap_in_iframe",
]

_Path: TypeAlias = str | PathLike[str]
_Options: TypeAlias = Mapping[str, object]
_Method: TypeAlias = tuple[str, _Options]
_Indices: TypeAlias = NDArray[np.uint32]
_Floats: TypeAlias = NDArray[np.float64]
_CsrArrays: TypeAlias = tuple[_Floats, _Indices, NDArray[np.int64]]
_CsrInput: TypeAlias = tuple[_Floats, _Indices, NDArray[np.uintp]]
_Rankings: TypeAlias = tuple[_Indices, _Floats, NDArray[np.uintp]]
_Predictions: TypeAlias = tuple[list[int], list[int], list[float]]
_Scores: TypeAlias = tuple[_Indices | None, _Floats]

MISSING_MARKERS: list[str]
VERSION: str

@final
class Frame:
    @staticmethod
    def from_stream(table: object) -> Frame: ...
    @staticmethod
    def from_columns(names: list[str], columns: Sequence[object]) -> Frame: ...
    def list_columns(self) -> list[tuple[str, str]]: ...

@final
class Graph:
    report: Final[str]
    origin: Final[str]
    node_types: Final[tuple[str, str] | None]
    node_count: Final[int]
    edge_count: Final[int]
    is_directed: Final[bool]
    is_weighted: Final[bool]
    @staticmethod
    def read(input: _Path | Frame, options: _Options, run: Run) -> Graph: ...
    @staticmethod
    def from_names(
        endpoints: tuple[PackedColumn, PackedColumn],
        weights: _Floats | None,
        extra_nodes: PackedColumn,
        options: _Options,
        run: Run,
    ) -> Graph: ...
    @staticmethod
    def from_indices(
        names: PackedColumn,
        edges: tuple[_Indices, _Indices, _Floats | None],
        direction: str,
        node_types: tuple[str, str] | None,
        options: _Options,
        run: Run,
    ) -> Graph: ...
    @staticmethod
    def from_matrix(
        names: PackedColumn | None,
        column_count: int,
        arrays: _CsrInput,
        options: _Options,
        run: Run,
    ) -> Graph: ...
    def save(self, path: _Path, run: Run) -> None: ...
    def with_attributes(
        self, features: Attributes | None, labels: Attributes | None, run: Run
    ) -> Graph: ...
    def with_origin(self, origin: str) -> Graph: ...
    def subgraph(self, nodes: _Indices, run: Run) -> Graph: ...
    def check_name(self, name: str) -> None: ...
    def names(self) -> list[str]: ...
    def arcs(self) -> _CsrArrays: ...

@final
class Attributes:
    report: Final[str]
    @staticmethod
    def read_labels(input: _Path | Frame, options: _Options, run: Run) -> Attributes: ...
    @staticmethod
    def read_features(input: _Path | Frame, options: _Options, run: Run) -> Attributes: ...
    @staticmethod
    def from_pairs(
        nodes: PackedColumn,
        labels: PackedColumn,
        node_indices: list[int],
        label_indices: list[int],
        label_column: str,
    ) -> Attributes: ...
    @staticmethod
    def from_matrix(
        nodes: PackedColumn, columns: PackedColumn, arrays: _CsrInput
    ) -> Attributes: ...
    def names(self) -> list[str]: ...
    def columns(self) -> list[str]: ...
    def values(self) -> _CsrArrays: ...

@final
class Embedding:
    @staticmethod
    def from_array(names: PackedColumn, vectors: NDArray[np.float32]) -> Embedding: ...
    @staticmethod
    def read(input: _Path | Frame, options: _Options, run: Run) -> Embedding: ...
    def find_rows(self, ids: PackedColumn, id_column: str) -> list[int]: ...
    def save(self, path: _Path, run: Run) -> None: ...
    def names(self) -> list[str]: ...
    def check_name(self, name: str) -> None: ...
    def vectors(self) -> NDArray[np.float32]: ...

@final
class Split:
    @staticmethod
    def read(directory: _Path, run: Run) -> Split: ...
    def save(self, directory: _Path, run: Run) -> None: ...
    def train_graph(self) -> Graph: ...
    def get_pairs(self, name: str) -> list[tuple[int, int]]: ...
    def evaluate_embedding(self, embedding: Embedding, options: _Options, run: Run) -> str: ...
    def evaluate_method(
        self,
        method: _Method,
        features: Attributes | None,
        seed: int | None,
        options: _Options,
        run: Run,
    ) -> str: ...

@final
class TrainingResult:
    @property
    def distribution(self) -> Embedding | None: ...
    model: Final[Model]
    losses: Final[list[tuple[str, list[float]]]]
    predictions: Final[_Predictions | None]
    split: Final[list[list[int]] | None]
    scores: Final[str]

@final
class Model:
    options: Final[str]
    origin: Final[str]
    has_integer_nodes: Final[bool]
    is_directed: Final[bool]
    is_bipartite: Final[bool]
    def __new__(cls, manifest: bytes, tensors: bytes) -> Model: ...
    def __getnewargs__(self) -> tuple[bytes, bytes]: ...
    @staticmethod
    def fit(
        graph: Graph,
        method: str,
        options: _Options,
        run: Run,
        labels: Attributes | None = None,
        split: Attributes | None = None,
        vectors: Embedding | None = None,
    ) -> TrainingResult: ...
    @staticmethod
    def load(directory: _Path, run: Run) -> TrainingResult: ...
    def save(
        self, directory: _Path, has_integer_nodes: bool, label_type: str | None, run: Run
    ) -> None: ...
    def read_edit(self, input: _Path | Frame, is_removal: bool, run: Run) -> Graph | None: ...
    def read_log_edit(self, input: _Path | Frame, options: _Options, run: Run) -> Graph | None: ...
    def update(
        self,
        add: Graph | None,
        remove: Graph | None,
        remove_nodes: PackedColumn,
        features: Attributes | None,
        options: _Options,
        run: Run,
    ) -> TrainingResult: ...
    def embedding(self) -> Embedding: ...
    @property
    def label_type(self) -> str | None: ...
    def label_names(self) -> list[str]: ...

@final
class Walker:
    shape: Final[tuple[int, int]]
    def generate_padded_walks(self, start: int, end: int, run: Run) -> _Indices: ...

@final
class Map:
    def points(self) -> tuple[_Indices, NDArray[np.float32]]: ...
    def groups(self) -> tuple[str, list[str | None]]: ...
    def to_html(self, run: Run) -> str: ...
    def save(self, path: _Path, run: Run) -> None: ...

@final
class Comparison:
    def to_json(self) -> str: ...
    def to_html(self, call: str, run: Run) -> str: ...

@final
class FileLock:
    @staticmethod
    def try_acquire(path: _Path) -> FileLock | None: ...
    def release(self) -> None: ...

@final
class PartedJob:
    def __new__(cls, directory: _Path, method: str, options: _Options, parts: int) -> PartedJob: ...
    def stages(self) -> list[tuple[Path, list[int]]]: ...
    def prepare(
        self, keys: NDArray[np.int64], batches: Iterable[object], options: _Options, run: Run
    ) -> str: ...
    def run_task(self, stage: int, task: int, run: Run) -> None: ...
    def vectors(self, block: int, run: Run) -> tuple[NDArray[np.int64], NDArray[np.float32]]: ...

@final
class Recommender:
    def __new__(cls, manifest: bytes, tensors: bytes) -> Recommender: ...
    def __getnewargs__(self) -> tuple[bytes, bytes]: ...
    @staticmethod
    def fit(
        input: _Path | Frame,
        has_integer_ids: Sequence[bool],
        read_options: _Options,
        options: _Options,
        run: Run,
    ) -> Recommender: ...
    @staticmethod
    def load(directory: _Path, run: Run) -> Recommender: ...
    def save(self, directory: _Path, run: Run) -> None: ...
    def update(self, input: _Path | Frame, read_options: _Options, run: Run) -> Recommender: ...
    def recommend(
        self,
        users: list[str] | None,
        histories: _Path | Frame | None,
        candidates: list[str] | None,
        options: _Options,
        run: Run,
    ) -> tuple[_Rankings, list[bool], list[str]]: ...
    def find_similar_items(self, item: str, options: _Options) -> _Rankings: ...
    def list_users(self) -> list[str]: ...
    def list_items(self, indices: list[int] | None) -> list[str]: ...
    @property
    def options(self) -> str: ...
    @property
    def has_integer_ids(self) -> tuple[bool, bool]: ...

def find_interaction_columns(frame: Frame, options: _Options, run: Run) -> tuple[int, int]: ...
def is_recommender(directory: _Path) -> bool: ...
def evaluate_recommendations(
    input: _Path | Frame,
    test: _Path | Frame | None,
    read_options: _Options,
    options: _Options,
    run: Run,
) -> str: ...
def main() -> int: ...
def list_option_schemas(as_flags: bool = False) -> str: ...
def uses_features(method: str) -> bool: ...
def check_features(method: str) -> None: ...
def find_edge_columns(
    frame: Frame, options: _Options, run: Run
) -> tuple[int, int, int | None, bool | None] | None: ...
def find_log_columns(
    frame: Frame, options: _Options, run: Run
) -> tuple[int, int | None, int, int | None, int | None]: ...
def item_graph(
    input: _Path | Frame, with_visits: bool, options: _Options, run: Run
) -> tuple[Graph, list[list[int]]]: ...
def generate(options: _Options, run: Run) -> tuple[Graph, _Indices, Attributes]: ...
def info(graph: Graph, run: Run) -> str: ...
def components(graph: Graph, options: _Options, run: Run) -> tuple[_Indices, _Indices]: ...
def diameter(graph: Graph, options: _Options, run: Run) -> tuple[float, int, int, bool]: ...
def normalize(graph: Graph, options: _Options, run: Run) -> _CsrArrays: ...
def pagerank(graph: Graph, options: _Options, run: Run) -> _Scores: ...
def rwr(
    graph: Graph, queries: list[list[tuple[int, float]]], options: _Options, run: Run
) -> list[_Scores]: ...
def walk(graph: Graph, options: _Options, run: Run) -> Walker: ...
def embed_sequences(
    source: _Path | tuple[PackedColumn, _Indices, NDArray[np.int64]], options: _Options, run: Run
) -> Embedding: ...
def similar(embedding: Embedding, nodes: _Indices, options: _Options, run: Run) -> _Rankings: ...
def classify(embedding: Embedding, labels: Attributes, run: Run) -> _Predictions: ...
def suggest_links(
    embedding: Embedding | None, graph: Graph, nodes: list[int] | None, options: _Options, run: Run
) -> _Rankings: ...
def score_pairs(
    embedding: Embedding | None,
    graph: Graph,
    pairs: list[tuple[int, int]],
    options: _Options,
    run: Run,
) -> _Floats: ...
def split(graph: Graph, options: _Options, run: Run) -> Split: ...
def evaluate_nodes(
    embedding: Embedding,
    labels: Attributes,
    split: Attributes | None,
    features: Attributes | None,
    options: _Options,
    run: Run,
) -> str: ...
def evaluate_links(graph: Graph, method: _Method, options: _Options, run: Run) -> str: ...
def evaluate_reconstruction(
    embedding: Embedding, graph: Graph, options: _Options, run: Run
) -> str: ...
def score_links(edges: _Floats, non_edges: _Floats, options: _Options, run: Run) -> str: ...
def compare(
    graph: Graph, labels: Attributes | None, split: Attributes | None, options: _Options, run: Run
) -> Comparison: ...
def plot(
    embedding: Embedding,
    labels: Attributes | None,
    graph: Graph | None,
    titles: tuple[_Path | Frame, str | None] | list[str | None] | None,
    options: _Options,
    run: Run,
) -> Map: ...
def save_report(page: str, path: _Path) -> None: ...
def wrap_in_iframe(page: str, height: int) -> str: ...
