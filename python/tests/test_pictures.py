"""Tests of maps and reports, as files and in Chromium."""

import io
import json
import pickle
import shutil
import struct
import xml.etree.ElementTree as ET
from pathlib import Path

import hopvec
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, trustworthiness
from sklearn.metrics import adjusted_rand_score

EXAMPLES = Path(__file__).parents[2] / "examples"
SPECIAL_NAMES = ["</script><b>", "a&b", "图", '"><img src=x>', "<!--"]
NODES = [*SPECIAL_NAMES, *(f"n{index}" for index in range(25))]
LABELS = {node: SPECIAL_NAMES[index % 3] for index, node in enumerate(NODES)}
EDGES = [(SPECIAL_NAMES[0], "n1"), (SPECIAL_NAMES[0], "图"), ("n1", "n2")]


def make_blobs(count, group_count=3, dimensions=16):
    rng = np.random.default_rng(0)
    labels = np.arange(count) % group_count
    centers = rng.normal(size=(group_count, dimensions))
    return centers[labels] + 0.4 * rng.normal(size=(count, dimensions)), labels


@pytest.fixture(scope="module")
def embedding():
    return hopvec.Embedding(NODES, make_blobs(len(NODES))[0])


@pytest.fixture(scope="module")
def node_map(embedding):
    names = {"n7": "Seven <i>"}
    return hopvec.plot(embedding, LABELS, EDGES, names=names, title="</title>&", seed=1)


@pytest.fixture(scope="module")
def browser(skip_or_fail):
    executable = shutil.which("chromium") or shutil.which("google-chrome")
    if not executable:
        skip_or_fail("the page's tests need chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a map or report. Fails at teardown if the page logged a message or made a request."""
    page = browser.new_page()
    path = tmp_path / "page.html"
    errors = []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: request.url == path.as_uri() or errors.append(request))

    def load(source):
        path.write_text(source, "utf-8") if isinstance(source, str) else source.save(path)
        page.goto(path.as_uri())
        return page

    yield load
    page.close()
    assert not errors


def select_node(page, text):
    """Selects a node by search, which centers the map on it. Returns the center pixel."""
    page.fill("#search", text)
    page.press("#search", "Enter")
    box = page.locator("#overlay").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def read_center_pixel(page):
    return page.evaluate("""async () => {
        await new Promise(requestAnimationFrame); await new Promise(requestAnimationFrame);
        const canvas = document.getElementById("points");
        const copy = new OffscreenCanvas(1, 1).getContext("2d");
        copy.drawImage(canvas, -Math.floor(canvas.width / 2), -Math.floor(canvas.height / 2));
        return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    }""")


def test_search_hover_and_click(open_page, node_map, embedding):
    page = open_page(node_map)
    assert page.title() == "</title>&"
    for name in SPECIAL_NAMES:
        center = select_node(page, name)
        page.keyboard.press("Escape")
        expect(page.locator("#node")).to_be_hidden()
        page.mouse.move(*center, steps=2)
        assert page.text_content("#tip") == f"{name}\nlabel: {LABELS[name]}"
        page.mouse.click(*center)
        expect(page.locator("#name")).to_have_text(name)
    assert page.locator("b, i, img").count() == 0

    select_node(page, "</SCRIPT")
    expected = [
        str(node).replace("n7", "Seven <i> (n7)")
        for node, _ in embedding.most_similar(SPECIAL_NAMES[0])
    ]
    assert page.locator("#nearest span").all_text_contents() == expected
    assert page.locator("#edges span").all_text_contents() == ["图", "n1"]
    page.locator("#edges button").last.click()
    expect(page.locator("#name")).to_have_text("n1")
    select_node(page, "seven")
    expect(page.locator("#name")).to_have_text("Seven <i> (n7)")
    select_node(page, "missing")
    expect(page.locator("#matches")).to_contain_text("No node")


def test_page_accepts_keyboard_input(open_page, node_map):
    page = open_page(node_map)
    page.click("#search")
    page.keyboard.type("sevenx")
    page.keyboard.press("Backspace")
    expect(page.locator("#search")).to_have_value("seven")
    page.keyboard.press("Tab")
    expect(page.locator("#matches button").first).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text("Seven <i> (n7)")
    page.keyboard.press("Escape")
    expect(page.locator("#node")).to_be_hidden()


def test_legend_theme_pan_and_zoom(open_page, node_map):
    page = open_page(node_map)
    assert page.locator("#legend span").all_text_contents() == SPECIAL_NAMES[:3]
    x, y = select_node(page, "a&b")
    assert np.allclose(read_center_pixel(page), [0xE6, 0x9F, 0x00], atol=30)
    page.locator("#legend button").nth(1).click()
    assert read_center_pixel(page) == [255, 255, 255]
    page.click("#theme")
    assert max(read_center_pixel(page)) < 40
    page.click("#all")

    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 90, y - 40, steps=3)
    page.mouse.up()
    page.mouse.wheel(0, -1500)
    assert max(read_center_pixel(page)) < 40
    page.mouse.move(x + 91, y - 40)
    expect(page.locator("#tip")).to_contain_text("a&b")
    expect(page.locator("#name")).to_have_text("a&b")


def test_notebook_caption_reports_sampling(open_page, embedding):
    sample = hopvec.plot(embedding, max_nodes=12)
    assert len(sample.nodes) == 12 and "sample" in sample.report
    frame = open_page(f"<meta charset=utf-8>{sample._repr_html_()}").frame_locator("iframe")
    expect(frame.locator("#caption")).to_contain_text("a random sample of 12 of 30 nodes")
    expect(frame.locator("#legend button")).to_have_count(2)


@pytest.mark.parametrize("labels", [EXAMPLES / "labels.tsv", None])
def test_report_contains_all_sections(open_page, labels):
    methods = ["auto", "gae", *(["gcn"] if labels else [])]
    comparison = hopvec.compare(EXAMPLES / "edges.tsv", labels, methods=methods, repeats=1, seed=1)
    page = open_page(comparison)
    expect(page.locator("pre")).to_contain_text("hopvec.compare(graph='")
    curve = "training fraction" if labels else "ROC curves"
    for caption in ["Degree distribution", "Accuracy against time", curve, *methods[1:]]:
        expect(page.locator("figcaption", has_text=caption)).to_have_count(1)
    score = list(comparison[0].values())[1]
    expect(page.locator("table").nth(1).locator("td").nth(1)).to_contain_text(f"{score:.4f}")
    expect(page.frame_locator("iframe").locator("#legend button").first).to_be_visible()

    inner = open_page(comparison._repr_html_()).frame_locator("iframe").frame_locator("iframe")
    expect(inner.locator("#legend button").first).to_be_visible()
    assert pickle.loads(pickle.dumps(comparison)) == comparison


def test_report_with_two_labeled_nodes(tmp_path):
    comparison = hopvec.compare(EDGES, {"n1": "a", "n2": "b"}, methods=["auto"])
    comparison.save(tmp_path / "report.html")
    assert not any(row["note"].startswith("failed") for row in comparison)


def test_svg_escapes_names_and_png_has_triple_size(node_map, tmp_path):
    node_map.save(tmp_path / "map.svg")
    node_map.save(tmp_path / "map.PNG")
    svg = ET.parse(tmp_path / "map.svg").getroot()
    assert {*SPECIAL_NAMES, "Seven <i>", "</title>&"} <= {
        element.text for element in svg.iterfind(".//{*}text")
    }
    assert len(svg.findall(".//{*}circle")) == len(NODES) + 3
    size = struct.unpack(">II", (tmp_path / "map.PNG").read_bytes()[16:24])
    assert size == (3 * int(svg.get("width")), 3 * int(svg.get("height")))


def test_layouts_and_clusters_match_scikit_learn(tmp_path):
    vectors, labels = make_blobs(400, group_count=5)
    embedding = hopvec.Embedding(range(400), vectors)
    actual = hopvec.plot(embedding, layout="pca").coordinates
    expected = PCA(2).fit_transform(vectors)
    assert np.allclose(abs(actual), abs(expected), atol=1e-3)

    node_map = hopvec.plot(embedding, clusters=5, seed=1, workers=2)
    assert np.array_equal(
        node_map.coordinates, hopvec.plot(embedding, seed=1, workers=1).coordinates
    )
    layouts = [node_map.coordinates, TSNE(random_state=0).fit_transform(vectors)]
    score, reference_score = (trustworthiness(vectors, layout) for layout in layouts)
    assert score > reference_score - 0.01
    node_map.save(tmp_path / "map.csv")
    table = pd.read_csv(tmp_path / "map.csv", index_col="node")
    assert adjusted_rand_score(labels, table["cluster"]) == 1
    assert np.allclose(table[["x", "y"]], node_map.to_pandas()[["x", "y"]])
    assert table["cluster"].astype(str).tolist() == node_map.to_pandas()["cluster"].tolist()


@pytest.mark.parametrize("count", [1, 2, 4, 5, 6, 40])
@pytest.mark.parametrize("scale", [0, 1e-30, 1, 1e30])
def test_degenerate_vectors_get_finite_coordinates(count, scale, tmp_path):
    vectors = scale * (np.arange(count) % 3 - 1.0)[:, None]
    node_map = hopvec.plot(hopvec.Embedding([f"\x01{index}" for index in range(count)], vectors))
    node_map.save(tmp_path / "map.svg")
    assert np.isfinite(node_map.coordinates).all()
    assert "NaN" not in ET.tostring(ET.parse(tmp_path / "map.svg").getroot(), "unicode")


def test_legend_overflow_and_multilabel_nodes(open_page):
    embedding = hopvec.Embedding(range(60), make_blobs(60)[0])
    page = open_page(hopvec.plot(embedding, {node: ["all", f"own{node}"] for node in range(50)}))
    legend = page.locator("#legend span").all_text_contents()
    assert (legend[0], legend[-2:], len(legend)) == ("all", ["11 others", "no label"], 42)
    x, y = select_node(page, "0")
    page.locator("#legend button").first.click()
    page.mouse.move(x, y)
    expect(page.locator("#tip")).to_contain_text("all, own0")


def test_label_markers_do_not_depend_on_the_sample(open_page):
    embedding = hopvec.Embedding(range(61), make_blobs(61)[0])
    labels = {node: "abc"[min(node // 20, 2)] for node in range(61)}
    for seed in range(4):
        page = open_page(hopvec.plot(embedding, labels, max_nodes=9, seed=seed))
        assert page.locator("#legend span").all_text_contents() == ["c", "a", "b"]


def test_cli_writes_all_outputs_or_none(cli, embedding, tmp_path):
    embedding.save(tmp_path / "v.npz")
    table = pd.read_csv(io.StringIO(cli("plot", "v.npz", "--layout", "pca")), sep="\t")
    assert list(table) == ["node", "x", "y", "cluster"] and list(table["node"]) == NODES
    assert "cannot hold a map" in cli("plot", "v.npz", "-o", "a.svg", "-o", "a.pdf", status=2)
    labels = ["--labels", EXAMPLES / "labels.tsv"]
    assert "match the nodes" in cli("plot", "v.npz", *labels, "-o", "a.svg", status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["v.npz"]
    assert json.loads(cli("plot", "v.npz", "-o", "a.svg", "-o", "a.html", "--json"))["shown"] == 30

    cli("compare", EXAMPLES / "edges.tsv", "--methods", "auto", "-o", "my <report>.html")
    assert "-o &apos;my &lt;report&gt;.html&apos;" in (tmp_path / "my <report>.html").read_text(
        "utf-8"
    )
