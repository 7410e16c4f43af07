"""Questions about molecules, asked by any name that the store knows."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal

from ...graphstore.answer import Answer
from ...graphstore.errors import StoreError
from ...graphstore.model import ALL_EDGES, EVIDENCE, KINDS, EdgeFilter
from ...graphstore.store import Store
from ...loaders.errors import InputError
from .typed_names import find_molecules, one_or_several

if TYPE_CHECKING:
    import pandas as pd

_SUMMARY = ["id", "name", "kind", "sign", "evidence", "sources", "publications"]
_PAIR = ["regulator", "target", "directed"]
_EVIDENCE = [*_PAIR, "source", "release", "evidence", "sign", "score", "methods", "pmids"]


def all_molecules(store: Store) -> pd.DataFrame:
    """The names and kinds by id, of a store that is not empty."""
    if (molecules := store.names()).empty:
        raise StoreError(f"The store at {store.name} is empty. Fill it with `regfuse load`.")
    return molecules


def targets(
    store: Store,
    name: str | Sequence[str],
    *,
    kind: str | None = None,
    edges: EdgeFilter = ALL_EDGES,
) -> pd.DataFrame:
    """List what a molecule regulates, the best supported first.

    Parameters
    ----------
    store
        An open store.
    name
        One or more names or ids: BCL11A, p53, 7157, miR-21.
    kind
        Only targets of this kind.
    edges
        Which edges count.

    Returns
    -------
    table
        Each target's `id`, `name` and `kind`; the `sign` on which the sources agree, or 0; the
        strongest `evidence`; its `sources`; its number of `publications`; and the `regulator`.

    Examples
    --------
    >>> set(targets(store, "SIMTF1", kind="mRNA")["regulator"])
    {'SIMTF1'}
    """
    return neighbours(store, "targets", name, kind, edges).to_frame()


def regulators(
    store: Store,
    name: str | Sequence[str],
    *,
    kind: str | None = None,
    edges: EdgeFilter = ALL_EDGES,
) -> pd.DataFrame:
    """List what regulates a molecule, the best supported first.

    Parameters
    ----------
    store
        An open store.
    name
        One or more names or ids: BCL11A, p53, 7157, miR-21.
    kind
        Only regulators of this kind.
    edges
        Which edges count.

    Returns
    -------
    table
        The columns of `targets`, but with the `target` last.

    Examples
    --------
    >>> gene = targets(store, "SIMTF1")["name"][0]
    >>> "SIMTF1" in regulators(store, gene, kind="TF")["name"].tolist()
    True
    """
    return neighbours(store, "regulators", name, kind, edges).to_frame()


def evidence(
    store: Store, first: str, second: str, *, edges: EdgeFilter = ALL_EDGES
) -> pd.DataFrame:
    """List every edge between two molecules, either way, with its source and publications.

    Parameters
    ----------
    store
        An open store.
    first, second
        Any name or id: BCL11A, p53, 7157, miR-21.
    edges
        Which edges count.

    Returns
    -------
    table
        A row for each source and direction. One without `pmids` has its database's `citation`.

    Examples
    --------
    >>> gene = targets(store, "SIMTF1")["name"][0]
    >>> len(evidence(store, "SIMTF1", gene)) > 0
    True
    """
    return pair_reports(store, first, second, edges).to_frame()


def pair_reports(store: Store, first: str, second: str, edges: EdgeFilter = ALL_EDGES) -> Answer:
    """The rows of `evidence`."""
    ones, others = find_molecules(store, first), find_molecules(store, second)
    pairs = {pair for a in ones for b in others for pair in ((a, b), (b, a))}
    citations = {release["source"]: release["citation"] for release in store.records("sources")}
    rows = []
    reports = [store.records("evidence", edges, first=a, second=b) for a, b in pairs]
    for report in chain(*reports):
        report |= {name: "|".join(report[name] or ()) for name in ("methods", "pmids")}
        report["sign"] = report["sign"] or 0
        report["score"] = math.nan if report["score"] is None else report["score"]
        citation = "" if report["pmids"] else citations.get(report["source"]) or ""
        rows.append([*(report[column] for column in _EVIDENCE), citation])
    sources = Counter(tuple(row[: len(_PAIR)]) for row in rows)
    rows = [row for row in rows if sources[tuple(row[: len(_PAIR)])] >= edges.min_sources]
    return Answer([*_EVIDENCE, "citation"], sorted(rows, key=lambda row: list(map(str, row))))


def neighbours(
    store: Store,
    side: Literal["targets", "regulators"],
    name: str | Sequence[str],
    kind: str | None = None,
    edges: EdgeFilter = ALL_EDGES,
) -> Answer:
    """The rows of `targets` or of `regulators`."""
    kinds = {known.lower(): known for known in KINDS}
    if kind is not None and kind.lower() not in kinds:
        raise InputError(f"`kind=` must be one of {', '.join(KINDS)}; got {kind!r}.")
    reports = defaultdict(list)
    for molecule, centre in find_molecules(store, *one_or_several(name)).items():
        for row in store.records(side, edges, id=molecule):
            if kind is None or row["kind"] == kinds[kind.lower()]:
                reports[row["name"] or "", row["id"], centre].append(row)
    order = sorted(reports, key=lambda pair: (-len(reports[pair]), pair))
    rows = [
        [*_summary(reports[pair]), pair[2]]
        for pair in order
        if len(reports[pair]) >= edges.min_sources
    ]
    return Answer([*_SUMMARY, "regulator" if side == "targets" else "target"], rows)


def _summary(reports: list[dict[str, Any]]) -> tuple[Any, ...]:
    """What the sources together say of one regulation."""
    signs = {report["sign"] for report in reports} - {0, None}
    kinds = {report["evidence"] for report in reports}
    return (
        *(reports[0][column] for column in ("id", "name", "kind")),
        signs.pop() if len(signs) == 1 else 0,
        next((kind for kind in EVIDENCE if kind in kinds), ""),
        "|".join(sorted(report["source"] or "" for report in reports)),
        len({pmid for report in reports for pmid in report["pmids"] or ()}),
    )
