"""Conversion of data frames for the core, which reads them by the rules for files."""

from typing import Any

import numpy as np

from . import _columns, _core

_ARROW_TIME_UNITS = {"s": "Second", "ms": "Millisecond", "us": "Microsecond", "ns": "Nanosecond"}


def is_frame(data: Any) -> bool:
    """Whether `data` is a pandas frame, or a table that has the Arrow C stream interface."""
    return hasattr(data, "columns") and hasattr(data, "__arrow_c_stream__") or _is_pandas(data)


def _is_pandas(data: Any) -> bool:
    return hasattr(data, "columns") and "pandas" in _columns.get_libraries(data)


class Frame:
    """A frame in the core's form, with access to the original objects in its columns.

    A pandas index comes first, as in the frame's CSV file. Unless `has_node_rows` is set, an index
    of unnamed row numbers is left out."""

    def __init__(self, data: Any, has_node_rows: bool = True) -> None:
        if not is_frame(data):
            raise TypeError(f"a table is a path or a data frame, not a {type(data).__name__}")
        self._data, self._series = data, None
        self.labels: list[Any]
        if _is_pandas(data):
            levels = _list_index_levels(data, has_node_rows)
            self.labels = [*(level.name for level in levels), *data.columns]
            self._series = [*levels, *(column for _, column in data.items())]
            names = ["" if label is None else str(label) for label in self.labels]
            arrays = list(map(_convert_column, self._series))
            self.core = _core.Frame.from_columns(names, arrays)
        else:
            self.core = _core.Frame.from_stream(data)
            self.labels = [name for name, _ in self.core.list_columns()]

    def get_column(self, index: int) -> Any:
        """Returns the original column, or None if the frame's library cannot provide it."""
        if self._series is not None:
            return self._series[index]
        names = getattr(self._data, "column_names", self._data.columns)
        has_columns = _columns.get_libraries(self._data) & {"polars", "pyarrow"}
        return (
            self._data[self.labels[index]] if has_columns and self.labels[index] in names else None
        )

    def find_objects(self, names: list[str]) -> list[Any]:
        """Returns the original objects of the node column, whose distinct values are `names`."""
        for column in map(self.get_column, range(len(self.labels))):
            if column is not None and names[:1] == [*map(str, _columns.to_list(column[:1]))]:
                by_name = {str(node): node for node in _columns.to_list(column)}
                if list(by_name) == names:
                    return list(by_name.values())
        return list(names)

    def get_node_type(self, index: int) -> type | None:
        """Returns int or str if the column has only that type, counting 7.0 as an int."""
        column, type_name = self.get_column(index), self.core.list_columns()[index][1]
        if type_name == "int" or column is None:
            return int if type_name == "int" else str
        if type_name == "str" and (self._series is None or _is_arrow_backed(column)):
            return str
        values = np.asarray(column)
        if values.dtype.kind == "f":
            return (
                int
                if ((values % 1 == 0) & (abs(values) < 2**53) | np.isnan(values)).all()
                else None
            )
        types = set(map(type, values[~np.asarray(column.isna())] if self._series else values))
        return types.pop() if types in ({int}, {str}) else None


def _list_index_levels(frame: Any, has_node_rows: bool) -> list[Any]:
    index = frame.index
    is_unnamed = all(name is None for name in index.names)
    if not has_node_rows and (
        all(name in frame.columns for name in index.names)
        or (is_unnamed and index.dtype.kind != "M")
    ):
        return []
    # pandas turns an index of tuples, such as the nodes of a grid, into a MultiIndex.
    return (
        [index.to_flat_index()]
        if is_unnamed
        else [*map(index.get_level_values, range(index.nlevels))]
    )


def _is_arrow_backed(column: Any) -> bool:
    return getattr(column.dtype, "storage", None) == "pyarrow"


def _convert_column(column: Any) -> Any:
    """Converts a pandas column or index. It needs PyArrow only if pandas uses it."""
    if _is_arrow_backed(column):
        import pyarrow as pa

        return pa.table([column.array.__arrow_array__()], [""]).combine_chunks()
    if column.dtype.kind == "M":
        unit, zone = column.array.unit, 'Some("UTC")' if column.array.tz else "None"
        times = column.to_numpy(f"datetime64[{unit}]").view(np.int64)
        return times, f"Timestamp({_ARROW_TIME_UNITS[unit]}, {zone})"
    values = np.asarray(column)
    if values.dtype.kind == "m":
        return values / np.timedelta64(1, "s")
    if values.dtype.kind == "f" and column.dtype.kind != "f":
        # NumPy converts integers with nulls to floats, which would merge large IDs.
        values = np.asarray(column.astype(object))
    if values.dtype.kind in "bfiu":
        is_supported = values.dtype.name in ("bool", "float32", "float64", "uint64")
        return (
            values
            if is_supported
            else values.astype(float if values.dtype.kind == "f" else np.int64)
        )
    objects: list[Any] = np.where(column.isna(), np.array(None), values).tolist()
    return (
        list(map(_to_list_cell, objects))
        if {np.ndarray, set} & set(map(type, objects))
        else objects
    )


def _to_list_cell(cell: Any) -> Any:
    if isinstance(cell, set):
        return sorted(cell, key=str)
    return cell.tolist() if isinstance(cell, np.ndarray) else cell
