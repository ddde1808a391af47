"""Conversion of other libraries' columns and matrices to buffers that the Rust core reads."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

PackedColumn: TypeAlias = (
    NDArray[np.int64]  # integers
    | NDArray[np.uint32]  # NumPy strings, as one row of code points each
    | tuple[NDArray[np.uint8], NDArray[np.int64]]  # concatenated UTF-8, and its offsets
    | list[str]
)

_MISSING_NODE_MESSAGE = "a node is missing (None or NaN) among the edges; drop or fill those rows"


def get_libraries(value: object) -> set[str]:
    """Returns the packages that define the classes of `value`, without importing any."""
    return {cls.__module__.partition(".")[0] for cls in type(value).__mro__}


def pack_column(column: Any) -> tuple[type, PackedColumn] | None:
    """Returns the element type and the buffers of a column of ints or of strings, or else None."""
    libraries = get_libraries(column)
    if "pandas" in libraries and getattr(column.dtype, "storage", None) == "pyarrow":
        return _pack_arrow_column(column.array.__arrow_array__())
    if "pyarrow" in libraries:
        return _pack_arrow_column(column)
    if "polars" in libraries and str(column.dtype) == "String" and not column.null_count():
        data = np.frombuffer(column.str.join("").item().encode(), np.uint8)
        lengths = column.str.len_bytes().to_numpy()
        return str, (data, np.concatenate([[0], lengths.cumsum(dtype=np.int64)]))
    if not isinstance(column, list | tuple):
        column = _to_1d_array(column)
        if column.dtype.kind == "i" or (column.dtype.kind == "u" and column.max(initial=0) < 2**63):
            return int, column.astype(np.int64, copy=False)
        if column.dtype.kind == "U" and column.dtype.isnative and column.itemsize:
            codes = np.ascontiguousarray(column).view(np.uint32)
            return str, codes.reshape(len(column), column.itemsize // 4)
        column = column.tolist()
    types = set(map(type, column))
    if types == {int} and min(column) >= -(2**63) and max(column) < 2**63:
        return int, np.array(column, np.int64)
    return (str, list(column)) if types == {str} else None


def _pack_arrow_column(column: Any) -> tuple[type, PackedColumn] | None:
    import pyarrow as pa

    if column.null_count:
        raise ValueError(_MISSING_NODE_MESSAGE)
    if "string" not in str(column.type) or column.type.num_fields or not len(column):
        return pack_column(column.to_numpy(zero_copy_only=False))
    chunks = column.cast(pa.large_string())
    array = chunks.combine_chunks() if isinstance(chunks, pa.ChunkedArray) else chunks
    _, offset_buffer, data = array.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[array.offset :][: len(array) + 1]
    return str, (np.frombuffer(data, np.uint8), offsets)


def to_numpy(values: Any) -> NDArray[Any]:
    """Like `np.asarray`, but also for a tensor that has a gradient or is on a GPU."""
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def _to_1d_array(column: Any) -> NDArray[Any]:
    array = to_numpy(column)
    if array.ndim != 1:
        raise ValueError(f"a column must be one-dimensional, not of shape {array.shape}")
    return array


def to_list(column: Any) -> list[Any]:
    """Returns the elements of `column`, with NumPy scalars converted to Python's types."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(column)


def is_missing(value: object) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def factorize(nodes: Iterable[Any]) -> tuple[list[Any], NDArray[np.uint32]]:
    """Returns the unique nodes by first appearance, and each given node's index among them."""
    seen: dict[Any, int] = {}
    indices = np.fromiter((seen.setdefault(node, len(seen)) for node in nodes), np.uint32)
    # Tensors hash by identity, so equal ones are merged by value.
    if any(hasattr(cls, "detach") for cls in set(map(type, seen))):
        values, value_indices = factorize(n.item() if hasattr(n, "detach") else n for n in seen)
        return values, value_indices[indices]
    if any(map(is_missing, seen)):
        raise ValueError(_MISSING_NODE_MESSAGE)
    return list(seen), indices


def to_weights(column: Any, edge_count: int) -> NDArray[np.float64] | None:
    if column is None:
        return None
    weights = _to_1d_array(column).astype(np.float64, copy=False)
    if len(weights) != edge_count:
        raise ValueError(f"there are {len(weights)} weights for {edge_count} edges")
    return weights


def fill_missing_weights(weights: list[Any]) -> NDArray[np.float64] | None:
    """Replaces None with 1. Returns None if all the weights are None."""
    missing_count = sum(weight is None for weight in weights)
    if missing_count == len(weights):
        return None
    if missing_count:
        weights = [1 if weight is None else weight for weight in weights]
    return np.array(weights, float)


def to_csr_arrays(matrix: Any) -> tuple[tuple[int, int], tuple[Any, Any, Any]]:
    """Returns the shape of a sparse or dense matrix, and its CSR values, columns and offsets."""
    if hasattr(matrix, "tocsr"):
        matrix = matrix.tocsr()
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        values, columns, offsets = matrix.data, matrix.indices, matrix.indptr
    else:
        matrix = np.atleast_2d(to_numpy(matrix))
        rows, columns = np.nonzero(matrix)
        values, offsets = matrix[rows, columns], np.searchsorted(rows, range(len(matrix) + 1))
    if np.iscomplexobj(values):
        raise ValueError("the matrix is complex; take its absolute values")
    columns = columns.view(np.uint32) if columns.dtype == np.int32 else columns.astype(np.uint32)
    return matrix.shape, (values.astype(float, copy=False), columns, offsets.astype(np.uintp))
