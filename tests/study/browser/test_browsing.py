"""`regfuse browser`: what it draws, and what it does to the local server."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest
from matplotlib import colormaps
from matplotlib.colors import to_hex
from support.graphs import content_of, genes, publish, regulations

from regfuse.graphstore import LocalServer, StoreError, open_store
from regfuse.graphstore.neo4j.drawings import SHADES
from regfuse.graphstore.neo4j.server import STYLE_SHEET
from regfuse.loaders.errors import InputError
from regfuse.report.drawing.style import DIVERGING
from regfuse.study import browser_link

SOURCES = [regulations("a", [(1, 2), (1, 3), (4, 5)]), regulations("b", [(1, 3)])]


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "store", write=True) as opened:
        opened.replace([genes(range(6)), *SOURCES])
        yield opened


@pytest.fixture
def server(neo4j_location):
    with open_store(neo4j_location, write=True) as opened:
        yield opened


def drawn(server, link):
    assert LocalServer().password_file.read_text() not in link
    return server.query(parse_qs(urlsplit(link).query)["arg"][0]).values.tolist()


def versions(store):
    return {release.source: release.release for release in store.releases()}


def test_the_pairs_with_most_sources_are_drawn(store, server):
    for link in (browser_link(store, limit=1), browser_link(server, "G1", limit=1)):
        edges = sorted((m["name"], e["source"], n["name"]) for m, e, n in drawn(server, link))
        assert edges == [("G1", "a", "G3"), ("G1", "b", "G3")]


def test_a_subtype_is_drawn_with_its_values_and_the_network_stays_as_it_is(store, server):
    study = 'my "study" $limit \\u000a β\nCREATE (:Intruder)'
    publish(store, study, level=1.25)
    for molecule in (None, "G1"):
        ((m, e, n),) = drawn(server, browser_link(store, molecule, study=study, subtype=2))
        assert (m["name"], e["sources"], n["name"]) == ("G1", ["a"], "G2")
        assert (m["z"], m["z in subtype 1"], m["log2fc"], m["fdr"]) == (-1.25, 1.25, -2, 0.01)
    assert content_of(server) == content_of(store)
    assert server.query("MATCH (n:Intruder) RETURN n").empty


def test_the_shades_are_the_reports():
    style = json.loads(STYLE_SHEET.read_text())
    colours = [style[f"node.{shade}"]["color"].lower() for shade in SHADES]
    assert colours == [to_hex(colormaps[DIVERGING](step / 6)) for step in range(7)]


def test_what_cannot_be_drawn_is_named(store, server, tmp_path):
    with open_store(tmp_path / "none") as empty, pytest.raises(StoreError, match="is empty"):
        browser_link(empty)
    publish(store)
    for molecule, options, message in (
        ("G0", {}, "G0 has no edge"),
        ("G0", {"study": "trial"}, "G0 has no edge"),
        ("G4", {"study": "trial"}, "no values for any neighbour of G4"),
        (None, {"subtype": 1}, "needs the study"),
        (None, {"study": "other"}, "No study 'other'.*: trial"),
        (None, {"study": "trial", "subtype": 3}, "subtypes 1, 2; got 3"),
        (None, {"limit": 0}, "at least 1"),
    ):
        with pytest.raises(InputError, match=message):
            browser_link(store, molecule, **options)


def test_a_slip_is_named_before_the_first_server_is_installed(store, tmp_path, monkeypatch):
    monkeypatch.setenv("REGFUSE_HOME", str(tmp_path / "home"))
    for options, message in (({"molecule": "G99"}, "G99"), ({"study": "typo"}, "No study")):
        with pytest.raises(InputError, match=message):
            browser_link(store, **options)
    assert not LocalServer().folder.exists()


def test_the_server_follows_the_store(store, server):
    publish(store, "first")
    browser_link(store)
    store.replace([genes([0, 1, 2, 3, 4, 7], "2"), regulations("b", [(7, 1)], "2", factors=[7])])
    store.unpublish("first")
    publish(store, "second")
    browser_link(store)
    assert content_of(server) == content_of(store)
    store.remove("a")
    store.copy_to(server)
    assert content_of(server) == content_of(store)


def test_what_a_user_put_in_the_server_stays(store, server, caplog):
    publish(store)
    browser_link(store)
    server.replace([regulations("b", [(2, 3)], "mine"), regulations("c", [(3, 2)], "mine")])
    server.query("MATCH (s:Subtype {number: 1}) CREATE (:Note)-[:ABOUT]->(s)")
    server.query("MATCH ()-[e {source: 'a'}]->({name: 'G2'}) SET e.checked = true")
    store.unpublish("trial")
    store.remove("a")
    store.replace([regulations("d", [(5, 4)])])
    browser_link(store)
    assert versions(server) == {"hgnc": "1", "a": "1", "b": "mine", "c": "mine", "d": "1"}
    assert len(server.query("MATCH (:Note)-->(s:Subtype) RETURN s")) == 1
    assert "keeps its own b" in caplog.text
    with pytest.raises(StoreError, match="already holds"):
        store.copy_to(server)


def test_another_store_replaces_what_was_drawn_but_not_what_was_copied(store, server, tmp_path):
    with open_store(tmp_path / "other", write=True) as other:
        other.replace([genes(range(6), "2"), regulations("z", [(0, 1)])])
        browser_link(other)
        store.copy_to(server)
        assert versions(server) == {"hgnc": "1", "a": "1", "b": "1"}
        browser_link(other)
        assert versions(server) == {"hgnc": "1", "a": "1", "b": "1", "z": "1"}
