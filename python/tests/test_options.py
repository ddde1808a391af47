"""Keyword options: the generated types and tables, and their spelling in messages."""

import inspect
import json
import re
import runpy
from pathlib import Path

import hopvec
import numpy as np
import pytest
from hopvec import _core
from hopvec._estimator import Estimator

ROOT = Path(__file__).parents[2]
EDGES = [("a", "b"), ("b", "c")]
SCHEMAS = json.loads(_core.list_option_schemas())
FLAG_PATTERN = re.compile(r"(?<![\w-])--[a-z]")


def list_public_callables():
    values = [getattr(hopvec, name) for name in hopvec.__all__]
    methods = [
        method
        for value in filter(inspect.isclass, values)
        for name, method in inspect.getmembers(value, inspect.isroutine)
        if not name.startswith("_") and "hopvec" in str(getattr(method, "__module__", ""))
    ]
    return [*values, *methods]


def list_library_strings():
    """Yields the string literals of the crates that Python calls, except in tests and panics."""
    skipped = r"""//.*|'\\?.'|r#"(?s:.*?)"#|(?:expect|unreachable!)\(\s*".*?\""""
    token_pattern = re.compile(skipped + r'|"((?:[^"\\]|\\(?s:.))*)"')
    for path in ROOT.glob("crates/*/src/**/*.rs"):
        if "hopvec-cli" not in path.parts and "tests" not in path.stem:
            source = path.read_text("utf-8").partition("#[cfg(test)]\nmod tests {")[0]
            yield from ((path, text) for text in token_pattern.findall(source) if text)


def test_generated_files_are_up_to_date():
    stale_files = runpy.run_path(ROOT / "scripts/generate_options.py")["render_stale_files"]()
    names = [str(path.relative_to(ROOT)) for path in stale_files]
    assert not names, "run: maturin develop && python scripts/generate_options.py"


def test_every_method_has_an_exported_estimator():
    with pytest.raises(ValueError, match="the methods are") as raised:
        hopvec.evaluate_links("unknown", EDGES)
    methods = str(raised.value).partition("the methods are ")[2].split(", ")
    assert all(Estimator._by_method[method].__name__ in hopvec.__all__ for method in methods)


def test_docstrings_spell_options_as_keywords():
    assert "num_walks=10: " in hopvec.DeepWalk.__doc__
    for function in list_public_callables():
        assert not FLAG_PATTERN.search((function.__doc__ or "").partition("Options:")[2])


def test_library_messages_name_only_python_keywords():
    keywords = {option["name"] for options in SCHEMAS.values() for option in options}
    for function in filter(inspect.isroutine, list_public_callables()):
        keywords |= inspect.signature(function).parameters.keys()
    # The binding rewrites `log`, and `parts` belongs to hopvec.spark.
    keywords |= {"workers", "quiet", "log", "parts"}
    problems = [
        f"{path.relative_to(ROOT)}: {text}"
        for path, text in list_library_strings()
        if FLAG_PATTERN.search(text) or set(re.findall(r"`([a-z_]+)[=`]", text)) - keywords
        if text != "--p {p} --q {q}"  # The binding respells the notes of a comparison.
    ]
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize(
    "options, error_type",
    [
        ({"num_walks": 0}, ValueError),
        ({"num_walks": -1}, ValueError),
        ({"walk_length": "3"}, TypeError),
        ({"learning_rate": np.nan}, ValueError),
        ({"device": "tpu"}, ValueError),
        ({"workers": 0}, ValueError),
        ({"workers": -2}, ValueError),
    ],
    ids=str,
)
def test_an_invalid_value_is_reported_under_its_keyword(options, error_type):
    with pytest.raises(error_type, match=f"^{next(iter(options))}\\b"):
        hopvec.Node2Vec(**options).fit(EDGES)


def test_python_and_the_command_line_differ_only_in_spelling(cli):
    with pytest.raises(ValueError) as raised:
        hopvec.DeepWalk(num_walks=0).fit(EDGES)
    expected = str(raised.value).replace("num_walks", "--num-walks")
    assert expected in cli("embed", "deepwalk", "g", "--num-walks", 0, status=2)


def test_an_unknown_option_is_a_type_error():
    with pytest.raises(TypeError, match="no option 'p'"):
        hopvec.DeepWalk(p=2)
    with pytest.raises(TypeError, match=r"Graph\(data, directed=\.\.\.\)"):
        hopvec.pagerank(EDGES, directed=True)


@pytest.mark.parametrize(
    "call, pattern",
    [
        (lambda: hopvec.walks(EDGES, metropolis=True, q=2), "^metropolis .* p, q or plus"),
        (lambda: hopvec.pagerank(EDGES, top=0), "^top "),
        (lambda: hopvec.rwr(EDGES, "a", top=-1), "^top "),
        (lambda: hopvec.links(hopvec.embed(EDGES), EDGES, top=1, pairs=EDGES), "^top .* pairs"),
        (lambda: hopvec.DeepWalk().fit(EDGES).update(fine_tune=1), "^fine_tune "),
        (lambda: hopvec.evaluate_links("gcn", EDGES), "^labels "),
        (lambda: hopvec.LINE(order="first").fit(hopvec.Graph(EDGES, directed=True)), "=True"),
    ],
)
def test_the_checks_of_commands_use_keywords(call, pattern):
    with pytest.raises(ValueError, match=pattern):
        call()


def test_reports_use_keywords():
    assert " min_weight" in hopvec.Graph([("a", "b", 1), ("b", "c", 3)], min_weight=2).report
    options = {"methods": "node2vec", "search": True, "repeats": 1, "seed": 1}
    comparison = hopvec.compare(hopvec.generate(nodes=30, edges=90, seed=1).graph, **options)
    assert re.search(r" p=[\d.]+ q=[\d.]+", repr(comparison))


def test_a_log_passed_as_edges_is_refused():
    model = hopvec.DeepWalk().fit(EDGES)
    with pytest.raises(ValueError, match="pass the file as log"):
        model.update(ROOT / "examples/events.csv")
