from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from functools import cache
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from . import _core
from ._attributes import to_labels
from ._features import to_attributed_graph, to_labeled_graph
from ._options import CompareOptions, Path
from ._run import Run
from ._schema import document_options

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Comparison(list[dict[str, Any]]):
    """A row for each method and baseline, best first. It prints as a table, and a notebook shows
    it as a report with charts and a map."""

    report = ""
    _render_page: Callable[[], str] | None = None

    def save(self, path: Path) -> None:
        """Writes the report as one .html file."""
        if self._render_page is None:
            raise ValueError("a copied or unpickled Comparison has no report; save the original")
        _core.save_report(self._render_page(), path)

    def _repr_html_(self) -> str | None:
        return self._render_page and _core.wrap_in_iframe(self._render_page(), 800)

    def __getstate__(self) -> dict[str, Any]:
        return {"report": self.report}

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self).set_index("method")

    def __repr__(self) -> str:
        def format_cell(cell: Any) -> str:
            return f"{cell:.4f}" if isinstance(cell, float) else cell or ""

        rows = [list(row) for row in self[:1]] + [[*map(format_cell, row.values())] for row in self]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


@document_options("compare")
def compare(
    graph: Any,
    labels: Any = None,
    features: Any = None,
    split: Any = None,
    **options: Unpack[CompareOptions],
) -> Comparison:
    """Runs methods and simple baselines on the same splits. The task is node classification if
    there are `labels`, and otherwise link prediction. `split` fixes the parts of the labeled nodes.

    >>> rows = compare("examples/edges.tsv", "examples/labels.tsv", methods=["auto"], seed=1)
    >>> [row["method"] for row in rows]
    ['auto', "neighbours' vote", 'commonest labels']
    """
    run = Run(options)
    call = _format_call(
        {"graph": graph, "labels": labels, "features": features, "split": split}, options
    )
    if isinstance(run.options.get("methods"), str):
        run.options["methods"] = run.options["methods"].split(",")
    if labels is None:
        graph = to_attributed_graph(graph, features, run)
    else:
        graph, labels, _ = to_labeled_graph(graph, labels, features, run)
    split = None if split is None else to_labels(split, graph)[0]
    core = _core.compare(graph._core, labels, split, run.options, run)
    comparison = Comparison(json.loads(core.to_json()))
    comparison.report = run.last_report
    comparison._render_page = cache(lambda: core.to_html(call, Run(run.settings)))
    return comparison


def _format_call(inputs: Mapping[str, Any], options: Mapping[str, Any]) -> str:
    """Formats the call for the HTML report. In-memory inputs appear as variable names."""
    arguments = [
        f"{name}={fspath(value)!r}" if isinstance(value, str | PathLike) else f"{name}={name}"
        for name, value in inputs.items()
        if value is not None
    ]
    arguments += [f"{name}={value!r}" for name, value in options.items()]
    return f"hopvec.compare({', '.join(arguments)})"
