"""Top-k lists of items for users and sessions, and their evaluation."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._estimator import try_parse_integers
from ._interactions import EventTable, list_ids
from ._nodes import NodeTable
from ._options import (
    EvaluateInteractionsOptions,
    InteractionOptions,
    Path,
    RecommenderOptions,
    RecommendOptions,
    RunOptions,
)
from ._parameters import Parameterized, raise_not_fitted
from ._rankings import Recommendations
from ._run import Run
from ._schema import document_options, list_options
from ._values import NodeValues

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_READ_SCHEMAS = ("read interactions", "read table")


class Recommender(Parameterized, schema="recommender"):
    """Lists the best items for each user, or with `next=True` the next item of each session.

    >>> model = Recommender(seed=1).fit("examples/events.csv")
    >>> model.recommend(["u1", "newcomer"], top=3).popular_users
    ['newcomer']
    """

    report_: str
    _model: _core.Recommender

    def __init__(self, **options: Unpack[RecommenderOptions]) -> None:
        super().__init__(**options)

    @document_options(*_READ_SCHEMAS)
    def fit(self, events: Any, **options: Unpack[InteractionOptions]) -> Self:
        """`events` is a path, a frame, a SciPy matrix of users by items, or a list of pairs."""
        run, read_options = self._start_run(options)
        table = EventTable(events)
        has_integer_ids = table.has_integer_ids
        if table.frame:
            columns = _core.find_interaction_columns(table.frame.core, read_options, run)
            has_integer_ids = [table.frame.get_node_type(column) is int for column in columns]
        self._model = _core.Recommender.fit(
            table.source, has_integer_ids, read_options, run.options, run
        )
        self.report_ = run.last_report
        return self

    @document_options("recommend")
    def recommend(
        self,
        users: Any = None,
        *,
        histories: Any = None,
        candidates: Any = None,
        **options: Unpack[RecommendOptions],
    ) -> Recommendations:
        """The lists for `users`, by default all, or for `histories`, which are in a form that `fit`
        accepts or a dict of lists. Only `candidates` are listed, if there are any."""
        if users is not None and histories is not None:
            raise ValueError("users cannot be used with histories")
        model, (run, list_options) = self._get_model(), self._start_run(options)
        queries = None if users is None else {_format_id(user): user for user in list_ids(users)}
        table = None if histories is None else EventTable(histories).source
        allowed = None if candidates is None else list({*map(_format_id, list_ids(candidates))})
        arrays, are_popular, names = model.recommend(
            None if queries is None else list(queries), table, allowed, list_options, run
        )
        if queries is not None:
            keys = list(queries.values())
        elif isinstance(histories, dict):
            keys = [*map({str(user): user for user in histories}.get, names)]
        else:
            keys = self._restore_ids(names, 0) if table else self.users_
        distinct, indices = np.unique(arrays[0], return_inverse=True)
        items = NodeTable(lambda: self._restore_ids(model.list_items(distinct.tolist()), 1))
        result = Recommendations()
        result.report = run.last_report
        result._fill(keys, items, (indices, *arrays[1:]))
        result.popular_users = [user for user, flag in zip(keys, are_popular, strict=True) if flag]
        if isinstance(histories, dict) and (
            empty := [user for user in histories if user not in result]
        ):
            popular = self.recommend_for_history([], candidates=candidates, **options)
            result.update(dict.fromkeys(empty, popular))
            result.popular_users += empty
        return result

    def recommend_for_history(
        self, items: Any, *, candidates: Any = None, **options: Unpack[RecommendOptions]
    ) -> NodeValues:
        """The list for someone who has `items`, oldest first. Without any, the popular items.

        >>> len(Recommender().fit("examples/events.csv").recommend_for_history(["tea"], top=3))
        3
        """
        # No table has a name with a null character, so this user is unknown.
        user, items = "\0", list_ids(items)
        users, histories = (None, {user: items}) if items else ([user], None)
        return self.recommend(users, histories=histories, candidates=candidates, **options)[user]

    def similar_items(self, item: Any, top: int = 10) -> NodeValues:
        """The items that the same users have, with scores from 0 to 1."""
        model = self._get_model()
        indices, scores, _ = model.find_similar_items(_format_id(item), {"top": top})
        return NodeValues(
            NodeTable(lambda: self._restore_ids(model.list_items(indices.tolist()), 1)), scores
        )

    @property
    def users_(self) -> list[Any]:
        return self._restore_ids(self._get_model().list_users(), 0)

    @property
    def items_(self) -> list[Any]:
        return self._restore_ids(self._get_model().list_items(None), 1)

    def update(self, events: Any, **options: Unpack[InteractionOptions]) -> Self:
        """Adds the `events` that the model lacks. The ranker is not fitted again."""
        run, read_options = self._start_run(options)
        with self._get_update_lock():
            self._model = self._get_model().update(EventTable(events).source, read_options, run)
            self.report_ = run.last_report
        return self

    def save(self, directory: Path) -> None:
        """Atomically replaces any model in `directory`, unless it has an update that this lacks."""
        self._get_model().save(directory, Run(self.get_params()))

    @classmethod
    def load(cls, directory: Path, **options: Unpack[RunOptions]) -> Self:
        """Reads what `save`, or the command line's `--model`, wrote."""
        model = _core.Recommender.load(directory, Run.without_options(options))
        recommender = cls(**json.loads(model.options), **options)
        recommender._model, recommender.report_ = model, ""
        return recommender

    def _get_model(self) -> _core.Recommender:
        return self._model if "_model" in vars(self) else raise_not_fitted(self)

    def _start_run(self, options: Any) -> tuple[Run, dict[str, Any]]:
        """Returns a run with the estimator's options, and the options of the call."""
        settings = {name: options[name] for name in ("workers", "quiet") if name in options}
        return Run({**self.get_params(), **settings}), Run(options).options

    def _restore_ids(self, names: list[str], axis: int) -> list[Any]:
        if not self._model.has_integer_ids[axis]:
            return names
        # An update may have added IDs that are not integers.
        ids = try_parse_integers(names)
        return [try_parse_integers([name])[0] for name in names] if ids is names else ids


def _format_id(id: Any) -> str:
    """pandas turns integers into floats, such as 7.0, in a column with a missing value."""
    return str(int(id) if isinstance(id, float) and id.is_integer() else id)


@document_options("evaluate recommendations", *_READ_SCHEMAS)
def evaluate_recommendations(
    events: Any, *, test: Any = None, **options: Unpack[EvaluateInteractionsOptions]
) -> dict[str, Any]:
    """Recall, NDCG, MRR, hit rate and coverage on `test` or held-out events, with baselines.

    >>> scores = evaluate_recommendations("examples/events.csv", k=5, seed=1)
    >>> scores["recall"] > scores["baselines"][0]["recall"]
    True
    """
    run = Run(options)
    names = run.options.keys() & {option[0] for option in list_options(*_READ_SCHEMAS)}
    read_options = {name: run.options.pop(name) for name in names}
    tables = EventTable(events).source, None if test is None else EventTable(test).source
    scores = _core.evaluate_recommendations(*tables, read_options, run.options, run)
    return {**json.loads(scores), "report": run.last_report}
