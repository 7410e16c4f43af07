"""Neo4j Browser itself, as a user meets it in a window of 1280 pixels."""

import json
import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from support.graphs import release

from regfuse.graphstore import LocalServer, open_store
from regfuse.graphstore.model import SourceContent
from regfuse.graphstore.neo4j.server import STYLE_SHEET
from regfuse.study import read_study

STYLE = json.loads(STYLE_SHEET.read_text())
HOSTILE = "<img src=x onerror=alert(1)>"
# Browser tries these whatever its settings, and reports that the server's policy bars them.
BARRED = re.compile(r"fonts\.googleapis\.com|ingest\.sentry\.io|cdn\.segment\.com|canny\.io")
CAPTION_COLOUR_AND_HEIGHT = """nodes => nodes.map(node => [
    node.textContent.trim(),
    node.querySelector('.b-outline').getAttribute('fill'),
    node.getScreenCTM().a * parseFloat(getComputedStyle(node.querySelector('text')).fontSize),
])"""


@pytest.fixture
def show(page):
    """show(link) logs in and presses Run, and gives each node's colour by its caption."""
    problems = []

    def only_loopback(route):
        if urlsplit(route.request.url).hostname == "127.0.0.1":
            route.continue_()
        else:
            problems.append(route.request.url)
            route.abort()

    def note_error(message):
        is_barred = "Content Security Policy" in message.text and BARRED.search(message.text)
        if message.type == "error" and not is_barred:
            problems.append(message.text)

    def run(link):
        page.goto(link)
        page.fill("[data-testid=password]", LocalServer().password_file.read_text())
        page.click("[data-testid=connect]")
        page.get_by_text("node.miRNA").first.wait_for()
        page.click("[data-testid=editor-Run]")
        page.locator("svg g.node").first.wait_for()
        page.wait_for_function("document.querySelector('svg g.node').getScreenCTM().a < 1")
        nodes = page.eval_on_selector_all("svg g.node", CAPTION_COLOUR_AND_HEIGHT)
        assert min(height for _, _, height in nodes) >= 8.5
        return {caption: colour for caption, colour, _ in nodes}

    page.set_viewport_size({"width": 1280, "height": 800})
    page.set_default_timeout(90_000)
    page.route("**/*", only_loopback)
    page.on("console", note_error)
    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    yield run
    assert problems == []


def molecules_of(link, location):
    with open_store(location) as server:
        rows = server.query(parse_qs(urlsplit(link).query)["arg"][0])
    return {node["caption"]: node for node in [*rows["m"], *rows["n"]]}


def around(store, molecule):
    """The edges of one molecule as sources, which load much sooner than the whole network."""
    edges, molecules = store.edges_of([molecule]), store.molecules()
    molecules = molecules[molecules["id"].isin({*edges["regulator"], *edges["target"]})]
    sources = [SourceContent(release(name), edges=rows) for name, rows in edges.groupby("source")]
    return [SourceContent(release("names"), molecules=molecules), *sources]


def test_bcl11a_and_its_neighbours_have_the_colours_of_their_kinds(
    show, luad_folder, neo4j_location, cli
):
    with (
        open_store(luad_folder / "store") as real,
        open_store(neo4j_location, write=True) as server,
    ):
        server.replace(around(real, "HGNC:13221"))
    link = cli("browser", "BCL11A", "--no-open").out.strip()
    molecules = molecules_of(link, neo4j_location)
    colours = {name: STYLE[f"node.{node['kind']}"]["color"] for name, node in molecules.items()}
    assert len(set(colours.values())) == 3
    assert show(link) == colours


def test_one_command_shows_a_study_folder_with_values_on_a_click(
    show, page, demo_folder, neo4j_location, cli, tmp_path
):
    study = shutil.copytree(demo_folder, tmp_path / "mine")
    cli("browser", "SIMTF1", "--study", study, "--store", study / "store", "--no-open")
    options = [f"--name={number}={HOSTILE}{number}" for number in (1, 2, 3)]
    assert cli("report", study, *options, "--store", neo4j_location).status == 0
    outcome = cli("browser", "SIMTF1", "--study", study, "--store", study / "store", "--no-open")
    molecules = molecules_of(outcome.out.strip(), neo4j_location)
    centre = molecules["SIMTF1"]
    assert abs(centre["z"]) == max(abs(centre[f"z in {HOSTILE}{number}"]) for number in (1, 2, 3))

    assert_shows_levels(show, page, outcome.out.strip(), molecules, "SIMTF1")
    assert HOSTILE in page.get_by_test_id("vizInspector").inner_text()


def test_a_real_subtype_is_drawn_with_the_cohorts_own_z_scores(
    show, page, luad_folder, neo4j_location, cli
):
    with (
        open_store(luad_folder / "store") as real,
        open_store(neo4j_location, write=True) as server,
    ):
        server.replace(around(real, "HGNC:11825"))
    link = cli("browser", "NKX2-1", "--study", luad_folder, "--no-open").out.strip()
    molecules, study = molecules_of(link, neo4j_location), read_study(luad_folder)
    levels = study.cohort.views["mrna"].values["NKX2-1|7080"]
    z = (levels.groupby(study.labels).mean() - levels.mean()) / levels.std()
    assert molecules["NKX2-1"]["z"] == pytest.approx(max(z, key=abs), abs=0.006)
    assert len(molecules) == 31
    assert_shows_levels(show, page, link, molecules, "NKX2-1")


def assert_shows_levels(show, page, link, molecules, name):
    """Red is up and blue is down, and a click on the centre gives its values."""
    colours, centre = show(link), molecules[name]
    assert colours.keys() == molecules.keys()
    red_minus_blue = {name: int(c[1:3], 16) - int(c[5:], 16) for name, c in colours.items()}
    changed = {name: node["z"] for name, node in molecules.items() if abs(node["z"]) > 0.25}
    assert min(changed.values()) < 0 < max(changed.values())
    assert all(red_minus_blue[name] * z > 0 for name, z in changed.items())

    page.locator("svg g.node").filter(has=page.get_by_text(name, exact=True)).click()
    details = page.get_by_test_id("vizInspector")
    details.get_by_text(f"z {centre['z']:g}, log2fc {centre['log2fc']:g}").wait_for()
