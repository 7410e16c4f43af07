"""The graph, or a part of it, for Cytoscape, networkx and py2neo."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape, quoteattr

import pandas as pd

from ...analysis.printing import Printable
from ...graphstore.model import ALL_EDGES, EdgeFilter
from ...graphstore.store import Store
from ...loaders.errors import InputError
from ...loaders.text.files import checksum
from ..storage.commits import check_writable
from ..storage.spreadsheet import write_tsv
from .queries import all_molecules
from .typed_names import find_molecules, one_or_several

if TYPE_CHECKING:
    import networkx

_GRAPHML_TYPES = {"sign": "int", "score": "double"}
# XML cannot hold these control characters, even escaped.
_NOT_XML = dict.fromkeys(set(range(32)) - {9, 10, 13}, " ")


@dataclass(frozen=True)
class Subnetwork(Printable):
    """Molecules and the edges between them.

    Attributes
    ----------
    nodes
        `name` and `kind`, indexed by id.
    edges
        A row per source and pair: the ids `regulator` and `target`, the `interaction` (REGULATES
        or INTERACTS_WITH), and its provenance.

    Examples
    --------
    >>> subnetwork(store, "SIMTF1").write("SIMTF1.graphml")
    """

    nodes: pd.DataFrame
    edges: pd.DataFrame

    def to_networkx(self) -> "networkx.MultiDiGraph":
        """A graph with an edge per source and pair. An interaction points from its smaller id."""
        try:
            import networkx
        except ImportError:
            raise InputError("This needs networkx: pip install networkx.") from None
        graph = networkx.MultiDiGraph()
        graph.add_nodes_from(self.nodes.to_dict("index").items())
        graph.add_edges_from(self._edges())
        return graph

    def to_py2neo(self) -> Any:
        """A py2neo Subgraph, bound to no server.

        py2neo holds one relationship of a type between two nodes, so each has the list of its
        `sources`, and all their `methods` and `pmids`.
        """
        try:
            from py2neo import Node, Relationship, Subgraph
        except ImportError:
            raise InputError("This needs py2neo: pip install py2neo.") from None
        nodes = {
            key: Node("Molecule", node["kind"], id=key, name=node["name"], kind=node["kind"])
            for key, node in self.nodes.to_dict("index").items()
        }
        pairs: dict[tuple[str, str, str], dict[str, set[str]]] = {}
        for tail, head, edge in self._edges():
            empty = {"sources": set(), "methods": set(), "pmids": set()}
            lists = pairs.setdefault((tail, edge["interaction"], head), empty)
            lists["sources"].add(edge["source"])
            for name in ("methods", "pmids"):
                lists[name].update(filter(None, edge.get(name, "").split("|")))
        relationships = [
            Relationship(nodes[a], kind, nodes[b], **{k: sorted(v) for k, v in lists.items() if v})
            for (a, kind, b), lists in pairs.items()
        ]
        return Subgraph(nodes.values(), relationships)

    def write(self, path: Path | str, *, overwrite: bool = False) -> None:
        """Write GraphML or a TSV table of edges, as the suffix says, whole or not at all."""
        path = check_export_path(path, overwrite=overwrite)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            if path.suffix.lower() == ".tsv":
                write_tsv(self._table(), draft)
            else:
                with draft.open("w", encoding="utf-8") as file:
                    file.writelines(self._graphml())
            draft.replace(path)

    def _edges(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """Each edge's ends, and the properties that it has a value for."""
        names = self.edges.columns[2:].tolist()
        for tail, head, *cells in zip(*(self.edges[c].tolist() for c in self.edges), strict=True):
            properties = zip(names, cells, strict=True)
            yield tail, head, {k: v for k, v in properties if v == v and v != ""}

    def _table(self) -> pd.DataFrame:
        ends = {}
        for end in ("regulator", "target"):
            nodes = self.nodes.loc[self.edges[end]].reset_index()
            ends |= {end: nodes["name"], f"{end}_id": nodes["id"], f"{end}_kind": nodes["kind"]}
        return pd.DataFrame(ends).join(self.edges.iloc[:, 2:])

    def _graphml(self) -> Iterator[str]:
        """Line by line, as networkx would hold gigabytes of XML for the whole graph."""
        yield '<?xml version="1.0" encoding="UTF-8"?>\n'
        yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        for owner, names in (("node", self.nodes.columns), ("edge", self.edges.columns[2:])):
            for name in names:
                kind = _GRAPHML_TYPES.get(name, "string")
                yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
        yield '<graph id="regfuse" edgedefault="directed">\n'
        ids = {key: quoteattr(key) for key in self.nodes.index}
        for key, data in zip(ids.values(), _graphml_data(self.nodes), strict=True):
            yield f"<node id={key}>{data}</node>\n"
        tails, heads = self.edges["regulator"].map(ids), self.edges["target"].map(ids)
        for tail, head, data in zip(
            tails, heads, _graphml_data(self.edges.iloc[:, 2:]), strict=True
        ):
            yield f"<edge source={tail} target={head}>{data}</edge>\n"
        yield "</graph>\n</graphml>\n"


def _graphml_data(table: pd.DataFrame) -> Iterator[str]:
    """Each row's data elements. A value is escaped once, however often it occurs."""
    columns = []
    for name, cells in table.items():
        elements = {
            value: f'<data key="{name}">{escape(str(value).translate(_NOT_XML))}</data>'
            for value in cells.dropna().unique()
            if value != ""
        }
        columns.append([elements.get(value, "") for value in cells.tolist()])
    return map("".join, zip(*columns, strict=True))


def check_export_path(path: Path | str, *, overwrite: bool, store: Store | None = None) -> Path:
    """Refuse a file name of another format, or a file that cannot be written or would be lost."""
    path = Path(path)
    if path.suffix.lower() not in (".graphml", ".tsv"):
        raise InputError(f"{path} should end in .graphml or .tsv.")
    check_writable(path.parent)
    if path.is_dir():
        raise InputError(f"{path} is a folder, where a file is needed.")
    for release in store.releases() if store and path.exists() else ():
        if path.name in release.files and checksum(path) in release.sha256:
            raise InputError(f"{path} is the file of the source {release.source}. Choose another.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Give `overwrite=True` to replace it.")
    return path


def subnetwork(
    store: Store, names: str | Sequence[str] = (), *, depth: int = 1, edges: EdgeFilter = ALL_EDGES
) -> Subnetwork:
    """Cut out the molecules near some named ones, with all edges between them.

    Parameters
    ----------
    store
        An open store.
    names
        Any names or ids; without one, every molecule that has an edge.
    depth
        Add the molecules this many edges away.
    edges
        Which edges count.

    Returns
    -------
    network
        To write for Cytoscape, or to turn into a graph of networkx or py2neo.

    Examples
    --------
    >>> subnetwork(store, "SIMTF1", depth=0).nodes["name"].tolist()
    ['SIMTF1']
    """
    if depth < 0:
        raise InputError(f"`depth=` must be at least 0; got {depth}.")
    molecules, centres = all_molecules(store), one_or_several(names)
    inside = {molecule for name in centres for molecule in find_molecules(store, name)}
    frontier = inside
    for _ in range(depth):
        if frontier:
            frontier = _ends(store.edges_of(frontier, edges=edges)) - inside
            inside = inside | frontier
    ids = inside if centres else molecules.index
    table = store.edges_of(ids, among=ids, edges=edges)
    table.insert(
        2, "interaction", table.pop("directed").map({True: "REGULATES", False: "INTERACTS_WITH"})
    )
    return Subnetwork(molecules.loc[sorted(inside | _ends(table))], table)


def _ends(edges: pd.DataFrame) -> set[str]:
    return {*edges["regulator"].unique(), *edges["target"].unique()}
