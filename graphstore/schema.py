"""The nodes and relationships of a store, with their properties, as both engines hold them.

Every node is keyed by `id`. Everything has an owner, the source or the study that put it there,
and is replaced or removed with it. An empty list is stored as no value. A property or an element
may be added here at any time: older stores have no values for it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute

pc: Any = pyarrow.compute  # Its functions are made at import, out of a type checker's sight.

TEXT, TEXTS, WHOLE, REAL = pa.string(), pa.list_(pa.string()), pa.int64(), pa.float64()
FLAG = pa.bool_()


@dataclass(frozen=True, eq=False)
class Element:
    """A node label, or a relationship type with the labels at its `ends`."""

    name: str
    owner: str
    properties: dict[str, pa.DataType]
    ends: tuple[str, str] | None = None

    @property
    def schema(self) -> pa.Schema:
        """The columns of a table of these: `id`, or the ids `tail` and `head`, then properties."""
        keys = ("tail", "head") if self.ends else ("id",)
        return pa.schema(dict.fromkeys(keys, TEXT) | self.properties)

    @property
    def pattern(self) -> str:
        """Cypher that matches one of these as `x`, a relationship from `a` to `b`."""
        if self.ends:
            return f"(a:{self.ends[0]})-[x:{self.name}]->(b:{self.ends[1]})"
        return f"(x:{self.name})"

    def schema_of(self, columns: Sequence[str] | None) -> pa.Schema:
        """Some columns of `schema`, or all."""
        return self.schema if columns is None else pa.schema(map(self.schema.field, columns))

    def select(self, columns: Sequence[str] | None = None) -> str:
        """The query that returns every one of these, in some columns of `schema` or in all."""
        ends = {"tail": "a.id", "head": "b.id"}
        cells = (f"{ends.get(n, f'x.`{n}`')} AS `{n}`" for n in self.schema_of(columns).names)
        return f"MATCH {self.pattern} RETURN {', '.join(cells)}"


def _texts(*names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names, TEXT)


# A molecule that its catalogue has withdrawn while edges still use it has no `source`, and names
# the catalogue in `withdrawn_by`.
MOLECULE = Element(
    "Molecule",
    "source",
    _texts("name", "kind", "caption", "location", "source", "withdrawn_by")
    | dict.fromkeys(("previous", "aliases", "xrefs"), TEXTS),
)
PRECURSOR = Element(
    "Precursor",
    "source",
    _texts("name", "chromosome", "strand", "source")
    | {"start": WHOLE, "end": WHOLE, "aliases": TEXTS},
)
PATHWAY = Element("Pathway", "source", _texts("accession", "name", "source"))
# `options`, `dropped` and `dropped_names` are JSON, as is `details` below.
RELEASE = Element(
    "Release",
    "source",
    _texts("source", "release", "url", "terms", "citation", "loaded_at")
    | _texts("options", "dropped", "dropped_names")
    | dict.fromkeys(("files", "sha256", "factors"), TEXTS)
    | dict.fromkeys(("rows_read", "rows_kept", "rows_merged", "edges"), WHOLE),
)
STUDY = Element(
    "Study",
    "name",
    _texts("name", "published_at", "method", "details")
    | {"k": WHOLE, "patients": WHOLE, "logrank_p": REAL},
)
SUBTYPE = Element(
    "Subtype",
    "study",
    _texts("study", "name", "colour", "details")
    | {"number": WHOLE, "size": WHOLE, "silhouette": REAL},
)

_PROVENANCE = _texts("source", "release", "evidence") | {
    "sign": WHOLE,
    "score": REAL,
    "methods": TEXTS,
    "pmids": TEXTS,
}
REGULATES = Element("REGULATES", "source", _PROVENANCE, ("Molecule", "Molecule"))
INTERACTS_WITH = Element("INTERACTS_WITH", "source", _PROVENANCE, ("Molecule", "Molecule"))
MATURES_TO = Element("MATURES_TO", "source", _texts("source"), ("Precursor", "Molecule"))
MEMBER_OF = Element("MEMBER_OF", "source", _texts("source"), ("Molecule", "Pathway"))
HAS_SUBTYPE = Element("HAS_SUBTYPE", "study", _texts("study"), ("Study", "Subtype"))
EXPRESSED_IN = Element(
    "EXPRESSED_IN",
    "study",
    _texts("study") | dict.fromkeys(("mean", "z", "log2fc", "fdr"), REAL),
    ("Molecule", "Subtype"),
)
# A regulator's score in a group. `direction` is 1 where it is more active there, and -1 where less.
ACTIVE_IN = Element(
    "ACTIVE_IN",
    "study",
    _texts("study") | {"score": REAL, "rank": WHOLE, "direction": WHOLE, "fdr": REAL, "key": FLAG},
    ("Molecule", "Subtype"),
)

NODES = (MOLECULE, PRECURSOR, PATHWAY, RELEASE, STUDY, SUBTYPE)
RELATIONSHIPS = (
    REGULATES,
    INTERACTS_WITH,
    MATURES_TO,
    MEMBER_OF,
    HAS_SUBTYPE,
    EXPRESSED_IN,
    ACTIVE_IN,
)
ELEMENTS = {element.name: element for element in NODES + RELATIONSHIPS}
# What belongs to a source, and what to a study, by the node that stands for the owner.
OWNED = {
    RELEASE: [element for element in ELEMENTS.values() if element.owner == "source"],
    STUDY: [element for element in ELEMENTS.values() if element.owner != "source"],
}


def only_ours(query: str) -> str:
    """The query for Neo4j, where the label `Regfuse` tells our nodes from others of their label."""
    return re.sub(rf":({'|'.join(node.name for node in NODES)})\b", r":\1:Regfuse", query)
