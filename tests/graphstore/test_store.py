"""What goes into a store comes out of it, on both engines."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from support.graphs import (
    content_of,
    gene_sets,
    genes,
    mirnas,
    publish,
    random_network,
    regulations,
    release,
)

from regfuse.graphstore.errors import StoreError
from regfuse.graphstore.model import MOLECULE_COLUMNS, EdgeFilter, SourceContent
from regfuse.graphstore.store import open_store


@pytest.fixture
def store(store_location):
    with open_store(store_location, write=True) as opened:
        yield opened


def pairs(store):
    found = store.edges_of(store.names().index)
    return {
        (a[5:], b[5:], source) for a, b, source in found[["regulator", "target", "source"]].values
    }


def factors(store):
    return set(store.names().query("kind == 'TF'")["name"])


def test_an_empty_store_reads_as_empty(store):
    assert store.releases() == []
    assert tuple(store.molecules()) == MOLECULE_COLUMNS
    some = ["HGNC:1"]
    for table in (
        *(store.molecules(), store.precursors(), store.pathways(), store.studies()),
        *(store.subgraph(None), store.regulation(some), store.edges_of(some)),
        store.source_counts(some),
    ):
        assert table.empty


def test_reading_creates_nothing_and_cannot_write(tmp_path):
    with open_store(tmp_path / "absent") as store:
        with pytest.raises(StoreError, match="write=True"):
            store.replace([genes([1])])
        with pytest.raises(StoreError, match="write=True"):
            store.query("CREATE (:Molecule {id: 'x'})")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "message"), [("file", "is a file"), (".", "Cannot open")])
def test_what_is_not_a_store_is_named_and_left_alone(tmp_path, name, message):
    for file in ("file", "graph.lbug"):
        (tmp_path / file).write_text("my notes")
    with pytest.raises(StoreError, match=message):
        open_store(tmp_path / name, write=True)
    assert {file.read_text() for file in tmp_path.iterdir()} == {"my notes"}


def test_content_comes_back_as_it_went_in(store):
    contents, edges = random_network(1)
    odd = release(
        'it\'s "odd" $x {β}',
        "[2024]",
        options={"cut": 0.9, "columns": {"a": "b"}},
        dropped={"unknown name": 2},
        dropped_names={"unknown name": ["X", "Y|Z"]},
        rows_read=2,
    )
    no_edges = SourceContent(odd, edges=edges.iloc[:0])
    store.replace([no_edges, *contents, gene_sets(cycle=[2, 1], death=[2])])

    stored = {one.source: one for one in store.releases()}[odd.source]
    assert stored.loaded_at
    assert replace(stored, loaded_at="") == odd
    molecules = pd.concat([contents[0].molecules, contents[1].molecules]).drop(columns="kind")
    assert store.molecules().drop(columns="kind").values.tolist() == sorted(
        molecules.values.tolist()
    )
    pd.testing.assert_frame_equal(store.precursors(), contents[1].precursors)
    expected = edges.sort_values(["regulator", "target", "directed", "source"], ignore_index=True)
    pd.testing.assert_frame_equal(store.edges_of(molecules["id"]), expected)
    assert store.pathways().values.tolist() == [
        ["cycle", "Cycle", "HGNC:1", "sets"],
        ["cycle", "Cycle", "HGNC:2", "sets"],
        ["death", "Death", "HGNC:2", "sets"],
    ]


def test_a_source_is_replaced_or_removed_by_itself(store):
    store.replace([genes(range(5)), regulations("a", [(1, 2), (2, 3)]), regulations("b", [(1, 2)])])
    store.replace([regulations("a", [(3, 4)], version="2")])
    assert pairs(store) == {("3", "4", "a"), ("1", "2", "b")}
    store.remove("b")
    assert pairs(store) == {("3", "4", "a")}
    assert [(one.source, one.release) for one in store.releases()] == [("a", "2"), ("hgnc", "1")]
    with pytest.raises(StoreError, match=r"No source 'b'.*a, hgnc"):
        store.remove("b")
    store.remove("a")
    store.remove("hgnc")
    assert not any(content_of(store).values())


def test_a_change_that_fails_leaves_the_store_as_it_was(store):
    store.replace([genes(range(5)), regulations("a", [(1, 2)])])
    before = content_of(store)
    with pytest.raises(StoreError, match="'b' refers to HGNC:99"):
        store.replace([genes(range(9)), regulations("a", [(3, 4)]), regulations("b", [(1, 99)])])
    with pytest.raises(StoreError, match="both 'hgnc' and 'twin'"):
        store.replace([replace(genes([1]), release=release("twin"))])
    with pytest.raises(StoreError, match="use 2 molecules of hgnc"):
        store.remove("hgnc")
    assert content_of(store) == before


@pytest.mark.parametrize("order", [1, -1])
def test_a_gene_is_a_tf_while_any_source_says_so(store, order):
    store.replace([genes(range(5))])
    for content in [regulations("a", [], factors=[1, 2]), regulations("b", [], factors=[2, 3])][
        ::order
    ]:
        store.replace([content])
    store.replace([genes(range(6), version="2")])
    assert factors(store) == {"G1", "G2", "G3"}
    store.remove("a")
    assert factors(store) == {"G2", "G3"}


def test_a_withdrawn_molecule_stays_for_as_long_as_it_is_used(store):
    store.replace([genes([1, 2, 3]), mirnas(3), regulations("a", [(1, 2)], factors=[1])])
    newer = genes([2, 4], version="2")
    newer.molecules.loc[0, ["name", "previous", "aliases"]] = ["RENAMED", "G2", ""]
    store.replace([newer, mirnas(1)])
    assert store.molecules().iloc[:, 1:5].values.tolist() == [
        ["G1", "TF", "", "A1|B1"],
        ["RENAMED", "mRNA", "G2", ""],
        ["G4", "mRNA", "", "A4|B4"],
        ["hsa-miR-1-5p", "miRNA", "", ""],
    ]
    assert store.precursors()["matures"].tolist() == ["MIMAT0000001"]
    assert pairs(store) == {("1", "2", "a")}
    store.remove("a")
    assert "HGNC:1" not in store.names().index


def test_the_edges_of_a_merged_gene_go_to_its_successor(store):
    source = regulations("a", [(1, 3), (2, 3), (4, 1), (4, 3)], factors=[1])
    source.edges["pmids"] = ["11", "22", "", ""]
    store.replace([genes([1, 2, 3, 4]), source, gene_sets(cycle=[1, 2, 4])])
    publish(store)
    newer = genes([2, 3, 5], version="2")
    newer.molecules.loc[0, "previous"] = "G1"
    newer.molecules.loc[2, "name"] = "G4"
    store.replace([newer])
    assert store.names().index.tolist() == ["HGNC:2", "HGNC:3", "HGNC:5"]
    assert pairs(store) == {("2", "3", "a"), ("5", "2", "a"), ("5", "3", "a")}
    assert store.edges_of(["HGNC:2"], among=["HGNC:3"])["pmids"].tolist() == ["11|22"]
    assert store.pathways()["molecule"].tolist() == ["HGNC:2", "HGNC:5"]
    assert factors(store) == {"G2"}


def test_a_study_is_published_replaced_and_removed(store):
    store.replace([genes([1, 2])])
    before = content_of(store)
    publish(store, "hgnc")  # a study may have the name of a source
    publish(store, "other")
    publish(store, "hgnc", level=3.0)
    assert store.studies()[["name", "k", "beta"]].values.tolist() == [
        ["hgnc", 2, 0.8],
        ["other", 2, 0.8],
    ]
    levels = store.query(
        "MATCH (t:Study)-[:HAS_SUBTYPE]->(s:Subtype {number: 2})<-[x:EXPRESSED_IN]-(m {name: 'G1'})"
        " RETURN t.name AS study, s.size AS size, x.z AS z ORDER BY study"
    )
    assert levels.values.tolist() == [["hgnc", 20, -3.0], ["other", 20, -1.0]]
    store.unpublish("hgnc")
    with pytest.raises(StoreError, match=r"No study 'hgnc'.*other"):
        store.unpublish("hgnc")
    store.unpublish("other")
    assert content_of(store) == before


def test_a_store_from_a_later_regfuse_is_refused(store):
    store.replace([genes([1])])
    with pytest.raises(StoreError, match=r"format 3.*Upgrade"):
        if "://" in store.name:
            store.query("MATCH (s:RegfuseStore {id: 'store'}) SET s.format = 3")
        else:
            Path(store.name, "regfuse-graph/current.json").write_text('{"format": 3}')
        open_store(store.name)
    with pytest.raises(StoreError, match="format 3"):
        open_store(store.name, write=True)


def test_a_kind_of_evidence_may_be_written_in_any_case():
    given = EdgeFilter(evidence=("Validated", "HIGH_THROUGHPUT"))
    assert given == EdgeFilter(evidence=("validated", "high-throughput"))
