"""Scores, as dicts with the keys of the command line's `--json`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._attributes import to_labels
from ._embedding import to_embedding
from ._estimator import Estimator
from ._features import to_features, to_training_graph
from ._graph import to_graph
from ._options import EvaluateLinksOptions, EvaluateNodesOptions, EvaluateReconstructionOptions
from ._run import Run
from ._schema import document_options
from ._split import Split

if TYPE_CHECKING:
    from typing_extensions import Unpack


@document_options("evaluate nodes")
def evaluate_nodes(
    vectors: Any,
    labels: Any,
    *,
    split: Any = None,
    features: Any = None,
    **options: Unpack[EvaluateNodesOptions],
) -> dict[str, Any]:
    """Micro- and Macro-F1 of logistic regression, and of baselines: the most frequent labels,
    and a linear model of `features`. With two classes, also ROC AUC and average precision.

    `split` assigns "train" or "test" to each node, in the forms of `labels`. With several `train`
    fractions, the scores are those of the first, and `results` has a dict for each.

    >>> from hopvec import DeepWalk
    >>> model = DeepWalk(seed=1).fit("examples/edges.tsv")
    >>> evaluate_nodes(model, "examples/labels.tsv", train=0.5)["micro_f1"] > 0.9
    True
    """
    run, embedding = Run(options), to_embedding(vectors)
    run.options["train"] = np.ravel(run.options.get("train", [])).tolist()
    labels = to_labels(labels, embedding)[0]
    split = None if split is None else to_labels(split, embedding)[0]
    features = to_features(features, embedding, run)[0]
    results = json.loads(
        _core.evaluate_nodes(embedding._core, labels, split, features, run.options, run)
    )
    return {**results[0], "results": results, "report": run.last_report}


@document_options("evaluate links")
def evaluate_links(
    method: Any, graph: Any, *, features: Any = None, **options: Unpack[EvaluateLinksOptions]
) -> dict[str, Any]:
    """AUC, average precision and precision@k on held-out edges, and of three heuristics.

    Pass an estimator or a method's name, with a graph: it is retrained on each split. Or pass
    vectors with the `Split` on whose `train` they were trained; only `by` and `k` apply then.

    >>> from hopvec import DeepWalk
    >>> scores = evaluate_links(DeepWalk(dimensions=16), "examples/edges.tsv", repeats=1, seed=1)
    >>> [baseline["name"] for baseline in scores["baselines"]]
    ['common neighbours', 'Adamic-Adar', 'degree product']
    """
    run = Run(options)
    if not isinstance(graph, Split):
        method = _resolve_method(method)
        core = to_training_graph(method[0], graph, features, run)._core
        return _parse_scores(_core.evaluate_links(core, method, run.options, run), run)
    seed = run.options.pop("seed", None)
    if isinstance(method, Estimator) or (isinstance(method, str) and not Path(method).exists()):
        method, features = _resolve_method(method), to_features(features, graph.train, run)[0]
        scores = graph._core.evaluate_method(method, features, seed, run.options, run)
    else:
        scores = graph._core.evaluate_embedding(to_embedding(method)._core, run.options, run)
    return _parse_scores(scores, run)


def _resolve_method(method: Any) -> tuple[str, dict[str, Any]]:
    """Returns the name and the options of a method that is given by name or as an estimator."""
    if isinstance(method, str):
        return method, {}
    if not isinstance(method, Estimator):
        raise TypeError("trained vectors leak the test edges; pass an estimator, or their Split")
    return method._method, Run(method.get_params()).options


def _parse_scores(scores_json: str, run: Run) -> dict[str, Any]:
    return {**json.loads(scores_json), "report": run.last_report}


@document_options("evaluate reconstruction")
def evaluate_reconstruction(
    vectors: Any, graph: Any, **options: Unpack[EvaluateReconstructionOptions]
) -> dict[str, Any]:
    """How well each node's nearest vectors are its neighbours: `map` and `precision_at_k`.

    >>> from hopvec import Embedding
    >>> vectors = Embedding("abcd", [[1, 0], [1, 0.1], [0, 1], [0.1, 1]])
    >>> evaluate_reconstruction(vectors, [("a", "b"), ("c", "d")])["map"]
    1.0
    """
    run = Run(options)
    cores = to_embedding(vectors)._core, to_graph(graph, run)._core
    return _parse_scores(_core.evaluate_reconstruction(*cores, run.options, run), run)


def score_links(edges: ArrayLike, non_edges: ArrayLike, k: int | None = None) -> dict[str, float]:
    """The metrics of `evaluate_links`, for your own scores of edges and of non-edges.

    >>> score_links([0.9, 0.4], [0.4, 0.1])["auc"]
    0.875
    """
    scores = np.asarray(edges, float).ravel(), np.asarray(non_edges, float).ravel()
    return dict(json.loads(_core.score_links(*scores, {} if k is None else {"k": k}, Run({}))))
