"""The regulators behind a list of genes, or behind each column of a table of scores."""

import logging
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...analysis.omics.set_scores import MIN_MEMBERS, normal_scores
from ...graphstore.model import ALL_EDGES, EdgeFilter
from ...graphstore.store import Store
from ...loaders.errors import InputError
from ...loaders.names.identifiers import Resolver
from ...loaders.names.scores import Genes, read_gene_scores
from ..graph.loading import resolver
from .scoring import Family, families, leading_names, scorable, up_or_down

log = logging.getLogger(__name__)

_COLUMNS = [
    *("contrast", "regulator", "kind", "rank", "score", "direction", "chance", "size", "own_score"),
    *("shares_with", "targets", "sources", "pmids", "id"),
]
# A TF among this share of the most changed genes is named if it cannot be scored.
_MOST_CHANGED = 0.01


def upstream(
    store: Store,
    genes: Genes,
    *,
    background: Genes | None = None,
    column: str | None = None,
    kind: Literal["TF", "miRNA"] | None = None,
    edges: EdgeFilter = ALL_EDGES,
    seed: int = 0,
) -> pd.DataFrame:
    """Rank the regulators behind a list of genes, or behind each column of a table of scores.

    Parameters
    ----------
    store
        An open store.
    genes
        A list of genes, a table from limma, DESeq2 or edgeR, or genes x contrasts of scores. A
        file, or else names, a Series or a DataFrame.
    background
        The genes that were measured; those that FILE lacks count as unchanged. By default they are
        the rows of a table or, for a list, all genes that have a regulator in the graph.
    column
        The one column that holds the scores.
    kind
        Only regulators of this kind.
    edges
        Which edges count.
    seed
        Seed of the shuffles that give `chance`.

    Returns
    -------
    table
        A row for each contrast and regulator. `rank` counts within the TFs and within the miRNAs,
        `direction` is that of the regulator's activity, and `chance` is how many regulators reach
        the `score` when the genes are shuffled. The first 50 have their leading `targets`, with
        `sources` and `pmids`.

    Examples
    --------
    >>> upstream(store, targets(store, "SIMTF20")["name"])["regulator"][0]
    'SIMTF20'
    """
    if isinstance(genes, Store):
        raise InputError("As in every question to the graph, the store comes first.")
    if kind not in (None, "TF", "miRNA"):
        raise InputError(f"`kind=` must be TF or miRNA; got {kind!r}.")
    given, reports = read_gene_scores(genes, column), store.reports(edges)
    if reports.table.empty:
        raise InputError(
            f"The store at {store.name} has no regulation that counts. Fill it with "
            "`regfuse load`, or relax `sources=`, `evidence=` and `min_sources=`."
        )
    names = resolver(store)
    scores = _by_id(given.scores, names, given.source)
    if background is not None:
        measured = read_gene_scores(background, names_only=True)
        universe = _by_id(measured.scores, names, measured.source).index
        if outside := len(scores.index.difference(universe)):
            log.warning("%s of the genes are not in the background, and join it.", f"{outside:,}")
    elif given.is_selection:
        targets = reports.molecules.iloc[reports.table["target"].unique()]
        is_mirna = (reports.molecules["kind"][scores.index] == "miRNA").mean() > 0.5
        universe = targets.index[(targets["kind"] == "miRNA") == is_mirna]
        log.info(
            "The genes are set against the %s that have a regulator in the graph. `background=` "
            "gives those that were measured, which is better.",
            f"{len(universe):,}",
        )
    else:
        universe = scores.index
    if given.is_selection:
        scores = scores.fillna(0)
    scores = scores.reindex(scores.index.union(universe), fill_value=0).sort_index()
    flat = scores.columns[~(scores.max() > scores.min())]
    if len(flat) == len(scores.columns):
        raise InputError(
            f"In {given.source}, no gene stands out: all have one score. A list needs a background "
            "with other genes."
        )
    if len(flat):
        log.warning("Left out %s, where all genes have one score.", ", ".join(flat))
        scores = scores.drop(columns=flat)

    wanted = [
        family
        for family, its_kind in zip(families(reports), ("TF", "miRNA"), strict=True)
        if kind in (None, its_kind)
    ]
    tables = [
        _columns(family, alike, seed)
        for alike in _by_missing_genes(scores)
        for family in scorable(wanted, alike.index)
    ]
    if not tables:
        raise InputError(
            f"No regulator has {MIN_MEMBERS} targets among the {len(scores):,} genes. Give all the "
            "measured genes, in the table or as `background=`."
        )
    # Hundreds of contrasts give a million rows, which pandas would copy at every step.
    columns = {name: np.concatenate([part[name] for part in tables]) for name in _COLUMNS}
    order = np.argsort(scores.columns.get_indexer(pd.Index(columns["contrast"])), kind="stable")
    table = pd.DataFrame({name: cells[order] for name, cells in columns.items()}, copy=False)
    if kind != "miRNA" and len(scores.columns) == 1:
        _name_unscored(scores.iloc[:, 0], reports.molecules, table)
    return table


def leading_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The first TFs and miRNAs of each contrast, in few enough columns for a terminal."""
    several = table["contrast"].nunique() > 1
    rows = table[table["rank"] <= (3 if several else 10)].round({"score": 1})
    rows["targets"] = rows["targets"].str.split("|").str[:4].str.join(", ")
    return rows[[*_COLUMNS[:8], "shares_with", "targets"]]


def _by_id(scores: pd.DataFrame, names: Resolver, source: str | Path) -> pd.DataFrame:
    """The scores by molecule; one with several rows has their mean."""
    located = names.locate(scores.index)
    unknown = scores.index.delete(located["query"].unique())
    examples = ", ".join(map(repr, unknown[:3]))
    if len(unknown) > 0.8 * len(scores):
        raise InputError(
            f"The graph knows only {len(scores) - len(unknown):,} of the {len(scores):,} names in "
            f"{source}, and not {examples}. Give human symbols, or Entrez or Ensembl ids."
        )
    if len(unknown):
        log.info("Left out %s of the names, such as %s: unknown.", f"{len(unknown):,}", examples)
    ids = names.molecules["id"].to_numpy()[located["molecule"]]
    return scores.iloc[located["query"]].groupby(ids).mean()


def _by_missing_genes(scores: pd.DataFrame) -> list[pd.DataFrame]:
    """The contrasts that have the same genes, so that none affects the result of another."""
    alike: dict[bytes, list[str]] = {}
    for contrast, missing in zip(scores.columns, scores.isna().to_numpy().T, strict=True):
        alike.setdefault(missing.tobytes(), []).append(contrast)
    return [scores[contrasts].dropna() for contrasts in alike.values()]


def _columns(family: Family, scores: pd.DataFrame, seed: int) -> dict[str, Any]:
    values, rows = scores.to_numpy(), scores.index.get_indexer(family.molecules.index)
    changes, is_measured = normal_scores(values), (rows >= 0)[:, None]
    table = family.ranked(changes, changes[rows] * is_measured, seed)
    contrasts = table["contrast"].to_numpy()
    # Scores of one sign, as in a list, do not say which way the genes moved.
    has_direction = (values.min(axis=0) < 0) & (values.max(axis=0) > 0)
    edges = family.leading_edges(table)
    support = family.reports.support(edges["regulator"], edges["target"], edges["row"])
    names = family.reports.molecules["name"].to_numpy()[family.genes]
    return dict(
        table,
        contrast=scores.columns[contrasts],
        direction=np.where(has_direction[contrasts], up_or_down(table["sign"]), np.array("", "O")),
        own_score=np.where(is_measured, values[rows], np.nan)[table["position"], contrasts],
        targets=leading_names(table, names),
        **{c: support[c].reindex(table.index, fill_value="") for c in ("sources", "pmids")},
    )


def _name_unscored(scores: pd.Series, molecules: pd.DataFrame, table: pd.DataFrame) -> None:
    sizes = scores.abs().dropna().sort_values(ascending=False, kind="stable")
    changed = molecules.loc[sizes.index[(sizes > 0) & (sizes >= sizes.quantile(1 - _MOST_CHANGED))]]
    unscored = changed["name"][(changed["kind"] == "TF") & ~changed.index.isin(table["id"])]
    if len(unscored):
        log.info(
            "Among the most changed, but with under %d known targets and so not scored: %s%s.",
            MIN_MEMBERS,
            ", ".join(unscored[:10]),
            f" and {len(unscored) - 10:,} more TFs" * (len(unscored) > 10),
        )
