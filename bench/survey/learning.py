"""The embedding methods and GCN. The times of PyTorch and PyG cover only training."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import hopvec

from .job import SurveyContext, SurveyJob, Timer

SKIPGRAM_PEERS = {"PecanPy": "train_pecanpy", "fastnode2vec": "train_fastnode2vec"}
# The estimator, the peer, its function in torch_jobs.py and that function's options. Each peer
# has the same layers and epochs as hopvec, or the same number of training pairs.
FEATURE_METHODS = {
    "gae": (hopvec.GAE, "PyG", "train_autoencoder", {"method": "gae"}),
    "vgae": (hopvec.VGAE, "PyG", "train_autoencoder", {"method": "vgae"}),
    "mhrwae": (hopvec.MHRWAE, "gensim", "train_mhrwae", {}),
    "neat-vga": (hopvec.NeatVGA, "PyG", "train_neat_vga", {}),
}


def create_jobs(context: SurveyContext) -> Iterator[SurveyJob]:
    dataset = context.dataset
    num_walks = context.harness.num_walks
    output = context.get_path("out.npz")

    def create_embed_job(
        name: str,
        estimator: Any,
        peers: dict[str, Timer],
        features: Path | None = None,
        **options: Any,
    ) -> SurveyJob:
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        flags += [f"--features={features}"] if features else []
        return SurveyJob(
            name,
            ["embed", name.split(",")[0], *context.graph_arguments, *flags, "-o", output],
            lambda: estimator(**options).fit(context.read_graph(), features=features),
            peers,
        )

    def create_training_timer(module: str, function: str, **options: object) -> Timer:
        paths = {"edges": dataset.edges, "output": output}
        return context.create_peer_timer(module, function, **paths, **options)

    def create_skipgram_timers(**options: object) -> dict[str, Timer]:
        return {
            peer: create_training_timer("skipgram", function, shape=dataset.shape, **options)
            for peer, function in SKIPGRAM_PEERS.items()
        }

    for dimensions in [128] if dataset.shape else [16, 100, 256]:
        options: dict[str, Any] = {"dimensions": dimensions, "num_walks": num_walks}
        peers = create_skipgram_timers(bias=1, **options)
        name = f"deepwalk, {dimensions} dimensions"
        yield create_embed_job(name, hopvec.DeepWalk, peers, **options)
    peers = create_skipgram_timers(bias=0.25, num_walks=num_walks)
    yield create_embed_job("node2vec", hopvec.Node2Vec, peers, p=0.25, q=0.25, num_walks=num_walks)
    yield create_embed_job("auto", hopvec.Auto, create_skipgram_timers(bias=1, num_walks=10))

    # 27 samples per edge reach GRAPE's accuracy on BlogCatalog.
    options = {"samples": 27 * context.read_graph().edge_count, "learning_rate": 0.05, "densify": 0}
    peers = {"GRAPE": create_training_timer("grape", "train_line", shape=dataset.shape)}
    yield create_embed_job("line", hopvec.LINE, peers, **options)
    peers = {"PyTorch": create_training_timer("torch", "train_sdne", hidden=256, epochs=10)}
    yield create_embed_job("sdne", hopvec.SDNE, peers, hidden=256, epochs=10)

    if dataset.features.exists():
        for name, (estimator, peer, function, peer_options) in FEATURE_METHODS.items():
            timer = create_training_timer(
                "torch", function, features=dataset.features, seed=1, **peer_options
            )
            yield create_embed_job(name, estimator, {peer: timer}, dataset.features)
        yield create_gcn_job(context)


def create_gcn_job(context: SurveyContext) -> SurveyJob:
    dataset = context.dataset
    paths: dict[str, Any] = {
        "labels": dataset.labels,
        "features": dataset.features,
        "split": dataset.ensure_node_split(),
    }
    flags = [f"--{name}={path}" for name, path in paths.items()]
    timer = context.create_peer_timer("torch", "train_gcn", edges=dataset.edges, seed=1, **paths)
    return SurveyJob(
        "gcn",
        ["gcn", dataset.edges, *flags, "--epochs", 200, "-o", context.get_path("out.tsv")],
        lambda: hopvec.GCN(epochs=200).fit(context.read_graph(), **paths),
        {"PyG": timer},
    )
