"""The mapping between the user's node objects and the node names of the Rust core."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any


class _ReadOnlyList(list[Any]):
    """Several results share one list of nodes, so a mutation would mislabel all of them."""

    def _reject_mutation(self, *arguments: Any, **options: Any) -> Any:
        raise TypeError("the list of nodes is read-only; use list(nodes) or sorted(nodes)")

    append = clear = extend = insert = pop = remove = reverse = sort = _reject_mutation
    __delitem__ = __iadd__ = __imul__ = __setitem__ = _reject_mutation

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class NodeTable:
    """A lazily built list of nodes, with a lookup from node to index.

    `ambiguous_name` is the `str()` of two different nodes, such as 7 and "7", if there is one."""

    def __init__(self, factory: Callable[[], list[Any]], ambiguous_name: str | None = None) -> None:
        self._factory = factory
        self._ambiguous_name = ambiguous_name

    @staticmethod
    def from_objects(objects: Iterable[Any]) -> tuple["NodeTable", list[str]]:
        """Returns the table, and a unique name for each node."""
        nodes = objects.tolist() if hasattr(objects, "tolist") else [*objects]
        names = [str(node) for node in nodes]
        if len(set(nodes)) < len(nodes):
            duplicate = Counter(nodes).most_common(1)[0][0]
            raise ValueError(f"node {duplicate!r} is listed twice; remove the duplicate")
        if len(set(names)) == len(names):
            return NodeTable(lambda: nodes), names
        table = NodeTable(lambda: nodes, Counter(names).most_common(1)[0][0])
        return table, [f"{name} #{index}" for index, name in enumerate(names)]

    @cached_property
    def items(self) -> list[Any]:
        return _ReadOnlyList(self._factory())

    @cached_property
    def indices(self) -> dict[Hashable, int]:
        return {node: index for index, node in enumerate(self.items)}

    def get_index(self, node: Hashable, check_name: Callable[[str], None]) -> int:
        """`check_name` raises the core's KeyError for an unknown name, which lists similar ones."""
        if node in self.indices:
            return self.indices[node]
        if self._ambiguous_name is None:
            check_name(str(node))
        hints = [f", but there is {other!r}" for other in self.items if str(other) == str(node)]
        raise KeyError(f"there is no node {node!r}{''.join(hints[:1])}")

    def select(self, indices: Any) -> "NodeTable":
        return NodeTable(lambda: [self.items[i] for i in indices.tolist()], self._ambiguous_name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.items,)

    def check_unique_names(self) -> None:
        if self._ambiguous_name is not None:
            raise ValueError(
                f"a file cannot tell apart two nodes named {self._ambiguous_name!r}; rename one"
            )


# Pickles refer to this function by name.
def _restore(items: list[Any]) -> NodeTable:
    return NodeTable.from_objects(items)[0]
