"""3.3 million simulated edges into a new Neo4j with a 1 GB heap, against py2neo's bulk API."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from regfuse.graphstore import Release, Store, open_store
from regfuse.graphstore.model import SourceContent

from .harness import Row, best_of, local_server

GENES, MIRNAS, TFS = 19_000, 2_600, 1_600
# As `fetch` gives them: the edges, who regulates, whether directed, and whether with publications.
SOURCES = {
    "tarbase": (1_800_000, slice(GENES, None), True, True),
    "encode": (1_100_000, slice(TFS), True, False),
    "string": (400_000, slice(GENES), False, False),
}
_PY2NEO_BATCH = 10_000


def run(folder: Path) -> Iterator[Row]:
    contents = simulated()
    total = sum(content.release.edges for content in contents)

    def timed(write: Callable[[Store, list[SourceContent]], None]) -> float:
        with (
            local_server(folder / write.__name__, heap="1g") as address,
            open_store(address, write=True) as store,
        ):
            seconds = best_of(lambda: write(store, contents), 1)
            assert store.source_counts([])["total"].sum() == total
        return seconds

    peer = "py2neo bulk, a commit per batch", timed(_with_py2neo)
    yield Row(f"Write {total:,} edges to an empty local Neo4j", timed(Store.replace), *peer)
    yield Row("The same to any other Neo4j, all or nothing", timed(_in_batches), *peer)


def simulated() -> list[SourceContent]:
    """A catalogue of molecules, then the sources."""
    random = np.random.default_rng(0)
    ids = np.array([f"SIM:{number:05}" for number in range(GENES + MIRNAS)], object)
    kinds = ["TF"] * TFS + ["mRNA"] * (GENES - TFS) + ["miRNA"] * MIRNAS
    molecules = pd.DataFrame({"id": ids, "name": ids, "kind": kinds})
    contents = [SourceContent(Release("names", "1", [], []), molecules=molecules)]
    for source, (count, regulators, directed, published) in SOURCES.items():
        pairs = np.sort(random.choice(len(ids[regulators]) * GENES, count, replace=False))
        edges = pd.DataFrame(
            {"regulator": ids[regulators][pairs // GENES], "target": ids[pairs % GENES]}
        ).assign(directed=directed, evidence="high-throughput", sign=-1 if published else 0)
        if published:
            edges["methods"] = random.choice(["PAR-CLIP", "HITS-CLIP", "CLASH|PAR-CLIP"], count)
            edges["pmids"] = random.integers(20_000_000, 20_000_100, count).astype(str)
        else:
            edges["score"] = random.random(count).round(3)
        contents.append(SourceContent(Release(source, "1", [], [], edges=count), edges=edges))
    return contents


def _in_batches(store: Store, contents: list[SourceContent]) -> None:
    store.replace(contents[:1])  # a server that is not empty is not filled by the bulk importer
    store.replace(contents[1:])


def _with_py2neo(store: Store, contents: list[SourceContent]) -> None:
    """The same relationships from the same tables, with their ends found through the same index."""
    from py2neo import Graph
    from py2neo.bulk import create_relationships

    graph = Graph(store.name, auth=("neo4j", os.environ["NEO4J_PASSWORD"]))
    key = ("Regfuse", "id")
    store.replace(contents[:1])
    for content in contents[1:]:
        assert content.edges is not None
        edges = content.edges.assign(source=content.release.source, release="1")
        type_ = "REGULATES" if edges.pop("directed").all() else "INTERACTS_WITH"
        for start in range(0, len(edges), _PY2NEO_BATCH):
            batch = edges.iloc[start : start + _PY2NEO_BATCH]
            lists = {n: batch[n].str.split("|") for n in ("methods", "pmids") if n in batch}
            rows = batch.assign(**lists).to_dict("records")
            triples = [(row.pop("regulator"), row, row.pop("target")) for row in rows]
            create_relationships(graph.auto(), triples, type_, key, key)
