"""The neural methods in PyTorch, PyG and gensim, with sparse features and adjacency.

Only training is timed. The graph is taken as undirected and unweighted, without self-loops.
"""

import warnings
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from sklearn.metrics import roc_auc_score
from torch import nn
from torch.nn import functional
from torch_geometric.nn import GCNConv, GraphSAGE, SimpleConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm

warnings.simplefilter("ignore")
Metrics = dict[str, float]


def _read_table(path: str, header: int | None = None) -> Any:
    return pd.read_csv(path, sep="\t", header=header, dtype=str, comment="#").to_numpy()


def _to_sparse_tensor(matrix: Any) -> Any:
    rows = sp.csr_matrix(matrix, dtype=np.float32).sorted_indices()
    return torch.sparse_csr_tensor(rows.indptr, rows.indices, rows.data, rows.shape)


class GraphData:
    def __init__(self, edges: str, features: str | None, seed: int, workers: int) -> None:
        torch.manual_seed(seed)
        torch.set_num_threads(workers)
        endpoints = _read_table(edges, header=0 if edges.endswith("train.tsv") else None)[:, :2]
        feature_rows = _read_table(features) if features else np.empty((0, 3), object)
        self.names = pd.Index([*endpoints.ravel(), *feature_rows[:, 0]]).dropna().unique()
        self.node_count = len(self.names)
        sources = self.names.get_indexer(endpoints[:, 0])
        targets = self.names.get_indexer(endpoints[:, 1])
        # The row of an isolated node has no target.
        is_edge = (sources != targets) & (targets >= 0)
        entries = np.ones(is_edge.sum(), np.float32), (sources[is_edge], targets[is_edge])
        arcs = sp.csr_matrix(entries, (self.node_count, self.node_count))
        self.graph = arcs.maximum(arcs.T)
        self.adjacency = _to_sparse_tensor(self.graph)
        self.pairs = torch.tensor(np.array(self.graph.nonzero())).long()
        if features:
            columns, names = pd.factorize(feature_rows[:, 1])
            coordinates = self.names.get_indexer(feature_rows[:, 0]), columns
            self.features = sp.csr_matrix(
                (feature_rows[:, 2].astype(float), coordinates), (self.node_count, len(names))
            )

    def save_vectors(self, vectors: Any, output: str) -> None:
        np.savez(output, nodes=self.names.to_numpy(str), vectors=vectors.detach().numpy())

    def compute_edge_loss(self, z: Any) -> Any:
        def score_pairs(pairs: Any) -> Any:
            return (z.index_select(0, pairs[0]) * z.index_select(0, pairs[1])).sum(1)

        negative_pairs = torch.randint(self.node_count, self.pairs.shape)
        return (
            functional.softplus(-score_pairs(self.pairs)).mean()
            + functional.softplus(score_pairs(negative_pairs)).mean()
        )

    def sample_latent(self, mu: Any, log_sigma: Any) -> tuple[Any, Any]:
        """Returns a reparameterized sample z, and the KL divergence term."""
        sigma = log_sigma.clamp(max=10).exp()
        kl = ((mu.square() + sigma.square() - 1) / 2 - sigma.log()).sum() / self.node_count**2
        return mu + sigma * torch.randn_like(mu), kl


def _train_layers(
    layers: list[Any],
    steps: Iterable[Any],
    compute_loss: Callable[[Any], Any],
    **adam_options: float,
) -> float:
    optimizer = torch.optim.Adam(nn.ModuleList(layers).parameters(), **adam_options)
    start = perf_counter()
    for step in steps:
        optimizer.zero_grad()
        compute_loss(step).backward()
        optimizer.step()
    return perf_counter() - start


def _create_gcn_layers(*shapes: tuple[int, int]) -> list[Any]:
    return [GCNConv(*shape, cached=True) for shape in shapes]


def train_sdne(edges: str, output: str, hidden: int, epochs: int, workers: int) -> Metrics:
    """Uses dense rows and the exact loss, with first-order terms for the edges within a batch."""
    data = GraphData(edges, None, 0, workers)
    first, middle = nn.Linear(data.node_count, hidden), nn.Linear(hidden, 128)
    encoder = nn.Sequential(first, nn.ReLU(), middle, nn.ReLU())
    decoder = nn.Sequential(nn.Linear(128, hidden), nn.ReLU(), nn.Linear(hidden, data.node_count))

    def compute_loss(nodes: Any) -> Any:
        rows = torch.tensor(data.graph[nodes.numpy()].toarray())
        z = encoder(rows)
        sources, targets = rows[:, nodes].nonzero().T
        errors = (decoder(z) - rows) * torch.where(rows > 0, 5.0, 1.0)
        return errors.square().sum() + 0.01 * (z[sources] - z[targets]).square().sum()

    batch_count = -(-data.node_count // 256)
    batches = (
        batch
        for _ in range(epochs)
        for batch in torch.randperm(data.node_count).tensor_split(batch_count)
    )
    seconds = _train_layers([encoder, decoder], batches, compute_loss, lr=1e-3, weight_decay=1e-4)
    data.save_vectors(encoder(torch.tensor(data.graph.toarray())), output)
    return {"seconds": seconds}


def train_gcn(
    edges: str, features: str, labels: str, split: str, seed: int, workers: int
) -> Metrics:
    data = GraphData(edges, features, seed, workers)
    inputs = _to_sparse_tensor(
        sp.diags(1 / np.maximum(data.features.sum(1).A1, 1e-9)) @ data.features
    )
    classes, node_splits = (data.names.map(dict(_read_table(path))) for path in (labels, split))
    targets = torch.tensor(classes.factorize()[0])
    train = torch.tensor(node_splits == "train")
    first, second = _create_gcn_layers((inputs.shape[1], 16), (16, int(targets.max()) + 1))

    def compute_logits(dropout_rate: float) -> Any:
        kept_values = functional.dropout(inputs.values(), dropout_rate)
        hidden_state = first(
            torch.sparse_csr_tensor(
                inputs.crow_indices(), inputs.col_indices(), kept_values, inputs.shape
            ),
            data.adjacency,
        )
        return second(functional.dropout(hidden_state.relu(), dropout_rate), data.adjacency)

    def compute_loss(_: int) -> Any:
        return functional.cross_entropy(compute_logits(0.5)[train], targets[train])

    seconds = _train_layers([first, second], range(200), compute_loss, lr=0.01, weight_decay=5e-4)
    is_correct = (compute_logits(0).argmax(1) == targets).numpy()
    return {"seconds": seconds, "accuracy": float(is_correct[node_splits == "test"].mean())}


def train_sage(edges: str, features: str, labels: str, split: str, workers: int) -> Metrics:
    """Three layers of width 128, until the validation loss has not fallen for 30 epochs."""
    data = GraphData(edges, features, 0, workers)
    inputs = torch.tensor(data.features.toarray(), dtype=torch.float32)
    classes, parts = (data.names.map(dict(_read_table(path))) for path in (labels, split))
    targets = torch.tensor(classes.factorize()[0])
    train, val, test = (torch.tensor(parts == part) for part in ("train", "val", "test"))
    arcs = data.adjacency
    adjacency = torch.sparse_csr_tensor(
        arcs.crow_indices(), arcs.col_indices(), torch.ones_like(arcs.values()), arcs.shape
    )
    model = GraphSAGE(inputs.shape[1], 128, 3, int(targets.max()) + 1, dropout=0.5)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    start, best_loss, best_epoch = perf_counter(), float("inf"), 0
    for epoch in range(1000):
        optimizer.zero_grad()
        functional.cross_entropy(model.train()(inputs, adjacency)[train], targets[train]).backward()
        optimizer.step()
        with torch.no_grad():
            logits = model.eval()(inputs, adjacency)
        loss = float(functional.cross_entropy(logits[val], targets[val]))
        if loss < best_loss:
            best_loss, best_epoch, best = loss, epoch, logits[test].softmax(1)
        elif epoch >= best_epoch + 30:
            break
    return {
        "seconds": perf_counter() - start,
        "accuracy": float((best.argmax(1) == targets[test]).float().mean()),
        "roc_auc": float(roc_auc_score(targets[test] == 1, best[:, 1])),
    }


def train_autoencoder(
    edges: str, features: str, output: str, method: str, seed: int, workers: int
) -> Metrics:
    """`method` is `gae`, `vgae`, or `vgnae`, which L2-normalizes the rows (Ahn and Kim 2021)."""
    data = GraphData(edges, features, seed, workers)
    inputs = _to_sparse_tensor(data.features)
    if method == "vgnae":
        layers = [nn.Linear(inputs.shape[1], 64), nn.Linear(inputs.shape[1], 64)]
        propagate = SimpleConv()
        normalized_adjacency = gcn_norm(data.adjacency)[0]

        def encode_nodes() -> tuple[Any, Any]:
            mu = propagate(1.8 * functional.normalize(layers[0](inputs)), normalized_adjacency)
            return mu, propagate(layers[1](inputs), normalized_adjacency)
    else:
        layers = _create_gcn_layers((inputs.shape[1], 32), (32, 16), (32, 16))

        def encode_nodes() -> tuple[Any, Any]:
            hidden_state = layers[0](inputs, data.adjacency).relu()
            mu = layers[1](hidden_state, data.adjacency)
            return mu, None if method == "gae" else layers[2](hidden_state, data.adjacency)

    def compute_loss(_: int) -> Any:
        z, kl = (encode_nodes()[0], 0) if method == "gae" else data.sample_latent(*encode_nodes())
        return data.compute_edge_loss(z) + kl

    seconds = _train_layers(layers, range(200), compute_loss, lr=0.01)
    data.save_vectors(encode_nodes()[0], output)
    return {"seconds": seconds}


def _embed_mhrwae(data: GraphData, seed: int, workers: int) -> Any:
    """Trains as many pairs as hopvec: 8 epochs of 100 features per node, from within one hop."""
    rng = np.random.default_rng(seed)
    graph, features = data.graph, data.features
    degrees = np.diff(graph.indptr)
    cumulative_weights = np.concatenate([[0], features.data.cumsum()])
    starts = np.repeat(np.arange(data.node_count), 100)
    arcs = graph.indptr[starts] + (rng.random(len(starts)) * degrees[starts]).astype(int)
    proposals = graph.indices[np.minimum(arcs, graph.nnz - 1)]
    is_accepted = rng.random(len(starts)) * degrees[proposals] < degrees[starts]
    is_accepted &= rng.random(len(starts)) < 0.5
    sources = np.where(is_accepted, proposals, starts)
    low = cumulative_weights[features.indptr[sources]]
    high = cumulative_weights[features.indptr[sources + 1]]
    entries = cumulative_weights.searchsorted(rng.uniform(low, high)) - 1
    sampled_features = features.indices[entries.clip(0, features.nnz - 1)]
    documents = [
        TaggedDocument(row, [node])
        for node, row in enumerate(sampled_features.astype(str).reshape(-1, 100).tolist())
    ]
    model = Doc2Vec(
        documents, dm=0, vector_size=128, epochs=8, alpha=0.05, min_count=0, workers=workers
    )
    return functional.normalize(torch.tensor(model.dv.vectors - model.dv.vectors.mean(0)))


def train_mhrwae(edges: str, features: str, output: str, seed: int, workers: int) -> Metrics:
    data = GraphData(edges, features, seed, workers)
    start = perf_counter()
    vectors = _embed_mhrwae(data, seed, workers)
    seconds = perf_counter() - start
    data.save_vectors(vectors, output)
    return {"seconds": seconds}


def train_neat_vga(edges: str, features: str, output: str, seed: int, workers: int) -> Metrics:
    data = GraphData(edges, features, seed, workers)
    start = perf_counter()
    inputs = _embed_mhrwae(data, seed, workers)
    layers = _create_gcn_layers((128, 128), (128, 128), (128, 64), (128, 64), (64, 128))

    def encode_nodes() -> tuple[Any, Any]:
        hidden_state = layers[1](layers[0](inputs, data.adjacency).relu(), data.adjacency).relu()
        return layers[2](hidden_state, data.adjacency), layers[3](hidden_state, data.adjacency)

    def compute_loss(_: int) -> Any:
        z, kl = data.sample_latent(*encode_nodes())
        edge_term = data.compute_edge_loss(z)
        reconstruction_term = (layers[4](z, data.adjacency) - inputs).norm() / inputs.norm()
        return (edge_term + reconstruction_term) / 2 + kl

    _train_layers(layers, range(400), compute_loss, lr=0.01)
    seconds = perf_counter() - start
    data.save_vectors(encode_nodes()[0], output)
    return {"seconds": seconds}
