"""Long-running calls: the GIL, Ctrl-C, progress and forks."""

import _thread
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import hopvec
import numpy as np
import pytest

EDGES = [("a", "b"), ("b", "c")]
ROOT = Path(__file__).parents[2]


def interrupt_fit(**options):
    """The timer can fire only if training releases the GIL."""
    # A shell's background job, or Spark, installs another handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(1, _thread.interrupt_main).start()
    model = hopvec.DeepWalk(num_walks=1_000_000, epochs=100_000, **options)
    with pytest.raises(KeyboardInterrupt):
        model.fit(EDGES)
    assert not hasattr(model, "embedding_")


def test_ctrl_c_stops_training_and_redirected_stderr_gets_no_bar(capsys):
    interrupt_fit()
    assert capsys.readouterr().err == ""


def test_a_notebook_shows_progress_unless_quiet(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace())
    interrupt_fit(quiet=True)
    assert capsys.readouterr().err == ""
    interrupt_fit()
    assert re.search(r"training \[[#-]+\] +\d+% +[\d,]+ walks/s", capsys.readouterr().err)


def train_vectors(seed):
    return hopvec.DeepWalk(dimensions=4, seed=seed).fit_transform(EDGES)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_training_works_after_a_fork():
    expected = train_vectors(1)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        seeded, first, second = pool.map_async(train_vectors, [1, None, None], 1).get(60)
    assert np.array_equal(seeded, expected) and not np.array_equal(first, second)


def test_nothing_but_numpy_is_imported():
    code = "import sys, hopvec; hopvec.DeepWalk().fit([(1, 2)]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy", "networkx", "sklearn", "typing_extensions"} & set(loaded)


@pytest.mark.parametrize("module", ["_estimators", "_gcn", "_graph", "_predict", "_structure"])
def test_a_module_that_pickles_name_can_be_imported_first(module):
    code = f"import sys, hopvec.{module}; assert 'hopvec._api' not in sys.modules"
    subprocess.check_call([sys.executable, "-c", code])


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_the_examples_of_the_manual_run(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(block, namespace)


def test_control_characters_are_escaped_on_a_terminal(tmp_path):
    (tmp_path / "g.csv").write_text("source,target,\x9bunused\n\x1b]0;title\x07,b,x\n", "utf-8")
    primary, secondary = os.openpty()
    command = [sys.executable, "-m", "hopvec", "pagerank", tmp_path / "g.csv"]
    subprocess.run(command, stdout=secondary, stderr=secondary, check=True)
    output = os.read(primary, 1 << 16).decode()
    assert r"\u{1b}]0;title" in output
    assert not {"\x07", "\x9b"} & set(output)
