"""One molecule's regulators and targets, with their expression and correlation in each subtype."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...analysis.omics.correlation import MIN_SAMPLES, correlation_difference, paired_correlations
from ...analysis.omics.enrichment import benjamini_hochberg
from ...analysis.printing import Printable
from ...graphstore.model import EdgeFilter
from ...graphstore.reports import joined_words
from ...graphstore.schema import pc
from ...graphstore.store import Store
from ...loaders.errors import InputError
from ..graph.loading import resolver
from ..molecules.features import (
    NORMAL,
    expression_levels,
    grouped_values,
    match_cohort,
    measuring_features,
)
from ..molecules.network import study_edges
from ..results import Study

log = logging.getLogger(__name__)

_PAIR = ["regulator", "target", "directed"]
_PAIRS_AT_ONCE = _REWIRED_PAIRS = 2000
_CORRELATED, _DIFFERENT = 0.3, 0.05


@dataclass(frozen=True)
class Neighbourhood(Printable):
    """The result of `explore`. A group G is a subtype's number, or "normal".

    Attributes
    ----------
    name
        The molecule that was asked for.
    nodes
        ``id name kind role depth feature``, then ``mean_G`` and ``z_G``; the centre first.
    edges
        ``regulator target role depth sign``, ``r_G``, the `p` and `fdr` of a difference in r
        between subtypes, then ``sources evidence pmids regulator_id target_id``; lowest p first.
        `role` is that of the end further from the centre: "regulator", "target" or "partner".
    groups
        The number of samples in the centre's view, by G.
    chance
        ``edges found by_chance``: how many are correlated and how many differ between the groups,
        beside the numbers for the same molecules rewired.
    names
        The groups' names by G, if any has one of its own.
    drawn
        The ids of the neighbours that were chosen for the figure, if any were.

    Examples
    --------
    >>> explore(study, store, "SIMTF1").centre_levels().columns.tolist()
    ['molecule', 'subtype', 'samples', 'mean', 'z']
    """

    name: str
    nodes: pd.DataFrame
    edges: pd.DataFrame
    groups: dict[str, int]
    chance: pd.DataFrame
    names: dict[str, str] = field(default_factory=dict)
    drawn: tuple[str, ...] = ()

    def facts(self) -> dict[str, Any]:
        roles = self.nodes["role"].value_counts(sort=False).drop("centre")
        counts = {f"{role}s": f"{count:,}" for role, count in roles.items()}
        tables = {"nodes": self.nodes, "edges": self.edges, "chance": self.chance}
        return {"name": self.name, **counts, "groups": self.groups, **tables}

    def centre_levels(self) -> pd.DataFrame:
        """``molecule subtype samples mean z``: the centre's expression in each group."""
        rows = [
            (node["name"], group, samples, node[f"mean_{group}"], node[f"z_{group}"])
            for node in self.nodes[self.nodes["role"] == "centre"].to_dict("records")
            for group, samples in self.groups.items()
        ]
        table = pd.DataFrame(rows, columns=["molecule", "subtype", "samples", "mean", "z"])
        return table.assign(group=table["subtype"].replace(self.names)) if self.names else table

    def brief(self, *, nodes: bool = False) -> pd.DataFrame:
        """The edges, or the nodes, in few enough columns for a terminal."""
        if nodes:
            return self.nodes.filter(regex="^(name|kind|role|depth|mean_.*)$").round(2)
        r = self.edges.filter(regex="^r_").round(2)
        papers = self.edges["pmids"].str.count(r"[^|]+")
        parts = [self.edges[["regulator", "target"]], r, self.edges[["fdr", "sources"]]]
        return pd.concat(parts, axis=1).assign(papers=papers)


def explore(
    study: Study,
    store: Store,
    molecule: str,
    *,
    depth: int = 1,
    interactions: bool = False,
    draw: Sequence[str] = (),
    seed: int = 0,
    edges: EdgeFilter | None = None,
) -> Neighbourhood:
    """Show a molecule's regulators and targets, and how they behave in each group.

    Parameters
    ----------
    study
        A study of any groups.
    store
        The graph.
    molecule
        A gene or miRNA by any of its names, such as BCL11A or miR-21.
    depth
        Steps to follow upstream and downstream.
    interactions
        Add the molecule's protein partners.
    draw
        A neighbour to draw, in place of those whose edges differ most.
    seed
        Seed of the rewired edges that tell what chance gives.
    edges
        Which edges count; by default, those that the study last used.

    Returns
    -------
    The molecules with their levels, and the edges with their correlations. A molecule that the
    study did not measure stays in the tables, without numbers.

    Examples
    --------
    >>> explore(study, store, "SIMTF1").nodes[["name", "role"]].head(1)
         name    role
    0  SIMTF1  centre
    """
    if depth < 1:
        raise InputError(f"`depth=` must be at least 1; got {depth}.")
    edges = edges or study_edges(study)
    names = resolver(store)
    centre = names.lookup(molecule)
    name = " and ".join(centre["name"])
    nodes, reports = _walk(store, centre["id"].tolist(), depth, interactions, edges)
    nodes = nodes.merge(names.molecules, on="id")[["id", "name", "kind", "role", "depth"]]

    drawn = []
    for neighbour in [draw] if isinstance(draw, str) else draw:
        if not (ids := [id for id in names.lookup(neighbour)["id"] if id in set(nodes["id"])]):
            raise InputError(
                f"{neighbour} is not among the neighbours of {name}. Try a greater `depth=`, or "
                "`interactions=True`."
            )
        drawn += ids

    everything = measuring_features(study.cohort, match_cohort(study.cohort, names))
    measured = everything[everything.index.isin(nodes["id"])]
    if not centre["id"].isin(measured.index).any():
        log.warning("The study did not measure %s, so its edges have no correlation.", name)
    if reports.empty:
        log.warning("The graph has no regulator or target of %s.", name)

    levels = expression_levels(study, measured)
    groups = dict(zip(*np.unique(study.labels, return_counts=True), strict=True))
    # Views differ in their normals, and under NEMO in their patients; the centre's view counts.
    for rows in (levels[levels["subtype"] == NORMAL], levels[levels["id"].isin(centre["id"])]):
        groups |= rows.groupby("subtype")["samples"].max().to_dict()
    nodes["feature"] = nodes["id"].map(measured["feature"])
    for column in ("mean", "z"):
        for group in groups:
            level = levels[levels["subtype"] == group].set_index("id")[column]
            nodes[f"{column}_{_label(group)}"] = nodes["id"].map(level).astype(np.float64)

    pairs = _merge_reports(reports)
    table = pd.concat([pairs, _correlations(study, measured, pairs, list(groups))], axis=1)
    regulations = table[
        (table["role"] != "partner") & table.filter(regex="^r_").notna().any(axis=1)
    ]
    rewired = _rewired(regulations, store, everything, edges, seed)
    chance = _chance(regulations, _correlations(study, everything, rewired, list(groups)))
    for end in ("regulator", "target"):
        table[f"{end}_id"] = table[end]
        table[end] = table[end].map(nodes.set_index("id")["name"])
    last = ["sources", "evidence", "pmids", "regulator_id", "target_id"]
    columns = [*table.columns.drop(last), *last]
    table["unmeasured"] = (~table[last[-2:]].isin(measured.index.tolist())).sum(axis=1)
    order = ["p", "unmeasured", "depth", "regulator", "target"]
    table = table.sort_values(order, ignore_index=True)[columns]
    sizes = {_label(group): int(size) for group, size in groups.items()}
    grouping = study.grouping
    titles = {str(n): grouping.name(n) for n in grouping.numbers if grouping.names}
    return Neighbourhood(name, nodes, table, sizes, chance, titles, tuple(drawn))


def _label(group: int) -> str:
    return "normal" if group == NORMAL else str(group)


def _walk(
    store: Store, centre: list[str], depth: int, interactions: bool, edges: EdgeFilter
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The nodes (``id role depth``) and each source's report of the edges that lead to them."""
    nodes = [pd.DataFrame({"id": centre, "role": "centre", "depth": 0})]
    reports = []
    seen = {"regulator": set(centre), "target": set(centre)}
    frontier = {role: set(centre) for role in seen}
    for step in range(1, depth + 1):
        touching = store.edges_of(sorted(set.union(*frontier.values())), edges=edges)
        directed = touching["directed"].to_numpy(bool)
        for role, start in (("regulator", "target"), ("target", "regulator")):
            followed = touching[directed & touching[start].isin(frontier[role])]
            reports.append(followed.assign(role=role, depth=step))
            frontier[role] = set(followed[role].unique()) - seen[role]
            seen[role] |= frontier[role]
            nodes.append(pd.DataFrame({"id": sorted(frontier[role]), "role": role, "depth": step}))
        if interactions and step == 1:
            reports.append(touching[~directed].assign(role="partner", depth=step))
            partners = {*reports[-1]["regulator"], *reports[-1]["target"]}
            nodes.append(pd.DataFrame({"id": sorted(partners), "role": "partner", "depth": step}))
        if not any(frontier.values()):
            break
    distinct = pd.concat(reports).drop_duplicates([*_PAIR, "source"])
    return pd.concat(nodes).drop_duplicates("id"), distinct.astype(dict.fromkeys(_PAIR[:2], object))


def _merge_reports(reports: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair. Its sign is 0 where no source gives one, or the sources disagree."""
    by_pair = reports.groupby(_PAIR)
    sign = np.sign(by_pair["sign"].min()) + np.sign(by_pair["sign"].max())
    pairs = by_pair[["role", "depth"]].first().assign(sign=np.sign(sign))
    pairs = pairs.reset_index().drop(columns="directed")
    numbers = by_pair.ngroup().to_numpy()
    for name, column in (("sources", "source"), ("evidence", "evidence"), ("pmids", "pmids")):
        lists = pc.split_pattern(pa.array(reports[column].replace("", None), pa.string()), "|")
        words = joined_words(numbers[pc.list_parent_indices(lists)], lists.flatten())
        pairs[name] = words.reindex(pairs.index, fill_value="")
    return pairs


def _rewired(
    pairs: pd.DataFrame, store: Store, measured: pd.DataFrame, edges: EdgeFilter, seed: int
) -> pd.DataFrame:
    """A sample of the pairs, each with the outer end of a random edge between the same kinds."""
    if pairs.empty:
        return pairs[["regulator", "target"]]
    random, network = np.random.default_rng(seed), store.regulation(measured.index, edges)
    kinds = pd.factorize(measured["kind"].sort_index())[0]
    ids, ends = measured.index.sort_values(), ["regulator", "target"]
    pool = np.column_stack([network[end].cat.codes for end in ends])
    sample = pairs.iloc[random.integers(len(pairs), size=_REWIRED_PAIRS)]
    drawn = np.column_stack([ids.get_indexer(pd.Index(sample[end])) for end in ends])
    outer = (sample["role"] == "target").to_numpy(int)
    pool_kinds, drawn_kinds = (kinds[rows] @ [kinds.max() + 1, 1] for rows in (pool, drawn))
    for kind in np.unique(drawn_kinds):
        rows = np.flatnonzero(drawn_kinds == kind)
        donors = random.choice(np.flatnonzero(pool_kinds == kind), len(rows))
        drawn[rows, outer[rows]] = pool[donors, outer[rows]]
    return pd.DataFrame(ids.to_numpy()[drawn], columns=ends)


def _chance(real: pd.DataFrame, rewired: pd.DataFrame) -> pd.DataFrame:
    def marks(table: pd.DataFrame) -> pd.DataFrame:
        strongest = table.filter(regex=r"^r_\d").abs().max(axis=1)
        columns = {
            "measured at both ends": strongest.notna(),
            f"with |r| over {_CORRELATED} in some group": strongest > _CORRELATED,
            f"whose r differs between groups (p < {_DIFFERENT})": table["p"] < _DIFFERENT,
        }
        return pd.DataFrame(columns)[strongest.notna()]

    found = marks(real).sum().astype(int)
    by_chance = (marks(rewired).astype(float).mean().fillna(0) * found.iloc[0]).round(1)
    return pd.DataFrame({"found": found, "by_chance": by_chance}).reset_index(names="edges")


def _correlations(
    study: Study, measured: pd.DataFrame, pairs: pd.DataFrame, groups: list[int]
) -> pd.DataFrame:
    """``r_G`` for each pair, on the samples that both of its views hold, then `p` and `fdr`."""
    r = np.full((len(groups), len(pairs)), np.nan)
    sizes = np.zeros(r.shape)
    ends = pairs.join(measured[["view", "feature"]], on="regulator")
    ends = ends.join(measured[["view", "feature"]], on="target", rsuffix="2")
    ends = ends[(ends["view"] != ends["view2"]) | (ends["feature"] != ends["feature2"])]
    for (view, view2), between in ends.groupby(["view", "view2"]):
        first, labels = grouped_values(study, str(view), pd.Index(between["feature"].unique()))
        second, labels2 = grouped_values(study, str(view2), pd.Index(between["feature2"].unique()))
        columns = first.columns.get_indexer(pd.Index(between["feature"]))
        columns2 = second.columns.get_indexer(pd.Index(between["feature2"]))
        for row, group in enumerate(groups):
            a, b = first[(labels == group).to_numpy()], second[(labels2 == group).to_numpy()]
            a, b = (np.asfortranarray(part) for part in a.align(b, join="inner", axis=0))
            if len(a) < MIN_SAMPLES:
                continue
            sizes[row, between.index] = len(a) * (_detected(a)[columns] & _detected(b)[columns2])
            for start in range(0, len(between), _PAIRS_AT_ONCE):
                block = slice(start, start + _PAIRS_AT_ONCE)
                r[row, between.index[block]] = paired_correlations(
                    a[:, columns[block]], b[:, columns2[block]]
                )
    subtypes = np.array(groups) != NORMAL
    p = correlation_difference(r[subtypes], sizes[subtypes])
    table = pd.DataFrame(r.T, columns=[f"r_{_label(group)}" for group in groups])
    return table.assign(p=p, fdr=benjamini_hochberg(p))


def _detected(values: np.ndarray) -> np.ndarray:
    """Whether half a column's values lie above its lowest.

    Otherwise a few samples decide its correlations, and Fisher's z would call chance a difference.
    """
    return (values > values.min(axis=0)).mean(axis=0) >= 0.5
