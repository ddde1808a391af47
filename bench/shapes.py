"""Transforms the edges from `hopvec generate` into graphs of other shapes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def add_weights(edges: Any, node_count: int, rng: Any) -> Any:
    return edges.assign(weight=rng.lognormal(size=len(edges)).round(3) + 0.001)


def randomize_directions(edges: Any, node_count: int, rng: Any) -> Any:
    return pd.DataFrame(rng.permuted(edges.to_numpy(), axis=1))


def build_bipartite(edges: Any, node_count: int, rng: Any) -> Any:
    """Returns user-item edges, where 10% of the nodes are items."""
    item_count = node_count // 10
    users = item_count + rng.integers(node_count - item_count, size=len(edges))
    return pd.DataFrame({0: users, 1: edges[1] % item_count}).drop_duplicates()


def build_sparse_grid(edges: Any, node_count: int, rng: Any) -> Any:
    """Returns a random two thirds of the edges of a square grid, and ignores `edges`."""
    width = int(node_count**0.5)
    grid = rng.permutation(width * width).reshape(width, width)
    pairs = [np.stack([rows[:-1].ravel(), rows[1:].ravel()], 1) for rows in (grid, grid.T)]
    return pd.DataFrame(np.vstack(pairs)).sample(frac=2 / 3, random_state=rng)


def add_hubs(edges: Any, node_count: int, rng: Any) -> Any:
    """Redirects every second edge to one of 20 nodes."""
    edges.loc[::2, 1] = rng.integers(20, size=len(edges[::2]))
    pairs = pd.DataFrame(np.sort(edges.to_numpy(), axis=1)).drop_duplicates()
    return pairs[pairs[0] != pairs[1]]


def lengthen_names(edges: Any, node_count: int, rng: Any) -> Any:
    """Returns node names of about 70 bytes with a long common prefix."""
    prefix = "https://example.org/a/catalogue/of/things/with/long/names/"
    return prefix + edges.astype(str) + ".html"


SHAPES: dict[str, Callable[[Any, int, Any], Any]] = {
    "weighted": add_weights,
    "directed": randomize_directions,
    "bipartite": build_bipartite,
    "road": build_sparse_grid,
    "hubs": add_hubs,
    "names": lengthen_names,
}
