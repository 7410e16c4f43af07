"""A user's query gives the same rows on the lean index of a large store as on the full one."""

import shutil

import pytest
from support.graphs import publish, random_network

from regfuse.graphstore import open_store
from regfuse.graphstore.embedded import building, lean

EDGES = "MATCH (a:Molecule)-[e:REGULATES]->(b:Molecule)"
ON_EITHER = [
    f"{EDGES} RETURN a.id, e.pmids, size(e.methods), e.score, e.score * 2, e",
    f"{EDGES} WHERE '12' IN e.pmids AND NOT 'qPCR' IN e.methods RETURN DISTINCT a.id, e . pmids",
    f"{EDGES} WHERE e.pmids IS NULL AND e.score IS NOT NULL RETURN a.id, E.SCORE AS score",
    f"{EDGES} WHERE e.score > $least RETURN a.id, max(e.score), count(DISTINCT e.score), count(*)",
    f"{EDGES} WHERE any(m IN e.methods WHERE m STARTS WITH 'W') RETURN b.id, e.methods[2] AS m",
    f"{EDGES} UNWIND e.pmids AS paper RETURN paper, count(*), avg(e.score) > 0.5",
    f"{EDGES} RETURN DISTINCT e.score ORDER BY e.score LIMIT 2",
    f"{EDGES} WITH e, e.pmids AS pmids WHERE pmids = ['7'] RETURN sum(size(pmids)), count(e)",
    f"{EDGES} OPTIONAL MATCH (b)-[f:INTERACTS_WITH]-(c) WHERE f.score = e.score RETURN f.pmids",
    f"{EDGES} WHERE EXISTS {{ MATCH (b)-[f:REGULATES]->() WHERE f.score > 0.5 }} RETURN b.id",
    "MATCH ()-[x:ACTIVE_IN]->() RETURN x.score",
]
ON_THE_FULL = [
    "MATCH ()-[e]->() RETURN e.score",
    "MATCH ()-[e:REGULATES|ACTIVE_IN]->() RETURN e.score",
    "MATCH ()-[e:REGULATES {score: 0.25}]->() RETURN e.source",
    f"{EDGES} RETURN e.`pmids`",
    f"{EDGES} RETURN e.*",
    f"{EDGES} WITH e AS f RETURN f.pmids",
    f"{EDGES} WITH collect(e) AS edges UNWIND edges AS e RETURN e.score",
    f"{EDGES} RETURN struct_extract(e, 'score')",
]


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    small, large = tmp_path_factory.mktemp("small"), tmp_path_factory.mktemp("large") / "store"
    with open_store(small, write=True) as full, pytest.MonkeyPatch.context() as patch:
        full.replace(random_network(2, n_genes=60, n_edges=2000)[0])
        publish(full)
        shutil.copytree(small, large, ignore=shutil.ignore_patterns("*.lbug"))
        patch.setattr(building, "_QUICK_ROWS", 100)
        with open_store(large) as other:
            yield full, other, large


@pytest.mark.parametrize("query", ON_EITHER)
def test_the_lean_index_gives_the_same_columns_and_rows(stores, query):
    truth, answer = (store.answer(query, {"least": 0.25}) for store in stores[:2])
    assert answer.columns == truth.columns
    assert sorted(map(repr, answer.rows)) == sorted(map(repr, truth.rows))
    assert [file.stem[-5:] for file in stores[2].glob("*/*.lbug")] == ["-lean"]


@pytest.mark.parametrize("query", ON_THE_FULL)
def test_a_property_that_may_be_of_an_edge_needs_the_full_index(query):
    assert not lean.suffices_for(query)
