"""A user's edits of regfuse's own rows break no later command, and are copied once."""

from dataclasses import replace

import pytest
from support.graphs import genes, publish, regulations

from regfuse.graphstore import StoreError, open_store

SOURCES = "MATCH ()-[e:REGULATES]->() RETURN coalesce(e.source, '') AS source ORDER BY source"


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "mine", write=True) as opened:
        opened.replace([genes([1, 2, 3]), regulations("a", [(1, 3), (2, 3)])])
        yield opened


def test_a_second_copy_does_not_repeat_a_users_rows(store, store_location):
    store.query(
        "MATCH (a:Molecule {name: 'G1'}), (b:Molecule {name: 'G2'}) CREATE (a)-[:REGULATES]->(b), "
        "(b)-[:REGULATES {source: 'mine'}]->(:Molecule {id: 'X', name: 'X', source: 'mine'})"
    )
    with open_store(store_location, write=True) as other:
        for _ in range(2):
            store.copy_to(other, overwrite=True)
            assert other.query(SOURCES)["source"].tolist() == ["", "a", "a", "mine"]


def test_copying_again_brings_an_edit_to_the_local_server(store, neo4j_location):
    with open_store(neo4j_location, write=True) as server:
        store.copy_to(server)
        store.query("MATCH (:Molecule {name: 'G1'})-[e:REGULATES]->() DELETE e")
        store.copy_to(server)
        assert len(server.query(SOURCES)) == 1


def test_bookkeeping_that_a_user_spoilt_is_still_listed(store):
    publish(store)
    store.query("MATCH (r:Release) SET r.`options` = 'a note', r.rows_read = NULL")
    store.query("MATCH (s:Study) SET s.details = '3'")
    store.query("CREATE (:Release {id: 'mine'})")
    listed = [(one.source, one.options, one.rows_read) for one in store.releases()]
    assert listed == [("a", {}, 0), ("hgnc", {}, 0), ("mine", {}, 0)]
    assert store.studies()["name"].tolist() == ["trial"]


def test_edges_with_a_users_evidence_follow_a_merged_gene(store):
    store.query("MATCH ()-[e:REGULATES]->() SET e.evidence = 'seen in our lab'")
    newer = genes([2, 3], "2")
    store.replace([replace(newer, molecules=newer.molecules.assign(previous=["G1", ""]))])
    edges = store.edges_of(["HGNC:3"])[["regulator", "evidence"]]
    assert edges.values.tolist() == [["HGNC:2", "seen in our lab"]]


@pytest.mark.parametrize("edit", ["e.sign = 'up'", "e.pmids = '17681183'"])
def test_a_value_of_another_type_in_neo4j_is_named(store, neo4j_location, edit):
    with open_store(neo4j_location, write=True) as server:
        store.copy_to(server)
        server.query(f"MATCH (:Molecule {{name: 'G1'}})-[e:REGULATES]->() SET {edit}")
        with pytest.raises(StoreError, match="another type"):
            server.reports()
