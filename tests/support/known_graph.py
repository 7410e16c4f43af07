"""A simulated graph held twice: as sources for a store, and as Python objects that tell the truth.

It is large enough to cross the engines' batches of 2,048 rows, where Ladybug 0.21 and 0.22 go
wrong, and it has hubs, self-loops, pairs that several sources report, and missing values.
"""

from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pandas as pd

from regfuse.graphstore.model import EVIDENCE, SourceContent
from support.graphs import release

# The molecules that the docs and the files in cypher/ name. They are the largest hubs.
NAMED = [
    ("HGNC:7553", "MYC", "TF"),
    ("MIMAT0000076", "hsa-miR-21-5p", "miRNA"),
    ("HGNC:11998", "TP53", "TF"),
    ("HGNC:13221", "BCL11A", "TF"),
    ("HGNC:9588", "PTEN", "mRNA"),
]
SOURCES = ("alpha", "beta", "gamma")
STUDIES = {"brca": 4, "luad": 2}
PAPERS = ("17681183", "7", "345")


class Entity(SimpleNamespace):
    """A node, or a relationship from `tail` to `head`, with its properties as attributes."""

    __eq__, __hash__ = object.__eq__, object.__hash__


class KnownGraph:
    """`nodes[label]` and `relationships[type]` list the entities; `fill` puts them into a store."""

    def __init__(self, n_molecules=4000, n_edges=9000):
        self._rng = np.random.default_rng(0)
        self.nodes, self.relationships = defaultdict(list), defaultdict(list)
        self._leaving, self._arriving = defaultdict(list), defaultdict(list)
        self._add_molecules(n_molecules)
        for source in SOURCES:
            self._add_edges(source, n_edges)
        self._add_pathways()
        for study, n_subtypes in STUDIES.items():
            self._add_study(study, n_subtypes)

    def leaving(self, node, type_):
        return self._leaving.get((node, type_), ())

    def arriving(self, node, type_):
        return self._arriving.get((node, type_), ())

    def named(self, name):
        return next(molecule for molecule in self.nodes["Molecule"] if molecule.name == name)

    def subtype(self, study, number):
        return next(s for s in self.nodes["Subtype"] if (s.study, s.number) == (study, number))

    def _link(self, type_, tail, head, **properties):
        relationship = Entity(tail=tail, head=head, **properties)
        self.relationships[type_].append(relationship)
        self._leaving[tail, type_].append(relationship)
        self._arriving[head, type_].append(relationship)

    def _draw(self, values, count, skew=0.0):
        """A sample with replacement, in which a `skew` favours the first values."""
        weights = np.arange(3, len(values) + 3) ** -skew
        return [values[i] for i in self._rng.choice(len(values), count, p=weights / weights.sum())]

    def _add_molecules(self, count):
        rows = list(NAMED)
        for n, kind in enumerate(self._draw(["miRNA", "TF", *["mRNA"] * 6], count), 10**6):
            is_mirna = kind == "miRNA"
            rows.append(
                (f"MIMAT{n}", f"hsa-miR-{n}", kind) if is_mirna else (f"HGNC:{n}", f"G{n}", kind)
            )
        for id_, name, kind in rows:
            aliases = [f"{name}A", f"{name}B"] if kind == "TF" else None
            self.nodes["Molecule"].append(Entity(id=id_, name=name, kind=kind, aliases=aliases))
        precursor = Entity(id="MI0000077", name="hsa-mir-21")
        self.nodes["Precursor"].append(precursor)
        self._link("MATURES_TO", precursor, self.named("hsa-miR-21-5p"), source="names")

    def _add_edges(self, source, count):
        molecules = self.nodes["Molecule"]
        regulators = [molecule for molecule in molecules if molecule.kind != "mRNA"]
        regulations = zip(
            self._draw(regulators, count, 0.9), self._draw(molecules, count, 0.8), strict=True
        )
        couples = zip(*(self._draw(molecules, count // 5, 0.8) for _ in "ab"), strict=True)
        interactions = [(a, b) if a.id < b.id else (b, a) for a, b in couples if a is not b]
        for type_, pairs in (("REGULATES", regulations), ("INTERACTS_WITH", interactions)):
            pairs = list(dict.fromkeys(pairs))
            columns = {
                "evidence": EVIDENCE,
                "sign": (-1, 0, 1),
                "score": (None, 0.25, 0.5, 0.875),
                "methods": (None, ["qPCR"], ["CLIP", "Western blot"]),
                "pmids": (None, None, *([paper] for paper in PAPERS), list(PAPERS[1:])),
            }
            drawn = {name: self._draw(values, len(pairs)) for name, values in columns.items()}
            for i, pair in enumerate(pairs):
                properties = {name: values[i] for name, values in drawn.items()}
                self._link(type_, *pair, source=source, release="1", **properties)

    def _add_pathways(self):
        for n in range(40):
            pathway = Entity(id=f"sets:P{n}", accession=f"P{n}", name=f"Pathway {n}", source="sets")
            self.nodes["Pathway"].append(pathway)
            for member in dict.fromkeys(self._draw(self.nodes["Molecule"], 80, 0.5)):
                self._link("MEMBER_OF", member, pathway, source="sets")

    def _add_study(self, study, n_subtypes):
        molecules = self.nodes["Molecule"]
        measured = [m for i, m in enumerate(molecules) if i < 20 or self._rng.random() < 0.7]
        for number in range(1, n_subtypes + 1):
            subtype = Entity(id=f"{study}:{number}", study=study, number=number, size=10 * number)
            subtype.name = f"subtype {number}"
            self.nodes["Subtype"].append(subtype)
            # Multiples of 1/64 add up exactly, in any order.
            levels = self._rng.normal(0, 96, (len(measured), 2)).astype(int) / 64
            fdrs = self._draw([0.001, 0.001, 0.03, 0.5, None], len(measured))
            for molecule, (z, log2fc), fdr in zip(measured, levels.tolist(), fdrs, strict=True):
                properties = {"mean": 5.0, "z": z, "log2fc": log2fc, "fdr": fdr}
                self._link("EXPRESSED_IN", molecule, subtype, study=study, **properties)
                if molecule.kind != "mRNA":
                    scored = {"score": abs(z), "direction": 1 if log2fc > 0 else -1, "key": z > 1}
                    self._link(
                        "ACTIVE_IN", molecule, subtype, study=study, rank=1, fdr=fdr, **scored
                    )

    def fill(self, store):
        """Load the sources and publish the studies, as regfuse's commands do."""
        # The hubs are not the first rows, or all that matters would sit in an engine's first batch.
        molecules = _frame(self.nodes["Molecule"]).sample(frac=1, random_state=0)
        catalogue = molecules.assign(previous="", xrefs="")
        links = self.relationships["MATURES_TO"]
        precursors = _frame(e.tail for e in links).assign(matures=[e.head.id for e in links])
        contents = [SourceContent(release("names"), molecules=catalogue, precursors=precursors)]
        edges = pd.concat(
            _frame(self.relationships[type_]).assign(directed=type_ == "REGULATES")
            for type_ in ("REGULATES", "INTERACTS_WITH")
        ).rename(columns={"tail": "regulator", "head": "target"})
        for source, rows in edges.groupby("source"):
            contents.append(SourceContent(release(source, edges=len(rows)), edges=rows))
        members = pd.DataFrame(
            [(e.head.accession, e.head.name, e.tail.id) for e in self.relationships["MEMBER_OF"]],
            columns=["pathway", "pathway_name", "molecule"],
        )
        store.replace([*contents, SourceContent(release("sets"), members=members)])
        for study in STUDIES:
            subtypes = [s for s in self.nodes["Subtype"] if s.study == study]
            sizes = pd.DataFrame([{"subtype": s.number, "size": s.size} for s in subtypes])
            levels, regulators = (
                pd.concat(
                    _frame(self.arriving(s, type_)).assign(subtype=s.number) for s in subtypes
                ).rename(columns={"tail": "molecule"})
                for type_ in ("EXPRESSED_IN", "ACTIVE_IN")
            )
            store.publish(study, {}, sizes, levels, regulators)


def _frame(entities):
    """Entities as the loaders give them: a node is its id, and a list is text joined by "|"."""

    def cell(name, value):
        if name in ("aliases", "methods", "pmids"):
            return "|".join(value or ())
        return value.id if isinstance(value, Entity) else value

    return pd.DataFrame([{k: cell(k, v) for k, v in vars(one).items()} for one in entities])


def rows_of(table):
    """A query's answer as tuples of plain values, with None for a missing one."""
    cells = table.astype(object).where(table.notna(), None)
    return list(cells.itertuples(index=False, name=None))
