"""Conversion of a recommender's inputs to tables for the core."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np

from . import _columns, _core
from ._frames import Frame, is_frame
from ._options import Path


class EventTable:
    """A path, a frame, a SciPy matrix of users by items, a dict from each user to a list of items,
    or rows of user and item."""

    source: Path | _core.Frame

    def __init__(self, events: Any) -> None:
        self.frame = Frame(events, has_node_rows=False) if is_frame(events) else None
        # For the users and the items. A frame's are known only once its columns are resolved.
        self.has_integer_ids = [False, False]
        if self.frame:
            self.source = self.frame.core
        elif isinstance(events, str | PathLike):
            self.source = events
        else:
            columns = _list_columns(events)
            self.has_integer_ids = [_are_integers(column) for column in columns[:2]]
            self.source = _core.Frame.from_columns(
                ["user", "item", "weight"][: len(columns)], columns
            )


def _list_columns(events: Any) -> list[Any]:
    if hasattr(events, "tocoo"):
        matrix = events.tocoo()
        is_set = matrix.data != 0
        ids = [np.asarray(axis[is_set], np.int64) for axis in (matrix.row, matrix.col)]
        values = np.asarray(matrix.data[is_set], float)
        return ids if (values == 1).all() else [*ids, values]
    if isinstance(events, Mapping):
        events = [(user, item) for user, items in events.items() for item in list_ids(items)]
    rows = _columns.to_list(events) if not isinstance(events, np.ndarray) else events.tolist()
    if any(isinstance(row, str) or len(row) != 2 for row in rows):
        raise TypeError("each row must be a user and an item; for more columns, pass a data frame")
    return [[row[0] for row in rows], [row[1] for row in rows]]


def _are_integers(column: Any) -> bool:
    return isinstance(column, np.ndarray) or all(isinstance(id, int | np.integer) for id in column)


def list_ids(ids: Any) -> list[Any]:
    """A single ID becomes a list of one, and a frame gives its only column."""
    if is_frame(ids):
        frame = Frame(ids, has_node_rows=False)
        if len(frame.labels) != 1:
            raise TypeError(f"expected one column of IDs, not {frame.labels}")
        ids = frame.get_column(0)
    return (
        _columns.to_list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    )
