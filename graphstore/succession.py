"""When a newer HGNC or miRBase merges one molecule into another, its edges follow it."""

from collections import defaultdict
from typing import Any

import pyarrow as pa

from . import schema
from .engine import Transaction
from .model import EVIDENCE
from .schema import pc

Row = dict[str, Any]


def successors(withdrawn: pa.Table, current: pa.Table) -> dict[str, str]:
    """For each withdrawn id, the one molecule that has its name, now or else as a former name."""
    names = dict(zip(withdrawn["id"].to_pylist(), withdrawn["name"].to_pylist(), strict=True))
    if not names:
        return {}
    named, once_named = defaultdict(list), defaultdict(list)
    for molecule in current.select(["id", "name", "previous"]).to_pylist():
        named[molecule["name"]].append(molecule["id"])
        for name in molecule["previous"] or ():
            once_named[name].append(molecule["id"])
    heirs = {old: named[name] or once_named[name] for old, name in names.items()}
    return {old: ids[0] for old, ids in heirs.items() if len(ids) == 1}


def with_new_factors(releases: pa.Table, heirs: dict[str, str]) -> pa.Table:
    """The releases, each calling the successors of its TFs a TF."""
    rows = releases.to_pylist()
    for row in rows:
        row["factors"] = sorted({heirs.get(old) or old for old in row["factors"] or ()}) or None
    return pa.Table.from_pylist(rows, releases.schema)


def move_edges(graph: Transaction, heirs: dict[str, str]) -> None:
    """Attach relationships to the successors, still one per owner and pair."""
    old = pa.array(heirs, schema.TEXT)
    both = pa.array([*heirs, *heirs.values()], schema.TEXT)
    for element in (
        e for e in schema.RELATIONSHIPS if e.ends and e.ends[0] == schema.MOLECULE.name
    ):
        table = graph.table(element)
        owners = pc.unique(table.filter(_touches(old))[element.owner].drop_null())
        table = table.filter(pc.field(element.owner).isin(owners))
        moved: dict[tuple[str, str, str], Row] = {}
        # A successor's own relationships come last, and win where two cannot be combined.
        touched = table.filter(_touches(both)).to_pylist()
        for row in sorted(touched, key=lambda row: (row["tail"] not in heirs, row["tail"])):
            tail, head = (heirs.get(row[end]) or row[end] for end in ("tail", "head"))
            if element is schema.INTERACTS_WITH:
                if tail == head:
                    continue
                tail, head = sorted((tail, head))
            key = (row[element.owner], tail, head)
            moved[key] = _combined(moved.get(key), row | {"tail": tail, "head": head})
        rows = pa.Table.from_pylist(list(moved.values()), table.schema)
        rows = pa.concat_tables([table.filter(~_touches(both)), rows])
        graph.swap_relationships(element, owners.to_pylist(), rows)


def _touches(ids: pa.Array) -> Any:
    return pc.field("tail").isin(ids) | pc.field("head").isin(ids)


def _combined(first: Row | None, second: Row) -> Row:
    """One relationship with the evidence of both."""
    if first is None or "evidence" not in second:
        return second
    values = {
        name: [row[name] for row in (first, second) if row[name] is not None] for name in first
    }
    first = {name: next(iter(known), None) for name, known in values.items()}
    signs = set(values["sign"]) - {0}
    return first | {
        "evidence": next(
            (kind for kind in EVIDENCE if kind in values["evidence"]), first["evidence"]
        ),
        "sign": signs.pop() if len(signs) == 1 else 0,
        "score": max(values["score"], default=None),
        "methods": sorted(set().union(*values["methods"])) or None,
        "pmids": sorted(set().union(*values["pmids"])) or None,
    }
