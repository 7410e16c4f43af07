"""Replacing what a source or a study owns, inside one transaction, on either engine."""

from collections.abc import Collection, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from ..cypher import query_text
from . import schema
from .engine import Transaction
from .errors import StoreError
from .schema import MOLECULE, Element

OF_SOURCES = tuple(e for e in schema.NODES + schema.RELATIONSHIPS if e.owner == "source")
OF_STUDIES = tuple(e for e in schema.NODES + schema.RELATIONSHIPS if e.owner != "source")


def swap(
    graph: Transaction,
    elements: Collection[Element],
    owners: Collection[str],
    tables: Mapping[Element, pa.Table],
) -> None:
    """Put `tables` in the place of all that `owners` hold among `elements`.

    Nodes are updated in place, so that the relationships of other owners stay attached.
    """
    new = {element: tables.get(element, element.schema.empty_table()) for element in elements}
    before = {e: graph.table(e) for e in schema.NODES if e in elements or e is MOLECULE}
    after = {
        element: _merged(element, nodes, owners, new[element]) if element in new else nodes
        for element, nodes in before.items()
    }
    if MOLECULE in elements:
        # Molecules that their catalogue no longer lists stay for as long as anything uses them.
        withdrawn = _without(before[MOLECULE], after[MOLECULE]["id"])
        withdrawn = _with_column(withdrawn, "source", pa.nulls(len(withdrawn), schema.TEXT))
        molecules = pa.concat_tables([after[MOLECULE], withdrawn])
        after[MOLECULE] = _with_kinds(molecules, after[schema.RELEASE])

    for element, nodes in after.items():
        _write_differences(graph, element, before[element], nodes)
    for element in elements:
        if element.ends:
            _check_molecules(element, new[element], after[MOLECULE]["id"])
            graph.swap_relationships(element, owners, new[element])
    for element, nodes in after.items():
        if gone := _without(before[element], nodes["id"])["id"].to_pylist():
            graph.delete_nodes(element, gone)
    _delete_unused(graph, after[MOLECULE])


def _merged(element: Element, old: pa.Table, owners: Collection[str], new: pa.Table) -> pa.Table:
    """The nodes of other owners, then the new ones."""
    owner = old[element.owner]
    others = old.filter(pc.and_(pc.is_valid(owner), pc.invert(_among(owner, owners))))
    nodes = pa.concat_tables([others, new])
    ids = nodes["id"].to_pandas()
    if (repeated := ids.duplicated()).any():
        twice = ids[repeated].iloc[0]
        first, second = nodes.filter(pc.field("id") == twice)[element.owner].to_pylist()[:2]
        raise StoreError(
            f"{twice} comes from both {first!r} and {second!r}. To replace a release, load the "
            "new one under the same source name."
        )
    return nodes


def _with_kinds(molecules: pa.Table, releases: pa.Table) -> pa.Table:
    """A gene is a TF while any loaded source says so."""
    factor = _among(molecules["id"], pc.list_flatten(releases["factors"]))
    gene = pc.if_else(factor, "TF", "mRNA")
    kinds = pc.if_else(pc.equal(molecules["kind"], "miRNA"), "miRNA", gene)
    return _with_column(molecules, "kind", kinds)


def _write_differences(graph: Transaction, element: Element, old: pa.Table, new: pa.Table) -> None:
    place = pc.index_in(new["id"], old["id"])
    added, kept = new.filter(pc.is_null(place)), new.filter(pc.is_valid(place))
    changed = kept.filter(pc.not_equal(_as_text(kept), _as_text(old.take(place.drop_null()))))
    if len(changed):
        graph.update_nodes(element, changed)
    if len(added):
        graph.create_nodes(element, added)


def _as_text(table: pa.Table) -> pa.ChunkedArray:
    """Each row as one string, as Arrow cannot compare lists."""
    cells = [
        pc.binary_join(column, "|") if column.type == schema.TEXTS else column.cast(schema.TEXT)
        for column in table.columns
    ]
    return pc.binary_join_element_wise(*cells, "\t", null_handling="replace")


def _check_molecules(element: Element, relationships: pa.Table, ids: pa.ChunkedArray) -> None:
    for column, label in zip(("tail", "head"), element.ends or (), strict=True):
        if label == MOLECULE.name and len(lost := _without(relationships, ids, column)):
            raise StoreError(
                f"{lost[element.owner][0].as_py()!r} refers to {lost[column][0]}, which is not in "
                "the store. Load HGNC and miRBase, then try again."
            )


def _delete_unused(graph: Transaction, molecules: pa.Table) -> None:
    if withdrawn := molecules.filter(pc.field("source").is_null())["id"].to_pylist():
        unused = graph.read(query_text("unlinked"), {"ids": withdrawn})
        if len(unused):
            graph.delete_nodes(MOLECULE, unused["id"].to_pylist())


def _among(values: pa.ChunkedArray, allowed: Collection[str] | pa.ChunkedArray) -> pa.ChunkedArray:
    known = allowed if isinstance(allowed, pa.ChunkedArray) else pa.array(allowed, schema.TEXT)
    return pc.is_in(values, known)


def _without(table: pa.Table, ids: pa.ChunkedArray, column: str = "id") -> pa.Table:
    return table.filter(pc.invert(_among(table[column], ids)))


def _with_column(table: pa.Table, name: str, values: pa.Array) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, values)
