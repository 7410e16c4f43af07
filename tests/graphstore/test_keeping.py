"""What a store keeps is never older than the graph, and a damaged copy is never believed."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from support.graphs import genes, random_network, regulations

from regfuse.graphstore.embedded.engine import Embedded
from regfuse.graphstore.store import open_store
from regfuse.study.graph.loading import prepare_store, resolver


def answers(store):
    reports = store.reports()
    papers = reports.pmids.take(reports.table["row"].to_numpy()).to_pylist()
    return [
        *(store.molecules(), store.precursors(), store.names(), store.pathways()),
        *(store.regulation(None), store.source_counts(store.names().index[::2])),
        reports.table.drop(columns="row").assign(papers=papers),
        pd.DataFrame(store.releases()),
    ]


def assert_same(ones, others):
    for one, other in zip(ones, others, strict=True):
        pd.testing.assert_frame_equal(one, other)


@pytest.mark.parametrize("reopened", [False, True])
def test_a_users_change_shows_at_once(store_location, reopened):
    with open_store(store_location, write=True) as store:
        store.replace([genes([1, 2, 3]), regulations("a", [(1, 2), (2, 3)])])
        answers(store)
        assert resolver(store).match(["mine"]).empty
        store.query("MATCH (:Molecule {id: 'HGNC:1'})-[e:REGULATES]->() DELETE e")
        store.query("MATCH (m:Molecule {id: 'HGNC:2'}) SET m.aliases = ['mine']")
        with open_store(store_location) as other:
            reader = other if reopened else store
            assert resolver(reader).match(["mine"])["id"].tolist() == ["HGNC:2"]
            assert reader.regulation(None)["regulator"].tolist() == ["HGNC:2"]
            assert len(reader.reports().table) == reader.source_counts([])["total"].sum() == 1


def test_a_change_in_browser_shows_in_a_store_that_is_open(neo4j_location):
    with open_store(neo4j_location, write=True) as browser, open_store(neo4j_location) as store:
        browser.replace([genes([1])])
        for name in map(str, range(20)):
            store.names()
            browser.query("MATCH (m:Molecule) SET m.name = $name", {"name": name})
            assert store.names()["name"].tolist() == [name]


def test_a_later_process_reads_no_table_unless_its_copy_is_damaged(tmp_path, monkeypatch):
    with open_store(tmp_path, write=True) as store:
        store.replace(random_network(1)[0])
        expected = answers(store)
    with monkeypatch.context() as patch, open_store(tmp_path) as store:
        patch.setattr(Embedded, "table", None)
        assert_same(answers(store), expected)
    for number, file in enumerate(sorted(tmp_path.glob("*/kept/*"))):
        content = bytearray(file.read_bytes())
        content[-40] ^= 1
        file.write_bytes(content[: len(content) // (1 + number % 2)])
    with open_store(tmp_path) as store:
        assert_same(answers(store), expected)


def test_threads_share_one_preparation(store_location):
    with open_store(store_location, write=True) as store, ThreadPoolExecutor(4) as pool:
        store.replace(random_network(1)[0])
        ready = pool.submit(prepare_store, store)
        assert len({id(names) for names in pool.map(resolver, [store] * 3)}) == 1
        ready.result()
