"""A store of every released format opens whole. The samples are of simulated data."""

import os
import shutil
import subprocess
import sys
import tarfile
from datetime import date
from importlib.metadata import requires
from pathlib import Path

import pytest
from support.graphs import content_of
from support.interrupted import kill_during

from regfuse.graphstore import StoreError, open_store, schema
from regfuse.graphstore.embedded import migration
from regfuse.graphstore.embedded.session import RELEASE
from regfuse.graphstore.embedded.worker import Worker

KILLS = int(os.environ.get("REGFUSE_TEST_KILLS", 2))


def unpacked(version, target):
    with tarfile.open(Path(__file__).with_name(f"store-{version}.tar.xz")) as archive:
        archive.extractall(target, filter="data")
    return target / "store"


@pytest.fixture(scope="module")
def old_ladybug(tmp_path_factory):
    library = tmp_path_factory.mktemp("ladybug")
    migration._install(library, library)
    return library


def test_another_release_of_ladybug_is_refused(old_ladybug, tmp_path):
    assert f"ladybug=={RELEASE}" in requires("regfuse")
    program = [sys.executable, "-c", "from regfuse.cli.app import main; main()"]
    for question in (["targets", "SIMTF1"], ["query", "RETURN 1"]):
        done = subprocess.run(
            [*program, *question, "--store", unpacked(2, tmp_path)],
            env=os.environ | {"PYTHONPATH": str(old_ladybug)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 2
        assert "has Ladybug 0.22.0" in done.stderr


@pytest.mark.parametrize("version", [1, 2])
def test_a_store_opens_and_takes_changes(version, tmp_path):
    with open_store(unpacked(version, tmp_path), write=True) as store:
        assert (len(store.molecules()), len(store.precursors())) == (1700, 200)
        assert [release.edges for release in store.releases()] == [0, 0, 0, 2491, 1997, 36, 1530]
        assert store.studies()["name"].tolist() == ["simulated"]
        store.remove("simulated-trrust")
        counts = [
            store.query(f"MATCH ()-[e:{kind}]->() RETURN count(*)").iloc[0, 0]
            for kind in ("REGULATES", "INTERACTS_WITH", "EXPRESSED_IN")
        ]
        assert counts == [2491 + 36, 1997, 384]
        if version == 2:
            drugs = store.query("MATCH (d:Drug)-[:INHIBITS]->(:Molecule) RETURN d.approved")
            assert drugs.values.tolist() == [[date(2020, 1, 2)]]


def test_format_1_gives_the_same_rows_with_a_users_additions(old_ladybug, tmp_path):
    old = unpacked(1, tmp_path) / "graph.lbug"
    with Worker(old, write=True, library=old_ladybug) as engine:
        for statement in (
            "CREATE NODE TABLE Drug(id SERIAL PRIMARY KEY, since DATE)",
            "CREATE REL TABLE HITS(FROM Drug TO Molecule)",
            "MATCH (m:Molecule {kind: 'miRNA'}) CREATE (:Drug {since: date('2020-01-02')})"
            "-[:HITS]->(m)",
            "ALTER TABLE REGULATES ADD note STRING DEFAULT 'checked'",
            "CHECKPOINT",
        ):
            engine.run(statement)
        queries = ["MATCH (x:Drug) RETURN x", "MATCH (a)-[x:HITS]->(b) RETURN a.id, b.id"]
        for element in schema.NODES + schema.RELATIONSHIPS:
            ends = "a.id, b.id, " if element.ends else ""
            if [element.name] in engine.run("CALL show_tables() RETURN name"):
                queries.append(f"MATCH {element.pattern} RETURN {ends}x")
        before = [sorted(map(repr, engine.call("ask", q, {}, 10**6)[1])) for q in queries]
        engine.call("close")
    content = old.read_bytes()
    with open_store(old.parent) as store:
        after = [store.engine.ask(q, {}, timeout=60, write=False)[1] for q in queries]
    assert [sorted(map(repr, rows)) for rows in after] == before
    assert old.with_name("graph.format-1.lbug").read_bytes() == content


def test_a_migration_that_cannot_be_done_says_why_and_keeps_the_file(tmp_path, monkeypatch):
    old = unpacked(1, tmp_path) / "graph.lbug"
    content = old.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(StoreError, match="neither pip nor uv"):
        patch.setattr(migration, "_installers", list)
        open_store(old.parent)
    old.write_bytes(content[:10_000])
    with pytest.raises(StoreError, match=r"Cannot migrate .* stays as it is"):
        open_store(old.parent)
    assert old.read_bytes() == content[:10_000]


def test_a_killed_migration_or_copy_loses_nothing(tmp_path):
    """REGFUSE_TEST_KILLS=20 makes this a longer trial."""
    sample, place = unpacked(2, tmp_path / "sample"), tmp_path / "store"
    with open_store(sample) as store:
        truth = content_of(store)

    def reset():
        shutil.rmtree(place, ignore_errors=True)
        unpacked(1, tmp_path)

    for _ in kill_during(["sources", "--store", place], times=KILLS, before=reset):
        with open_store(place) as store:
            assert content_of(store) == truth

    copy = ["copy", "--store", sample, "--to", place]
    for _ in kill_during(copy, times=KILLS, before=lambda: shutil.rmtree(place, True)):
        with open_store(place) as store:
            content = content_of(store)
            assert content == truth or not any(content.values())
