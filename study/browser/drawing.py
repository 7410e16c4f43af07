"""What Browser is to show: a query of the network, or a drawing of one group's levels on it."""

import json
import logging
import re
from typing import Any

from ...cypher import query_text
from ...graphstore.errors import StoreError
from ...graphstore.neo4j.drawings import save_drawing
from ...graphstore.schema import only_ours
from ...graphstore.store import Store
from ...loaders.errors import InputError

log = logging.getLogger(__name__)

Row = dict[str, Any]

_LISTS = {"sources": "source", "evidence": "evidence", "pmids": "pmids"}


def network_query(server: Store, centres: dict[str, str], limit: int) -> str:
    """The query for the pairs with most sources: around these molecules, by id, or anywhere."""
    name = "draw_molecule" if centres else "draw_network"
    query = _written_out(name, ids=list(centres), limit=limit)
    if centres and server.query(query).empty:
        raise InputError(f"{_listed(centres)} has no edge in {server.name}, so nothing is drawn.")
    return query


def subtype_query(
    server: Store, centres: dict[str, str], study: str, subtype: int | None, limit: int
) -> str:
    """The query for the pairs that stand out most in a group, coloured by their levels there.

    Without a `subtype` it is the group in which the centre stands out most, or else the first.
    """
    names = {
        row["subtype"]: row["name"] for row in server.records("subtypes") if row["study"] == study
    }
    choices = ", ".join(
        str(number) if name.lower() == f"subtype {number}" else f"{number} ({name})"
        for number, name in sorted(names.items())
    )
    if subtype is None:
        levels = _levels(server, list(centres), study)
        subtype = max(levels, key=lambda row: abs(row["z"]))["subtype"] if levels else min(names)
        log.info("Drawing %s; `subtype=` chooses another of %s.", names[subtype], choices)
    if subtype not in names:
        raise InputError(f"{study} has the subtypes {choices}; got {subtype}.")
    name = "draw_molecule_in_subtype" if centres else "draw_subtype"
    query = _written_out(name, ids=list(centres), study=study, subtype=subtype, limit=limit)
    rows = server.query(query).values.tolist()
    if not rows:
        network_query(server, centres, 1)  # says so if there is no edge at all
        which = f"neighbour of {_listed(centres)}" if centres else "regulation's two ends"
        raise InputError(f"{study} has no values for any {which} in {names[subtype]}.")

    molecules = {
        node["id"]: {key: node.get(key) for key in ("id", "name", "kind", "caption")}
        | {"group": f"{study}: {names[subtype]}"}
        for m, _, n in rows
        for node in (m, n)
    }
    for level in _levels(server, list(molecules), study):
        molecule, number = molecules[level.pop("id")], level.pop("subtype")
        values = {key: float(f"{value:.3g}") for key, value in level.items() if value is not None}
        molecule[f"z in {names[number]}"] = values["z"]
        if number == subtype:
            # Browser lists properties by name, and only the first few are in sight.
            change = (f"{key} {values[key]:g}" for key in ("z", "log2fc", "fdr") if key in values)
            molecule |= values | {"change": ", ".join(change)}
    try:
        showing = save_drawing(server.engine, list(molecules.values()), _edges(server, rows))
    except StoreError as error:
        log.warning("The drawing shows no levels, as it could not be saved. %s", error)
        return query
    title = re.sub(r"[\s\\]+", " ", f"{study}, {names[subtype]}")  # nothing may end the comment
    return f"// {title}: red is up and blue is down. Click a molecule for its values.\n{showing}"


def _levels(server: Store, ids: list[str], study: str) -> list[Row]:
    return [row for row in server.records("levels", ids=ids, study=study) if row["z"] is not None]


def _edges(server: Store, rows: list[list[Row]]) -> list[Row]:
    """One edge for each drawn pair and direction, with the reports of all its sources."""
    pairs = {frozenset((m["id"], n["id"])) for m, _, n in rows}
    ids = set().union(*pairs)
    reports = server.edges_of(ids, among=ids)
    edges = []
    for (tail, head, directed), its in reports.groupby(["regulator", "target", "directed"]):
        if frozenset((tail, head)) in pairs:
            signs = set(its["sign"]) - {0}
            sign = int(signs.pop()) if len(signs) == 1 else 0
            lists = {
                name: sorted(set("|".join(its[column].fillna("")).split("|")) - {""}) or None
                for name, column in _LISTS.items()
            }
            edges.append({"tail": tail, "head": head, "sign": sign if directed else None, **lists})
    return edges


def _written_out(name: str, **values: Any) -> str:
    """A file of cypher/ as a link can carry it: without comments or parameters."""
    text = only_ours(re.sub(r"(?m)^//.*\n", "", query_text(name)).strip())
    # A JSON value is also a Cypher literal, with its quotes escaped.
    return re.sub(r"\$(\w+)", lambda match: json.dumps(values[match[1]]), text)


def _listed(centres: dict[str, str]) -> str:
    return " or ".join(centres.values())
