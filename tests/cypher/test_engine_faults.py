"""Ordinary questions that the embedded engine, left to itself, answers wrongly or crashes on."""

from collections import Counter

import pytest
from support.known_graph import rows_of

from regfuse.graphstore import StoreError, open_store

EDGES = "MATCH (a:Molecule)-[e:REGULATES]->(b:Molecule)"


@pytest.fixture(scope="module")
def store(known_folder):
    with open_store(known_folder) as opened:
        yield opened


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("e.sign > 0.5", lambda e: e.sign == 1),
        ("e.sign > CAST(0.5 AS DOUBLE)", lambda e: e.sign == 1),
        ("e.sign = -1.0", lambda e: e.sign == -1),
        ("$half < e.sign", lambda e: e.sign == 1),
        ("e.score >= 5e-1 AND e.sign<1/2.0", lambda e: (e.score or 0) >= 0.5 and e.sign < 1),
        ("any(x IN e.methods WHERE x CONTAINS 'blot')", lambda e: "CLIP" in (e.methods or ())),
        ("ANY(x IN b.aliases WHERE x = 'MYCA')", lambda e: e.head.name == "MYC"),
        ("any(x IN ['CLIP', 'qPCR'] WHERE x IN e.methods)", lambda e: e.methods),
        ("all(x IN e.pmids WHERE x <> '7')", lambda e: e.pmids and "7" not in e.pmids),
        ("none(x IN e.pmids WHERE x = '7')", lambda e: e.pmids and "7" not in e.pmids),
    ],
)
def test_a_condition_keeps_the_right_edges(store, known_graph, condition, holds):
    table = store.query(f"{EDGES} WHERE {condition} RETURN count(*)", {"half": 0.5})
    assert table.iloc[0, 0] == sum(bool(holds(e)) for e in known_graph.relationships["REGULATES"])


@pytest.mark.parametrize(
    "ending",
    [
        "RETURN a.id, count(DISTINCT b) AS load, count(*) AS n",
        "RETURN a.id, count(DISTINCT `b`) AS `LIMIT, or not`, count(*)",
        "RETURN a.id, count(DISTINCT b // once each\n), count(*)",
        "WITH a, b AS c RETURN a.id, count(DISTINCT c), count(*)",
    ],
)
def test_any_spelling_of_a_distinct_count_is_right(store, known_graph, ending):
    assert set(rows_of(store.query(f"{EDGES} {ending}"))) == {
        (molecule.id, len({e.head for e in edges}), len(edges))
        for molecule in known_graph.nodes["Molecule"]
        if (edges := known_graph.leaving(molecule, "REGULATES"))
    }


@pytest.mark.parametrize("item", ["p", "p.id", "DISTINCT p"])
def test_a_collection_of_nothing_is_empty(store, known_graph, item):
    table = store.query(
        "MATCH (m:Molecule) OPTIONAL MATCH (m)-[:MEMBER_OF]->(p:Pathway) "
        f"WITH m, collect({item}) AS sets RETURN size(sets) AS n"
    )
    molecules = known_graph.nodes["Molecule"]
    assert Counter(table["n"]) == Counter(
        len(known_graph.leaving(molecule, "MEMBER_OF")) for molecule in molecules
    )


def test_collected_nodes_can_be_matched_again(store, known_graph):
    table = store.query(
        "MATCH (p:Pathway) WITH collect(p) AS sets UNWIND sets AS one "
        "MATCH (one)<-[:MEMBER_OF]-() RETURN count(*)"
    )
    assert table.iloc[0, 0] == len(known_graph.relationships["MEMBER_OF"])


def test_subqueries_may_use_the_same_names(store, known_graph):
    table = store.query(
        "MATCH (m:Molecule {name: 'MYC'}) RETURN "
        "COUNT { MATCH (m)-[e:REGULATES]->(:Molecule {kind: 'TF'}) WHERE e.sign = 1 } AS up, "
        "COUNT { MATCH (m)-[e:REGULATES]->(:Molecule {kind: 'TF'}) WHERE e.sign < 0 } AS down"
    )
    edges = known_graph.leaving(known_graph.named("MYC"), "REGULATES")
    signs = Counter(e.sign for e in edges if e.head.kind == "TF")
    assert rows_of(table) == [(signs[1], signs[-1])]


@pytest.mark.parametrize(
    ("value", "remedy"),
    [
        ("COUNT { MATCH (b)-[f:REGULATES]->() WHERE f.source = e.source }", "OPTIONAL MATCH"),
        ("COUNT { MATCH (b)-[:REGULATES {source: e.source}]->() }", "OPTIONAL MATCH"),
        ("list_filter(e.methods, x -> x = 'CLIP')", "UNWIND"),
    ],
)
def test_what_cannot_be_mended_is_refused(store, value, remedy):
    with pytest.raises(StoreError, match=remedy):
        store.query(f"{EDGES} RETURN {value}")


def test_one_value_in_two_columns_of_a_union_is_refused_with_a_remedy(store):
    myc = "MATCH (m:Molecule {name: 'MYC'}) WITH m, m.name AS n RETURN"
    query = f"{myc} n AS a, TWIN AS b UNION ALL {myc} m.id AS a, m.kind AS b"
    with pytest.raises(StoreError, match=r"coalesce\(m.name\)"):
        store.query(query.replace("TWIN", "m.name"))
    rows = rows_of(store.query(query.replace("TWIN", "coalesce(m.name)")))
    assert sorted(rows) == [("HGNC:7553", "TF"), ("MYC", "MYC")]
