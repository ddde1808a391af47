import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from itertools import pairwise

import hopvec
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest


def test_item_graphs_match_a_reference_count_for_every_table_type(collect_edges, tmp_path):
    rng = np.random.default_rng(1)
    seconds = pd.to_datetime(1.7e9 + rng.permutation(3000) * 40, unit="s")
    log = pd.DataFrame(
        {"user": rng.integers(30, size=3000), "item": rng.integers(20, size=3000), "time": seconds}
    )
    steps = pairwise(log.sort_values(["user", "time"]).itertuples())
    expected = Counter(
        (a.item, b.item)
        for a, b in steps
        if a.user == b.user and a.item != b.item and (b.time - a.time).total_seconds() <= 1800
    )
    with_time_zone = log.assign(time=log.time.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    date_and_time = log.assign(date=log.time.dt.normalize(), time=log.time.dt.time)
    for table in [
        log,
        with_time_zone,
        log.set_index("time"),
        log.astype({"item": float}),
        date_and_time,
        log.astype({"time": str}),
        pl.from_pandas(with_time_zone),
        pa.table(log),
    ]:
        assert collect_edges(hopvec.item_graph(table)) == expected
    log.to_parquet(tmp_path / "log.parquet")
    actual = collect_edges(hopvec.item_graph(tmp_path / "log.parquet"))
    assert actual == {(str(a), str(b)): count for (a, b), count in expected.items()}


def test_a_model_keeps_its_nodes_through_saving_updates_and_pickle(tmp_path):
    model = hopvec.Node2Vec(dimensions=8, q=0.5, seed=1).fit(nx.karate_club_graph())
    model.save(tmp_path)
    for copy in [hopvec.load(tmp_path), pickle.loads(pickle.dumps(model))]:
        assert repr(copy) == repr(model)
        assert np.array_equal(copy.embedding_[33], model.embedding_[33])
        copy.update(add=[(40, 0), (40, 1)], remove=[(0, 1)], remove_nodes=[5])
        assert copy.embedding_.nodes == [*range(5), *range(6, 34), 40]
        assert np.array_equal(copy.embedding_[33], model.embedding_[33])


def test_python_and_the_command_line_give_the_same_update(cli, tmp_path):
    (tmp_path / "g.txt").write_text("a b\nb c\nc a\n")
    (tmp_path / "more.txt").write_text("d a\n")
    cli("embed", "line", "g.txt", "--directed", "--seed", 1, "--model", "m")
    vectors = hopvec.load(tmp_path / "m").update([("d", "a")]).embedding_
    cli("update", "m", "--add", "more.txt", "-o", "v.npz")
    assert np.array_equal(vectors, np.load(tmp_path / "v.npz")["vectors"])


def test_new_feature_rows_use_the_fitted_scaling(tmp_path):
    table = pd.DataFrame({"age": [20, 25, 30, 70, 75, 80], "pay": [1e4, 3e4, 2e4] * 2}, [*"abcxyz"])
    table.to_csv(tmp_path / "f.csv", index_label="node")
    labels = {node: "old" if age > 50 else "young" for node, age in table.age.items()}
    model = hopvec.GCN(train=1, val=0, seed=1)
    model.fit([*pairwise("abc"), *pairwise("xyz")], labels, features=tmp_path / "f.csv")
    model.save(tmp_path / "m")
    for age, label in [(22, "young"), (77, "old")]:
        row = pd.DataFrame({"pay": [2e4], "age": [age]}, ["new"])
        prediction = hopvec.load(tmp_path / "m").update(features=row).predictions_[-1]
        assert (prediction.node, prediction.label) == ("new", label)


def test_a_pickle_from_before_an_option_existed_still_loads():
    model = pickle.loads(b"chopvec._estimators\nDeepWalk\n)\x81(dVdimensions\nI8\nsb.")
    assert repr(model) == "DeepWalk(dimensions=8)"
    with pytest.raises(ValueError, match="fit first"):
        model.update([("a", "b")])


def test_pickles_keep_the_released_format():
    """Existing pickles refer to these globals and attributes by name."""
    global_names = set()

    class RecordingUnpickler(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("hopvec"):
                global_names.add(f"{module.removeprefix('hopvec.')}.{name}")
            return super().find_class(module, name)

    graph = hopvec.Graph([*pairwise("abc"), *pairwise("xyz")])
    objects = [
        hopvec.GCN(train=0.5, val=0, seed=1).fit(graph, dict(zip("abcxyz", "000111", strict=True))),
        hopvec.components(graph),
        hopvec.pagerank(graph),
        hopvec.Comparison(),
        hopvec.diameter(graph),
    ]
    model, components, scores, *_ = RecordingUnpickler(BytesIO(pickle.dumps(objects))).load()
    assert global_names == {
        "_compare.Comparison",
        "_core.Model",
        "_embedding.Embedding",
        "_gcn.GCN",
        "_graph._restore",
        "_nodes._restore",
        "_predict.Prediction",
        "_structure.Components",
        "_structure.Diameter",
        "_values.NodeValues",
    }
    fitted = {"_model", "embedding_", "losses_", "report_", "classes_", "predictions_", "scores_"}
    assert vars(model).keys() - model.get_params().keys() == {*fitted, "split_", "_distribution"}
    assert vars(scores).keys() == {"_nodes", "array"}
    assert vars(components).keys() == {"_nodes", "array", "_graph", "sizes", "count"}


def test_updates_from_several_threads_are_all_kept():
    model = hopvec.DeepWalk(dimensions=8, num_walks=1).fit(nx.cycle_graph(5000))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda node: model.update([(node, 0)]), range(5000, 5008)))
    assert len(model.embedding_) == 5008


def test_an_update_reuses_the_options_for_frames_lists_and_logs():
    sales = pd.DataFrame({"shop": "s", "who": [1, 2], "whom": [2, 3]})
    model = hopvec.DeepWalk(dimensions=4).fit(hopvec.Graph.from_frame(sales, "who", "whom"))
    assert model.update(sales.assign(who=[8, 9])).embedding_.nodes == [1, 2, 3, 8, 9]

    model.fit(hopvec.Graph([(1, 2, 9.0)], min_weight=5))
    assert not model.update([(1, 3, 2.0)]).embedding_[3].any()
    assert "below min_weight" in model.report_
    assert model.update([(1, 4)]).embedding_[4].any()

    log = pd.DataFrame({"user": 1, "item": ["a", "b"], "time": [0, 5000]})
    model.fit(hopvec.item_graph(log, gap="2h"))
    later_log = log.assign(item=["b", "c"], time=log.time + 90000)
    vectors = model.update(log=later_log).embedding_.vectors
    assert "added 1 node and 1 edge" in model.report_
    assert np.array_equal(model.update(log=later_log).embedding_.vectors, vectors)


def test_weighted_diameter_refuses_summed_parallel_edges():
    edges = [("a", "b", 2), ("a", "b", 5), ("b", "c", 1)]
    assert hopvec.diameter(edges, weighted=True).length == 3
    with pytest.raises(ValueError, match="min_repeats"):
        hopvec.diameter(pickle.loads(pickle.dumps(hopvec.Graph(edges))), weighted=True)
