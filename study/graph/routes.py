"""Paths and loops of regulation. Their number explodes at a hub, so both are listed lazily."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise

import numpy as np
import pandas as pd

from ...graphstore.engine import timed_out
from ...graphstore.model import ALL_EDGES, EdgeFilter
from ...graphstore.store import DEFAULT_TIMEOUT, Store
from ...loaders.errors import InputError
from .queries import all_molecules
from .typed_names import find_molecules

log = logging.getLogger(__name__)

MAX_LENGTH = 10


def paths(
    store: Store,
    start: str,
    end: str,
    *,
    max_length: int = 3,
    interactions: bool = False,
    limit: int = 100,
    timeout: float = DEFAULT_TIMEOUT,
    edges: EdgeFilter = ALL_EDGES,
) -> pd.DataFrame:
    """List the paths of regulation from one molecule to another, the shortest first.

    No path visits a molecule twice, except that one from a molecule to itself is a cycle.

    Parameters
    ----------
    store
        An open store.
    start, end
        Any name or id: BCL11A, p53, 7157, miR-21.
    max_length
        The most steps in a path, up to 10.
    interactions
        Also follow protein interactions.
    limit
        The most paths to list.
    timeout
        Give up after this many seconds.
    edges
        Which edges count.

    Returns
    -------
    table
        `length`, `path` ("MYC -> TP53 -- MDM2", where -- is an interaction) and `ids`.

    Examples
    --------
    >>> gene = targets(store, "SIMTF1", kind="mRNA")["name"][0]
    >>> paths(store, "SIMTF1", gene, max_length=1)["path"].tolist()
    ['SIMTF1 -> ...']
    """
    if not 1 <= max_length <= MAX_LENGTH:
        raise InputError(f"`max_length=` must be 1 to {MAX_LENGTH}; got {max_length}.")
    starts, ends = find_molecules(store, start), find_molecules(store, end)
    names = store.names()["name"].to_dict()
    # onward[a][b] is whether a regulates b, and `distance` the fewest steps to an end.
    onward: dict[str, dict[str, bool]] = {}
    distance = dict.fromkeys(ends, 0)
    deadline = time.monotonic() + timeout

    def walk(path: list[str], left: int) -> Iterator[list[str]]:
        if time.monotonic() > deadline:
            raise timed_out(timeout)
        near = [step for step in onward.get(path[-1], ()) if distance[step] < left]
        for step in sorted(near, key=lambda molecule: (names[molecule], molecule)):
            if left == 1:
                yield [*path, step]
            elif step not in path and step not in ends:
                yield from walk([*path, step], left - 1)

    def search() -> Iterator[tuple[int, str, str]]:
        for length in range(1, max_length + 1):
            frontier = [molecule for molecule, steps in distance.items() if steps == length - 1]
            for tail, head, directed in _steps_into(store, frontier, interactions, edges):
                arcs = onward.setdefault(tail, {})
                arcs[head] = directed or arcs.get(head, False)
                distance.setdefault(tail, length)
            for first in sorted(starts, key=starts.__getitem__):
                for path in walk([first], length):
                    steps = (
                        f" {'->' if onward[a][b] else '--'} {names[b]}" for a, b in pairwise(path)
                    )
                    yield length, names[first] + "".join(steps), "|".join(path)

    return _first(search(), limit, ["length", "path", "ids"])


def _steps_into(
    store: Store, ids: list[str], interactions: bool, edges: EdgeFilter
) -> Iterator[tuple[str, str, bool]]:
    for row in store.read("paths", edges, ids=ids, interactions=interactions).to_pylist():
        for neighbour, reports in Counter(row["neighbours"]).items():
            if reports >= edges.min_sources:
                yield neighbour, row["id"], row["directed"]


def loops(
    store: Store, name: str | None = None, *, limit: int = 10_000, edges: EdgeFilter = ALL_EDGES
) -> pd.DataFrame:
    """List the loops that a miRNA and a TF form, alone or with a third gene.

    In a "feedback" loop the two regulate each other. In the others both regulate the gene, while
    the miRNA regulates the TF ("miRNA feed-forward"), the TF the miRNA ("TF feed-forward"), or
    each the other ("composite feed-forward").

    Parameters
    ----------
    store
        An open store.
    name
        Only the loops of this molecule, by any name or id.
    limit
        The most loops to list.
    edges
        Which edges count.

    Returns
    -------
    table
        ``loop mirna tf gene``, the feedback loops first.

    Examples
    --------
    >>> loops(store, limit=5).columns.tolist()
    ['loop', 'mirna', 'tf', 'gene']
    """
    wanted = None if name is None else find_molecules(store, name)
    molecules = all_molecules(store)
    names, is_gene = molecules["name"].to_numpy(), molecules["kind"].to_numpy() != "miRNA"
    is_wanted = np.ones(len(names), bool) if wanted is None else molecules.index.isin(list(wanted))

    links = store.read("loops", edges, min_sources=edges.min_sources).to_pydict()
    leaders: dict[tuple[int, int], str] = {}
    mirnas, tfs = (molecules.index.get_indexer(links[role]).tolist() for role in ("mirna", "tf"))
    for mirna, tf, leader in zip(mirnas, tfs, links["leader"], strict=True):
        leaders[mirna, tf] = "composite" if (mirna, tf) in leaders else leader
    couples = sorted(leaders, key=lambda couple: (names[couple[0]], names[couple[1]], couple))

    arcs = store.regulation(molecules.index, edges)
    tails, heads = (arcs[end].cat.codes.to_numpy() for end in ("regulator", "target"))
    keep = is_gene[heads] & (tails != heads)
    genes, wanted_genes = (_grouped(tails[k], heads[k]) for k in (keep, keep & is_wanted[heads]))

    feedback = (
        ("feedback", names[mirna], names[tf], "")
        for mirna, tf in couples
        if leaders[mirna, tf] == "composite" and (is_wanted[mirna] or is_wanted[tf])
    )

    def feed_forward() -> Iterator[tuple[str, ...]]:
        for mirna, tf in couples:
            of = genes if is_wanted[mirna] or is_wanted[tf] else wanted_genes
            if mirna in of and tf in of:
                for gene in sorted(names[list(of[mirna] & of[tf])]):
                    yield f"{leaders[mirna, tf]} feed-forward", names[mirna], names[tf], gene

    return _first(chain(feedback, feed_forward()), limit, ["loop", "mirna", "tf", "gene"])


def _grouped(tails: np.ndarray, heads: np.ndarray) -> dict[int, set[int]]:
    """The heads of each tail, where the tails are in order."""
    distinct, firsts = np.unique(tails, return_index=True)
    groups = np.split(heads, firsts)[1:]
    return {
        tail: set(group.tolist()) for tail, group in zip(distinct.tolist(), groups, strict=True)
    }


def _first(rows: Iterator[tuple], limit: int, columns: list[str]) -> pd.DataFrame:
    if limit < 1:
        raise InputError(f"`limit=` must be at least 1; got {limit}.")
    taken = list(islice(rows, limit + 1))
    if len(taken) > limit:
        log.info("These are the first %s. Raise `limit=` for more.", f"{limit:,}")
    return pd.DataFrame(taken[:limit], columns=columns)
