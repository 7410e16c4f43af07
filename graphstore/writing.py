"""Replacing what a source or a study owns, inside one transaction, on either engine."""

import logging
from collections.abc import Collection, Mapping

import pyarrow as pa

from . import schema, succession
from .engine import Engine, Transaction
from .errors import StoreError
from .rows import among, keys_of, with_column, without
from .schema import ELEMENTS, MOLECULE, OWNED, RELEASE, STUDY, Element, pc

log = logging.getLogger(__name__)

Tables = Mapping[Element, pa.Table]


def swap_sources(graph: Transaction, sources: list[str], tables: Tables) -> None:
    """Put the tables in the place of these sources."""
    if kept := _swap(graph, OWNED[RELEASE], sources, tables):
        if not tables:
            raise StoreError(
                f"Other sources or studies use {len(kept):,} molecules of {sources[0]}. Remove "
                f"those first, or load another release of {sources[0]} in its place."
            )
        log.info("%d molecules that are no longer listed stay, as edges use them.", len(kept))


def swap_study(graph: Transaction, name: str, tables: Tables) -> None:
    """Put the tables in the place of this study."""
    _swap(graph, OWNED[STUDY], [name], tables)


def copy_all(store: Engine, other: Engine, *, overwrite: bool) -> None:
    """Put one store's sources and studies in another, which may hold any only with `overwrite`."""
    content = {element: store.table(element) for element in ELEMENTS.values()}
    for element in (RELEASE, STUDY):
        if store.table(element).sort_by("id") != content[element].sort_by("id"):
            raise StoreError(f"The store at {store.name} changed while it was read. Try again.")
    with other.transaction() as graph:
        if not overwrite and (present := owners(graph)):
            raise StoreError(
                f"The store at {other.name} already holds {', '.join(present)}. "
                "Give `overwrite=True` to replace them all."
            )
        swap_all(graph, content)


def swap_all(graph: Transaction, tables: Tables) -> None:
    """Put the tables in the place of every source and study."""
    present, tables = owners(graph), dict(tables)
    arriving = {*present, *tables[RELEASE]["id"].to_pylist(), *tables[STUDY]["id"].to_pylist()}
    for element in schema.RELATIONSHIPS:
        # A user's relationship has no such owner, and may be there from an earlier copy.
        if len(without(new := tables[element], arriving, element.owner)):
            key = ("tail", "head", element.owner)
            staying = keys_of(without(graph.table(element), present, element.owner), key)
            tables[element] = new.filter(pc.invert(among(keys_of(new, key), staying)))
    _swap(graph, ELEMENTS.values(), present, tables)


def owners(graph: Transaction) -> list[str]:
    """The names of the sources, then of the studies."""
    return [name for e in (RELEASE, STUDY) for name in graph.table(e)["id"].to_pylist()]


def _swap(
    graph: Transaction, elements: Collection[Element], names: list[str], tables: Tables
) -> set[str]:
    """Put `tables` in the place of all that the owners in `names` hold among `elements`.

    Nodes are updated in place, so that the relationships of other owners stay attached. For the
    same reason, a molecule that its catalogue has withdrawn stays for as long as anything uses
    it. Returns the ids of those that this change has left so.
    """
    new = {element: tables.get(element, element.schema.empty_table()) for element in elements}
    present = owners(graph)
    leaving = sorted(set(names) & set(present))
    before = {e: graph.table(e) for e in schema.NODES if e in elements or e is MOLECULE}
    after = before | {e: _merged(e, before[e], new[e], names, present) for e in before if e in new}
    listed = after[MOLECULE]
    withdrawn = without(before[MOLECULE], listed["id"])
    fresh = withdrawn.filter(pc.is_valid(withdrawn["source"]))
    heirs = succession.successors(fresh, listed)
    if RELEASE in after:
        after[RELEASE] = succession.with_new_factors(after[RELEASE], heirs)
        catalogues = pc.coalesce(withdrawn["source"], withdrawn["withdrawn_by"])
        withdrawn = with_column(withdrawn, "withdrawn_by", catalogues)
        withdrawn = with_column(withdrawn, "source", pa.nulls(len(withdrawn), schema.TEXT))
        molecules = pa.concat_tables([listed, withdrawn])
        factors = _factors(after[RELEASE])
        unsettled = {*new[MOLECULE]["id"].to_pylist(), *factors ^ _factors(before[RELEASE])}
        after[MOLECULE] = _with_kinds(molecules, unsettled, factors)

    for element, nodes in after.items():
        now, earlier = (keys_of(rows, element.schema.names) for rows in (nodes, before[element]))
        if len(changed := nodes.filter(pc.invert(among(now, earlier)))):
            graph.put_nodes(element, changed)
    for element in elements:
        if element.ends:
            _check_molecules(element, new[element], after[MOLECULE]["id"])
            graph.swap_relationships(element, leaving, new[element])
    for element, nodes in after.items():
        if gone := without(before[element], nodes["id"])["id"].to_pylist():
            graph.delete_nodes(element, gone)

    retired = after[MOLECULE].filter(pc.is_valid(after[MOLECULE]["withdrawn_by"]))
    used = _delete_unused(graph, set(retired["id"].to_pylist()))
    if heirs := {old: heir for old, heir in heirs.items() if old in used}:
        succession.move_edges(graph, heirs)
        used = _delete_unused(graph, used)
    return used & set(fresh["id"].to_pylist())


def _merged(
    element: Element, old: pa.Table, new: pa.Table, names: list[str], present: list[str]
) -> pa.Table:
    """The nodes of other owners and those that a user has made, then the new ones."""
    owner = old[element.owner]
    taken_over = pc.and_not(among(old["id"], new["id"]), among(owner, present))
    leaving = pc.or_(among(owner, names), taken_over)
    if element is MOLECULE:
        leaving = pc.or_(leaving, pc.is_valid(old["withdrawn_by"]))
    others = old.filter(pc.invert(leaving))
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


def _factors(releases: pa.Table) -> set[str]:
    """The ids of the TFs: the genes of the TF lists or, without a list, those that regulate."""
    lists = releases.filter(pc.equal(releases["edges"], 0))
    listed = set(pc.list_flatten(lists["factors"]).to_pylist())
    return listed or set(pc.list_flatten(releases["factors"]).to_pylist())


def _with_kinds(molecules: pa.Table, unsettled: set[str], factors: set[str]) -> pa.Table:
    """Each unsettled gene as a TF or an mRNA. Others keep their kind, which a user may have set."""
    ids, kinds = molecules["id"], molecules["kind"]
    is_gene = pc.and_(among(ids, unsettled), among(kinds, ["TF", "mRNA"]))
    kinds = pc.if_else(is_gene, pc.if_else(among(ids, factors), "TF", "mRNA"), kinds)
    return with_column(molecules, "kind", kinds)


def _check_molecules(element: Element, relationships: pa.Table, ids: pa.ChunkedArray) -> None:
    for column, label in zip(("tail", "head"), element.ends or (), strict=True):
        if label == MOLECULE.name and len(lost := without(relationships, ids, column)):
            raise StoreError(
                f"{lost[element.owner][0].as_py()!r} refers to {lost[column][0]}, which is not in "
                "the store. Load HGNC and miRBase, then try again."
            )


def _delete_unused(graph: Transaction, ids: set[str]) -> set[str]:
    """Delete those of the molecules that no relationship touches, and return the others."""
    unused = graph.unlinked(sorted(ids))
    if unused:
        graph.delete_nodes(MOLECULE, unused)
    return ids - set(unused)
