"""Each file in cypher/, as a user would paste it, gives the rows that a plain loop finds.

A new file fails here until a function of its name tells its truth.
"""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.known_graph import rows_of

FILES = sorted(Path(__file__).parents[2].glob("cypher/*.cypher"))
TYPES = {"REGULATES": True, "INTERACTS_WITH": False}  # and whether each is directed
# Each file also runs with these values, so that every condition in it matters.
OTHER_VALUES = {
    "unfiltered": False,
    "sources": ["alpha", "gamma"],
    "evidence": ["validated", "predicted"],
    "ids": [f"HGNC:{n}" for n in range(10**6, 10**6 + 300)],
    "first": "HGNC:11998",
    "second": "HGNC:7553",
    "interactions": True,
    "min_sources": 2,
    "names": ["MYC", "TP53"],
    "study": "luad",
    "subtype": 2,
    "limit": 7,
}


def passing(graph, given, type_="REGULATES"):
    return [
        e
        for e in graph.relationships[type_]
        if given.unfiltered or (e.source in given.sources and e.evidence in given.evidence)
    ]


def both_types(graph, given):
    return [
        (e, directed) for type_, directed in TYPES.items() for e in passing(graph, given, type_)
    ]


def collected(rows):
    """A row for each distinct start of a row, with the last cells as a list."""
    lists = defaultdict(list)
    for *key, item in rows:
        lists[tuple(key)].append(item)
    return [(*key, items) for key, items in lists.items()]


def cells(entity, names):
    return [getattr(entity, name) for name in names.split()]


def with_provenance(edges):
    names = "evidence sign score methods pmids source release"
    return [(e.tail.id, e.head.id, directed, *cells(e, names)) for e, directed in edges]


def edges_from(graph, given):
    return with_provenance(
        pair for pair in both_types(graph, given) if pair[0].tail.id in given.ids
    )


def edges_to(graph, given):
    return with_provenance(
        pair for pair in both_types(graph, given) if pair[0].head.id in given.ids
    )


def evidence(graph, given):
    names = "source release evidence sign score methods pmids"
    return [
        (e.tail.name, e.head.name, directed, *cells(e, names))
        for e, directed in both_types(graph, given)
        if (e.tail.id, e.head.id) == (given.first, given.second)
    ]


def loops(graph, given):
    reports = Counter((e.tail, e.head) for e in passing(graph, given))
    return [
        (a.id, b.id, "miRNA") if a.kind == "miRNA" else (b.id, a.id, "TF")
        for (a, b), count in reports.items()
        if {a.kind, b.kind} == {"miRNA", "TF"} and count >= given.min_sources
    ]


def levels(graph, given):
    return [
        (e.tail.id, e.head.number, *cells(e, "z log2fc fdr mean"))
        for e in graph.relationships["EXPRESSED_IN"]
        if e.tail.id in given.ids and e.study == given.study
    ]


def named(graph, given):
    return [(m.id, m.name) for m in graph.nodes["Molecule"] if {m.id, m.name} & {*given.names}]


def also_named(graph, given):
    keys = [
        (*cells(m, "id name kind"), word, role)
        for m in graph.nodes["Molecule"]
        for role, words in ((0, [m.name]), (1, [m.id]), (3, m.aliases or ()))
        for word in words
    ]
    keys += [(p.id, p.name, "precursor", p.name, 0) for p in graph.nodes["Precursor"]]
    return [key for key in keys if key[3].upper() in given.words]


def matures(graph, given):
    links = graph.relationships["MATURES_TO"]
    return [(*cells(e.tail, "id name"), *cells(e.head, "id name")) for e in links]


def paths(graph, given):
    steps = [(e.head.id, True, e.tail.id) for e in passing(graph, given)]
    for e in passing(graph, given, "INTERACTS_WITH") if given.interactions else ():
        steps += [(e.head.id, False, e.tail.id), (e.tail.id, False, e.head.id)]
    return collected(step for step in steps if step[0] in given.ids)


def pathways(graph, given):
    members = graph.relationships["MEMBER_OF"]
    return collected((*cells(e.head, "accession name source"), e.tail.id) for e in members)


def neighbour(molecule, edge):
    return (*cells(molecule, "id name kind"), *cells(edge, "source evidence sign pmids"))


def regulators(graph, given):
    return [neighbour(e.tail, e) for e in passing(graph, given) if e.head.id == given.id]


def targets(graph, given):
    return [neighbour(e.head, e) for e in passing(graph, given) if e.tail.id == given.id]


def sources(graph, given):
    counts = Counter(e.source for type_ in TYPES for e in graph.relationships[type_])
    return [(source, "1", counts[source], "") for source in [*counts, "names", "sets"]]


def subgraph(graph, given):
    edges = (pair for pair in both_types(graph, given) if pair[0].tail.id in given.ids)
    rows = [(e.tail.id, "regulates" if way else "interacts", e.head.id) for e, way in edges]
    return collected(
        rows + [(m.id, "is", m.id) for m in graph.nodes["Molecule"] if m.id in given.ids]
    )


def subtypes(graph, given):
    return [tuple(cells(subtype, "study number name size")) for subtype in graph.nodes["Subtype"]]


def drawn(pairs, strength, limit):
    """The edges of the strongest pairs, where `pairs` maps two molecules to their edges."""
    order = sorted(pairs, key=lambda pair: (-strength(*pair), pair[0].name, pair[1].name))
    return [(m.name, e.source, n.name) for m, n in order[:limit] for e in pairs[m, n]]


def pairs_around(graph, ids):
    pairs = defaultdict(list)
    for e in (e for type_ in TYPES for e in graph.relationships[type_] if e.tail is not e.head):
        for m, n in ((e.tail, e.head), (e.head, e.tail)):
            if m.id in ids:
                pairs[m, n].append(e)
    return pairs


def regulating_pairs(graph):
    pairs = defaultdict(list)
    for e in graph.relationships["REGULATES"]:
        if e.tail is not e.head:
            pairs[e.tail, e.head].append(e)
    return pairs


def z_scores(graph, given):
    subtype = graph.subtype(given.study, given.subtype)
    return {e.tail: e.z for e in graph.arriving(subtype, "EXPRESSED_IN")}


def draw_molecule(graph, given):
    pairs = pairs_around(graph, given.ids)
    return drawn(pairs, lambda m, n: len(pairs[m, n]), given.limit)


def draw_molecule_in_subtype(graph, given):
    z = z_scores(graph, given)
    pairs = {(m, n): edges for (m, n), edges in pairs_around(graph, given.ids).items() if n in z}
    return drawn(pairs, lambda m, n: abs(z[n]), given.limit)


def draw_network(graph, given):
    pairs = regulating_pairs(graph)
    return drawn(pairs, lambda m, n: len(pairs[m, n]), given.limit)


def draw_subtype(graph, given):
    z = z_scores(graph, given)
    regulators = [m for m in z if graph.leaving(m, "REGULATES")]
    followed = set(sorted(regulators, key=lambda m: (-abs(z[m]), m.name))[:100])
    pairs = {
        (m, n): its for (m, n), its in regulating_pairs(graph).items() if m in followed and n in z
    }
    return drawn(pairs, lambda m, n: abs(z[m] * z[n]), given.limit)


def comparable(rows):
    """Rows in any order. A list is in any order, a node is its name, and an edge its source."""

    def cell(value):
        if isinstance(value, dict):
            return value.get("name") or value["source"]
        return tuple(sorted(value)) if isinstance(value, list) else value

    return Counter(tuple(map(cell, row)) for row in rows)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_the_file_gives_the_true_rows(file, known_graph, known_store):
    text = file.read_text(encoding="utf-8")
    assert text.startswith("// ")
    comment = re.search(r"// :param (.*)", text)
    its_own = json.loads(re.sub(r"(\w+): ", r'"\1": ', comment[1])) if comment else {}
    others = {name: OTHER_VALUES.get(name, value) for name, value in its_own.items()}
    for parameters in (its_own, others)[: 1 + (others != its_own)]:
        truth = globals()[file.stem](known_graph, SimpleNamespace(**parameters))
        assert truth, f"The simulated graph has no answer with {parameters}."
        answer = known_store.query(text, parameters)
        if "numbers" in answer:
            nodes = known_store.answer("MATCH (m:Molecule) RETURN id(m), m.id").rows
            ids = {str(number): id_ for number, id_ in nodes}
            answer["numbers"] = [[ids[str(n)] for n in numbers] for numbers in answer["numbers"]]
        assert comparable(rows_of(answer)) == comparable(truth)
