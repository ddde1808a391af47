import json
import pickle

import hopvec
import numpy as np
import pandas as pd
import pytest
from hopvec import Recommender
from scipy.sparse import csr_matrix
from sklearn.metrics import ndcg_score

GROUP_COUNT, GROUP_SIZE = 5, 30


def generate_events(user_count=300, seed=0):
    """Each user has 10 items of the group `user % GROUP_COUNT`."""
    rng = np.random.default_rng(seed)
    rows = [
        (user, user % GROUP_COUNT * GROUP_SIZE + item)
        for user in range(user_count)
        for item in rng.choice(GROUP_SIZE, 10, replace=False)
    ]
    return pd.DataFrame(rows, columns=["user", "item"])


def generate_sessions(count, seed):
    """Each session moves forward on a ring of 60 items."""
    starts = np.random.default_rng(seed).integers(60, size=count)
    rows = [(index, (start + step) % 60) for index, start in enumerate(starts) for step in range(4)]
    return pd.DataFrame(rows, columns=["session", "item"])


@pytest.fixture(scope="module")
def model():
    return Recommender(seed=1).fit(generate_events())


def test_lists_have_unseen_items_of_the_users_group(model):
    lists = model.recommend(top=5).to_pandas()
    assert len(lists) == 1500 and lists.merge(generate_events()).empty
    assert (lists["item"] // GROUP_SIZE == lists["user"] % GROUP_COUNT).all()
    assert lists.groupby("user")["score"].is_monotonic_decreasing.all()
    assert (
        not model.recommend([0], top=30, include_seen=True)
        .to_pandas()
        .merge(generate_events())
        .empty
    )
    assert {item // GROUP_SIZE for item in model.similar_items(31)} == {1}


def test_every_interface_gives_the_same_lists(model, cli, tmp_path):
    events = generate_events()
    events.to_csv(tmp_path / "events.csv", index=False)
    cli("recommend", "events.csv", "--seed", 1, "--workers", 1, "--model", "m", "-o", "a.csv")
    expected = model.recommend().to_pandas()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), expected)
    model.save(tmp_path / "saved")
    for copy in (hopvec.load(tmp_path / "saved"), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(copy.recommend().to_pandas(), expected)
    assert Recommender.load(tmp_path / "m").recommend([3])[3].nodes == list(
        map(str, model.recommend(3)[3])
    )
    matrix = csr_matrix((np.ones(len(events)), (events["user"], events["item"])))
    assert {item // GROUP_SIZE for item in Recommender().fit(matrix).recommend([2])[2]} == {2}


def test_unknown_users_and_items_get_the_popular_items(model):
    counts = generate_events()["item"].value_counts()
    lists = model.recommend([0, "newcomer"], top=3)
    assert lists.popular_users == ["newcomer"]
    assert lists["newcomer"].array == pytest.approx(counts.iloc[:3] / counts.sum())
    for history in ([], ["unknown"]):
        assert model.recommend_for_history(history, top=3) == lists["newcomer"]
    assert model.recommend(histories={"a": [], "b": [1]}).popular_users == ["a"]
    assert {item // GROUP_SIZE for item in model.recommend_for_history([61, 62, "unknown"])} == {2}


def test_a_score_does_not_depend_on_the_other_candidates(model):
    everything = model.recommend([0], top=1000)[0]
    assert len(everything) == GROUP_COUNT * GROUP_SIZE - 10
    candidates = [everything.nodes[3], 40, 149]
    actual = model.recommend([0], candidates=[*candidates, "unknown"])[0]
    assert dict(actual) == pytest.approx({item: everything[item] for item in candidates}, rel=1e-4)
    with pytest.raises(ValueError, match="none of the 1 candidate"):
        model.recommend(candidates=["unknown"])


def test_low_ratings_do_not_attract_similar_items():
    liked = generate_events().assign(rating=5)
    disliked = generate_events(seed=1).assign(rating=1)
    disliked["item"] = (disliked["item"] + GROUP_SIZE) % (GROUP_COUNT * GROUP_SIZE)
    lists = Recommender(seed=1).fit(pd.concat([liked, disliked])).recommend(top=5).to_pandas()
    assert (lists["item"] // GROUP_SIZE == lists["user"] % GROUP_COUNT).mean() > 0.97


def test_recent_events_count_more():
    old, new = generate_events(), generate_events(seed=1)
    shifts = np.random.default_rng(0).integers(1, GROUP_COUNT, 300)[new["user"]]
    new["item"] = (new["item"] + shifts * GROUP_SIZE) % (GROUP_COUNT * GROUP_SIZE)
    events = pd.concat([old, new])
    events["time"] = 1_700_000_000 + 3600 * events.groupby("user").cumcount()
    lists = (
        Recommender(seed=1).fit(events.sample(frac=1, random_state=0)).recommend(top=3).to_pandas()
    )
    groups = new.groupby("user")["item"].first() // GROUP_SIZE
    assert (lists["item"] // GROUP_SIZE == lists["user"].map(groups)).mean() > 0.9


def test_the_next_item_follows_the_order():
    model = Recommender(next=True, seed=1).fit(generate_sessions(800, 0))
    assert model.recommend_for_history([7, 8], top=1).nodes == [9]
    assert 8 in model.recommend_for_history([7, 8], top=60)
    assert 8 not in model.recommend_for_history([7, 8], top=60, exclude_seen=True)
    scores = hopvec.evaluate_recommendations(
        generate_sessions(800, 0), test=generate_sessions(50, 1), next=True, k=1
    )
    assert scores["hit_rate"] > 0.95 and scores["cases"] > 130


def test_an_update_adds_users_and_items_once():
    model = Recommender(seed=1).fit(generate_events())
    today = pd.DataFrame({"user": [*range(0, 200, 5), 1000, 1000], "item": [999] * 40 + [91, 92]})
    lists = model.update(today).recommend([205, 1000, 0])
    assert 999 in lists[205] and 999 not in lists[0]
    assert {item // GROUP_SIZE for item in lists[1000]} == {3}
    assert model.update(pd.concat([generate_events(), today])).recommend([205, 1000, 0]) == lists
    assert "skipped 3,042 events" in model.report_


def test_metrics_match_an_independent_computation():
    events = generate_events()
    test = events.sample(600, random_state=0)
    train = events.drop(test.index)
    actual = hopvec.evaluate_recommendations(train, test=pd.concat([test, train[:7]]), k=8, seed=1)
    users = test["user"].unique()
    lists = Recommender(seed=1).fit(train).recommend(users, top=8)
    truth, scores = np.zeros((2, 300, GROUP_COUNT * GROUP_SIZE))
    truth[test["user"], test["item"]] = 1
    for user, items in lists.items():
        scores[user, items.nodes] = np.arange(8, 0, -1)
    truth, scores = truth[users], scores[users]
    recalls = (truth * (scores > 0)).sum(1) / truth.sum(1)
    best = (truth * scores).max(1)
    expected = {
        "recall": recalls.mean(),
        "recall_se": recalls.std(ddof=1) / len(users) ** 0.5,
        "ndcg": ndcg_score(truth, scores, k=8),
        "mrr": np.where(best > 0, 1 / (9 - best), 0).mean(),
        "hit_rate": (recalls > 0).mean(),
        "coverage": scores.any(0).mean(),
    }
    assert {name: actual[name] for name in expected} == pytest.approx(expected)
    assert "skipped 7 test events" in actual["report"]


def test_random_events_score_at_chance_level(cli, tmp_path):
    rng = np.random.default_rng(0)
    columns = {"user": 400, "item": 200, "time": 10**6}
    events = pd.DataFrame({name: rng.integers(size, size=6000) for name, size in columns.items()})
    events.assign(time=events["time"] + 1_700_000_000).to_csv(tmp_path / "e.csv", index=False)
    for split_by in ("time", "random"):
        scores = json.loads(
            cli(
                "evaluate",
                "recommendations",
                "e.csv",
                "--split-by",
                split_by,
                "--seed",
                1,
                "--json",
            )
        )
        for row in (scores, *scores["baselines"]):
            assert row["recall"] == pytest.approx(20 / 188, abs=3.5 * row["recall_se"])


def test_a_split_by_time_equals_a_test_file_of_the_later_events():
    events = generate_events().sample(frac=1, random_state=0)
    events = events.assign(time=1_700_000_000 + np.arange(len(events)))
    # Every user and item occurs before the cutoff, so both logs number them alike.
    given = hopvec.evaluate_recommendations(events[:2400], test=events[2400:], seed=1)
    assert {**hopvec.evaluate_recommendations(events, seed=1), "report": 0} == {
        **given,
        "report": 0,
    }


def test_values_of_another_kind_are_neither_dislikes_nor_leaks():
    events = generate_events().sample(frac=1, random_state=0)
    events = events.assign(time=1_700_000_000 + np.arange(3000), rating=[5, 4, 1, None] * 750)
    train, test = events[:2400], events[2400:]
    unrated = hopvec.evaluate_recommendations(train, test=test[["user", "item"]], seed=1)
    assert unrated["cases"] == test["user"].nunique()
    reports = [
        hopvec.evaluate_recommendations(pd.concat([train, test.assign(rating=rating)]), seed=1)
        for rating in (3, 5)
    ]
    assert reports[0] == reports[1]
    assert "skipped 2,400" in Recommender().fit(train).update(events).report_
    counts = csr_matrix(([1, 1, 3] * 1000, (events["user"], events["item"])))
    assert "low rating" not in hopvec.evaluate_recommendations(counts)["report"]


def test_sessions_without_times_are_counted_once():
    sessions = generate_sessions(100, 0)
    model = Recommender(next=True).fit(sessions).update([(0, 59), (0, 58)])
    for repeated in (sessions, sessions.groupby("session").tail(1)):
        assert "added" not in model.update(repeated).report_
    last_items = sessions.groupby("session").tail(1)
    test = last_items.assign(item=last_items["item"] + (last_items["session"] > 9))
    assert hopvec.evaluate_recommendations(sessions, test=test, next=True)["cases"] == 100


def test_a_frame_of_one_column_lists_ids(model):
    lists = model.recommend(pd.DataFrame({"user": [3, 4]}), candidates=[1, "unknown"])
    assert list(lists) == [3, 4] and "skipped 1 candidate" in lists.report
