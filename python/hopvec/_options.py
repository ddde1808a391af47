"""The names and types of keyword options. Their defaults, help and checks come from Rust."""

import json
from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict, TypeVar

from . import _core

Path = str | PathLike[str]
Documented = TypeVar("Documented", bound=Callable[..., Any])


class RunOptions(TypedDict, total=False):
    workers: int | None
    quiet: bool


class EdgeOptions(RunOptions, total=False):
    directed: bool
    undirected: bool
    unweighted: bool
    count_repeats: bool
    min_weight: float | None


class ReadOptions(EdgeOptions, total=False):
    format: str | None
    source: str | int | None
    target: str | int | None
    weight: str | int | None
    bipartite: bool
    nodes: Path | None
    delimiter: str | None
    header: bool
    no_header: bool
    encoding: str | None


class AttributeOptions(RunOptions, total=False):
    node_column: str | int | None
    label_column: str | int | None
    encoding: str | None


class Seeded(RunOptions, total=False):
    seed: int | None


class GenerateOptions(Seeded, total=False):
    nodes: int
    edges: int
    communities: int
    mixing: float


class _Walks(Seeded, total=False):
    num_walks: int
    walk_length: int


class _BiasedWalks(_Walks, total=False):
    p: float
    q: float
    plus: bool


class WalkOptions(_BiasedWalks, total=False):
    metropolis: bool


class SkipGramOptions(Seeded, total=False):
    dimensions: int
    window: int
    negative: int
    epochs: int
    learning_rate: float
    sample: float


class _Finished(Seeded, total=False):
    smooth: bool


class _Hardware(TypedDict, total=False):
    device: Literal["cpu", "gpu", "software-gpu"]


class AutoOptions(_Hardware, _Finished, total=False):
    dimensions: int
    num_walks: int | None


class DeepWalkOptions(_Walks, SkipGramOptions, _Hardware, _Finished):
    pass


class Node2VecOptions(_BiasedWalks, SkipGramOptions, _Hardware, _Finished):
    pass


class _Training(_Finished, total=False):
    dimensions: int
    learning_rate: float


class LineOptions(_Training, _Hardware, total=False):
    order: Literal["first", "second", "both"] | None
    importance: Literal["degree", "pagerank"]
    densify: int
    samples: int | None
    epochs: int
    negative: int


class SdneOptions(_Training, total=False):
    hidden: Sequence[int]
    alpha: float
    beta: float
    nu: float
    epochs: int | None
    batch_size: int
    exact_up_to: int


class GaeOptions(_Training, total=False):
    hidden: Sequence[int]
    epochs: int


class MhrwaeOptions(_Training, total=False):
    epochs: int
    walk_length: int
    window: int
    draws: int
    negative: int
    plain_walks: bool


class NeatVgaOptions(MhrwaeOptions, total=False):
    hidden: Sequence[int]
    alpha: float
    heads: Literal["linear", "relu"]
    no_mhrwae: bool
    mhrwae_dimensions: int
    mhrwae_epochs: int
    mhrwae_learning_rate: float


class GcnOptions(Seeded, total=False):
    hidden: Sequence[int]
    dropout: float
    weight_decay: float | None
    epochs: int | None
    patience: int
    learning_rate: float
    train: float
    val: float


class DiameterOptions(RunOptions, total=False):
    weighted: bool


class NormalizeOptions(RunOptions, total=False):
    by: Literal["symmetric", "row", "column"]
    self_loops: bool


class RestartOptions(RunOptions, total=False):
    restart: float
    tolerance: float


class NodeOptions(Seeded, total=False):
    train: float | Sequence[float]
    repeats: int


class SplitOptions(RunOptions, total=False):
    test: float
    val: float
    keep_connected: bool


class LinkOptions(SplitOptions, total=False):
    repeats: int
    by: Literal["hadamard", "dot", "cosine"]
    k: int


class CompareOptions(SplitOptions, Seeded, total=False):
    methods: str | Sequence[str]
    search: bool
    repeats: int
    train: float


class PlotOptions(Seeded, total=False):
    title: str | None
    clusters: int | None
    max_nodes: int | None
    layout: Literal["tsne", "pca"]
    perplexity: float


class LogOptions(RunOptions, total=False):
    gap: str
    both_directions: bool
    min_count: int
    user_cap: int | None
    user: str | int | None
    item: str | int | None
    time: str | int | None
    time_unit: Literal["s", "ms", "us", "ns", "days"] | None
    day_first: bool
    month_first: bool
    delimiter: str | None
    header: bool
    no_header: bool
    encoding: str | None


class ReconstructionOptions(Seeded, total=False):
    by: Literal["cosine", "dot", "euclidean"]
    k: int
    max_nodes: int


class SimilarOptions(Seeded, total=False):
    top: int
    exact: bool
    approximate: bool


def describe(job: str) -> list[tuple[str, Any, str | None]]:
    """The name, default and help of each option of a job."""
    return [
        *json.loads(_core.describe_options(job)),
        ("workers", None, "Threads to use; None is all cores"),
        ("quiet", False, "Show no progress and no report"),
    ]


def documented(job: str) -> Callable[[Documented], Documented]:
    """Adds a job's options to a docstring."""

    def add_options(function: Documented) -> Documented:
        text = function.__doc__ or ""
        indent = text.rpartition("\n")[2] if "\n" in text else ""
        lines = [f"    {name}={default!r}: {help or ''}" for name, default, help in describe(job)]
        section = "".join(f"\n{indent}{line}" for line in ["Options:", *lines])
        function.__doc__ = f"{text.rstrip()}\n{section}\n"
        return function

    return add_options


# A test holds each of these to the binary's own list.
TYPES: dict[str, type] = {
    "attributes": AttributeOptions,
    "deepwalk": DeepWalkOptions,
    "diameter": DiameterOptions,
    "edges": EdgeOptions,
    "generate": GenerateOptions,
    "line": LineOptions,
    "gae": GaeOptions,
    "vgae": GaeOptions,
    "mhrwae": MhrwaeOptions,
    "neat-vga": NeatVgaOptions,
    "gcn": GcnOptions,
    "auto": AutoOptions,
    "compare": CompareOptions,
    "log": LogOptions,
    "plot": PlotOptions,
    "sdne": SdneOptions,
    "node2vec": Node2VecOptions,
    "normalize": NormalizeOptions,
    "read": ReadOptions,
    "restart": RestartOptions,
    "skipgram": SkipGramOptions,
    "walks": WalkOptions,
    "nodes": NodeOptions,
    "split": SplitOptions,
    "links": LinkOptions,
    "reconstruction": ReconstructionOptions,
    "similar": SimilarOptions,
}
