"""The peers of `recommend`. Fitting and the lists of all users are timed."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix, diags
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

BATCH_SIZE = 500


def _rank_in_batches(matrix: Any, top: int, score: Callable[[Any], Any]) -> Any:
    lists = []
    for start in range(0, matrix.shape[0], BATCH_SIZE):
        rows = matrix[start : start + BATCH_SIZE]
        costs = -score(rows)
        costs[rows.nonzero()] = np.inf
        best = np.argpartition(costs, top)[:, :top]
        lists.append(np.take_along_axis(best, np.take_along_axis(costs, best, 1).argsort(), 1))
    return np.vstack(lists)


def _run_als(matrix: Any, top: int) -> Any:
    # implicit has its own threads, and is slower if BLAS has some too.
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(128, regularization=20, alpha=10, random_state=0)
        model.fit(matrix, show_progress=False)
        return model.recommend(np.arange(matrix.shape[0]), matrix, top)[0]


def _run_item_knn(matrix: Any, top: int) -> Any:
    scaled = matrix @ diags(matrix.sum(0).A1 ** -0.5)
    transposed = scaled.T.tocsr()
    return _rank_in_batches(matrix, top, lambda rows: (rows @ transposed @ scaled).toarray())


def _run_gf_cf(matrix: Any, top: int) -> Any:
    """Shen et al. 2021: a linear filter, plus 0.3 of an ideal low-pass filter of rank 256."""
    item_roots = np.sqrt(matrix.sum(0).A1)
    scaled = diags(matrix.sum(1).A1 ** -0.5) @ matrix @ diags(1 / item_roots)
    transposed, basis = scaled.T.tocsr(), randomized_svd(scaled, 256, random_state=0)[2]
    project, restore = np.ascontiguousarray((basis / item_roots).T), 0.3 * basis * item_roots

    def score(rows: Any) -> Any:
        return (rows @ transposed @ scaled).toarray() + rows @ project @ restore

    return _rank_in_batches(matrix, top, score)


def recommend(peer: str, events: str, output: str, top: int, workers: int) -> dict[str, float]:
    pairs = pd.read_csv(events, sep="\t", header=None, usecols=[0, 1]).drop_duplicates()
    (rows, users), (columns, items) = pd.factorize(pairs[0]), pd.factorize(pairs[1])
    matrix = csr_matrix((np.ones(len(pairs), np.float32), (rows, columns)))
    start = perf_counter()
    lists = {"ALS": _run_als, "GF-CF": _run_gf_cf, "item-kNN": _run_item_knn}[peer](matrix, top)
    elapsed = perf_counter() - start
    table = pd.DataFrame({"user": users.repeat(top), "item": items[lists.ravel()]})
    table.to_csv(output, sep="\t", index=False)
    return {"seconds": elapsed}
