"""scikit-learn's t-SNE, and the trustworthiness of its layout and of hopvec's."""

from time import perf_counter
from typing import Any

import numpy as np
from sklearn.manifold import TSNE, trustworthiness


def run_tsne(vectors: str, coordinates: str, workers: int) -> dict[str, Any]:
    """`coordinates` is hopvec's layout, with its rows in the order of `vectors`."""
    rows = np.load(vectors)["vectors"]
    start = perf_counter()
    peer_layout = TSNE(n_jobs=workers, random_state=0).fit_transform(rows)
    seconds = perf_counter() - start
    hopvec_layout = np.loadtxt(coordinates, skiprows=1, usecols=(1, 2))
    scores = [
        trustworthiness(rows, layout, n_neighbors=10) for layout in (hopvec_layout, peer_layout)
    ]
    return {"seconds": seconds, "trustworthiness": scores}
