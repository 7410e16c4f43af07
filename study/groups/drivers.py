"""Key regulators: the TFs and miRNAs that best account for what sets each group apart."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ...analysis.arrays import Singles
from ...analysis.omics.enrichment import benjamini_hochberg
from ...graphstore.reports import Reports
from ..records import Record
from ..regulation.activities import Activities, activity_table, expressed_mirnas
from ..regulation.scoring import DESCRIBED, Family, families, leading_names, scorable, up_or_down
from ..results import Study
from .rankings import GeneRanking

KEY_FDR = 0.05
RESAMPLES = 40
_COLUMNS = [
    *("subtype", "regulator", "id", "kind", "key", "direction", "size", "overlap", "expected"),
    *("fold", "p", "fdr", "own_log2fc", "own_fdr", "own", "members", "rank", "score", "activity"),
    *("chance", "rank_low", "rank_high", "shares_with"),
]
_DRAWN_TARGETS = 4


@dataclass(frozen=True)
class KeyRegulators(Record):
    """The regulators behind each group's changes.

    Attributes
    ----------
    key_regulators
        Every scored regulator in every group, by `rank` among the TFs and then among the miRNAs.
        `activity` is the regulator's direction, and `direction` that of its targets.
    leading_targets
        ``subtype regulator target log2fc sign evidence sources pmids`` for the key regulators.
    key_edges
        The edges between the leading regulators and their first targets.
    unscored_regulators
        ``subtype regulator log2fc fdr``: the changed TFs that have too few targets for a score.
    """

    ABSENT: ClassVar[str] = "The study has no regulator scores. Run `regfuse characterize` on it."

    key_regulators: pd.DataFrame
    leading_targets: pd.DataFrame
    key_edges: pd.DataFrame
    unscored_regulators: pd.DataFrame


@dataclass(frozen=True)
class _OwnChanges:
    """Each measured molecule's own change, from whichever view measures it, by id."""

    log2fc: pd.DataFrame
    fdr: pd.DataFrame
    changes: pd.DataFrame
    resampled: pd.DataFrame


def key_regulators(
    study: Study,
    rankings: dict[str, GeneRanking],
    main_view: str,
    measured: pd.DataFrame,
    reports: Reports,
    seed: int,
) -> tuple[KeyRegulators, Activities] | None:
    """Score every regulator in every group and patient; None if none has enough targets.

    `measured` is as from `measuring_features`.
    """
    main = rankings[main_view]
    mirnas = expressed_mirnas(study.cohort, measured)
    if not (scored := scorable(families(reports), pd.Index(main.targets["id"]), mirnas)):
        return None
    samples = pd.Index(
        sorted({s for one in rankings.values() for s in one.comparison.groups.index})
    )
    draws = pd.DataFrame(np.random.default_rng(seed).poisson(1, (len(samples), RESAMPLES)), samples)
    resampled = {view: ranking.resampled(draws) for view, ranking in rankings.items()}
    regulators = measured[measured.index.isin(pd.concat(one.molecules for one in scored).index)]
    own = _own_changes(rankings, resampled, regulators, main.comparison.tested)

    tables = [_scored(family, main, resampled[main_view], own, seed) for family in scored]
    table = pd.concat(tables, keys=range(len(tables)))
    # One correction for all groups and regulators, so that random groups seldom have any key one.
    table["fdr"] = benjamini_hochberg(table["p"])
    stands_alone = (table["shares_with"] == "") | (table["own"] == "agrees")
    table["key"] = (table["fdr"] < KEY_FDR) & (table["chance"] < 1) & stands_alone
    table["key"] &= (table["rank"] <= DESCRIBED) & (table["own"] != "opposes")

    targets = pd.concat(
        _leading_targets(family, table.loc[number].query("key"), main)
        for number, family in enumerate(scored)
    )
    table, targets = (
        rows.sort_values("subtype", kind="stable", ignore_index=True)
        for rows in (table[_COLUMNS], targets)
    )
    edges = _subnetworks(leading_regulators(table), targets, reports)
    record = KeyRegulators(table, targets, edges, _unscored(main, reports, table))
    values = study.cohort.views[main_view].values[main.targets.index]
    return record, Activities(activity_table(scored, values))


def leading_regulators(table: pd.DataFrame, *, factors: int = 4, mirnas: int = 2) -> pd.DataFrame:
    """Each group's first key TFs and miRNAs, with only one miRNA of a seed family."""
    is_mirna = table["kind"] == "miRNA"
    key = table[table["key"]].assign(mirna=is_mirna)
    named = pd.MultiIndex.from_frame(key[["subtype", "regulator"]])
    key = key[
        ~(key["mirna"] & pd.MultiIndex.from_frame(key[["subtype", "shares_with"]]).isin(named))
    ]
    place = key.groupby(["subtype", "mirna"]).cumcount()
    return key[place < np.where(key["mirna"], mirnas, factors)].drop(columns="mirna")


def _own_changes(
    rankings: dict[str, GeneRanking],
    resampled: dict[str, Singles],
    measured: pd.DataFrame,
    groups: list[int],
) -> _OwnChanges:
    parts = []
    for view, ranking in rankings.items():
        features = measured["feature"][measured["view"] == view]
        rows = ranking.features.index.get_indexer(pd.Index(features))
        ids, rows, tested = features.index[rows >= 0], rows[rows >= 0], ranking.comparison.tested
        frames = [
            pd.DataFrame(matrix[rows], ids, tested).reindex(columns=groups)
            for matrix in (ranking.log2fc, ranking.fdr, ranking.changes)
        ]
        draws = pd.DataFrame(resampled[view][rows], ids, _by_draw(tested))
        parts.append([*frames, draws.reindex(columns=_by_draw(groups))])
    return _OwnChanges(*(pd.concat(frames) for frames in zip(*parts, strict=True)))


def _by_draw(groups: list[int]) -> pd.MultiIndex:
    return pd.MultiIndex.from_product([groups, range(RESAMPLES)])


def _scored(
    family: Family, main: GeneRanking, resampled: Singles, own: _OwnChanges, seed: int
) -> pd.DataFrame:
    """The family's ranked rows, with all columns but `fdr` and `key`."""
    ids, regulons, genes = family.molecules.index, family.regulons, slice(len(main.targets))
    own_changes, own_resampled = (
        frame.reindex(ids).fillna(0).to_numpy(np.float32) for frame in (own.changes, own.resampled)
    )
    table = family.ranked(main.changes[genes], own_changes, seed)
    cells = table["position"].to_numpy(), table["contrast"].to_numpy()
    signs = np.empty(own_changes.shape)
    signs[cells] = table["sign"]
    moves = signs * np.sign(regulons.effect.sum(axis=1))[:, None]
    ranks = (-regulons.score(resampled[genes], own_resampled)[0]).argsort(0).argsort(0) + 1
    low, high = np.quantile(ranks.reshape(*signs.shape, -1), [0.05, 0.95], axis=2, method="nearest")
    matrices = main.overlap(regulons.strength, moves) | {
        "p": main.over_samples(regulons.signed.z(main.levels[genes]), signs),
        "direction": up_or_down(moves),
        "own_log2fc": own.log2fc.reindex(ids).to_numpy(np.float64),
        "own_fdr": own.fdr.reindex(ids).to_numpy(np.float64),
        "rank_low": low,
        "rank_high": high,
    }
    table = table.assign(
        subtype=np.array(main.comparison.tested)[cells[1]],
        activity=up_or_down(table["sign"]),
        members=leading_names(table, main.targets["name"].to_numpy()),
        **{name: matrix[cells] for name, matrix in matrices.items()},
    )
    verdicts = {
        "not measured": table["own_fdr"].isna(),
        "unchanged": table["own_fdr"] >= KEY_FDR,
        "agrees": table["own_log2fc"] * table["sign"] > 0,
    }
    return table.assign(own=np.select(list(verdicts.values()), list(verdicts), "opposes"))


def _leading_targets(family: Family, key: pd.DataFrame, main: GeneRanking) -> pd.DataFrame:
    edges, molecules = family.leading_edges(key), family.reports.molecules
    regulators, targets = key.loc[edges["row"]], molecules.iloc[edges["target"]]
    rows = pd.Index(main.targets["id"]).get_indexer(targets.index)
    table = pd.DataFrame(
        {
            "subtype": regulators["subtype"].to_numpy(),
            "regulator": regulators["regulator"].to_numpy(),
            "target": main.targets["name"].to_numpy()[rows],
            "log2fc": main.log2fc[rows, regulators["contrast"]],
        }
    )
    support = family.reports.support(edges["regulator"], edges["target"], edges.index)
    return table.join(support).assign(regulator_id=regulators["id"].array, target_id=targets.index)


def _subnetworks(leading: pd.DataFrame, targets: pd.DataFrame, reports: Reports) -> pd.DataFrame:
    """Every edge between a group's leading regulators and the first targets of any of them."""
    names = {"id": "regulator_id", "kind": "regulator_kind", "own_log2fc": "regulator_log2fc"}
    regulators = leading[["subtype", "regulator", *names]].rename(columns=names)
    drawn = regulators[["subtype", "regulator_id"]].merge(targets)
    drawn = drawn.groupby(["subtype", "regulator_id"]).head(_DRAWN_TARGETS)
    drawn = drawn[["subtype", "target", "target_id"]].assign(
        target_kind=drawn["target_id"].map(reports.molecules["kind"]), target_log2fc=drawn["log2fc"]
    )
    pairs = regulators.merge(drawn.drop_duplicates(["subtype", "target_id"]))
    ids = reports.molecules.index
    tails, heads = (ids.get_indexer(pd.Index(pairs[end])) for end in ("regulator_id", "target_id"))
    support = reports.support(tails, heads, pairs.index)
    return pairs.join(support["sign"], how="inner").reset_index(drop=True)


def _unscored(main: GeneRanking, reports: Reports, scored: pd.DataFrame) -> pd.DataFrame:
    ids = main.features["id"]
    is_unscored = (ids.map(reports.molecules["kind"]) == "TF") & ~ids.isin(scored["id"])
    rows, columns = np.nonzero(main.direction * is_unscored.to_numpy()[:, None])
    order = np.lexsort((-np.abs(main.t[rows, columns]), columns))
    rows, columns = rows[order], columns[order]
    return pd.DataFrame(
        {
            "subtype": np.array(main.comparison.tested)[columns],
            "regulator": main.features["name"].to_numpy()[rows],
            "log2fc": main.log2fc[rows, columns],
            "fdr": main.fdr[rows, columns],
        }
    )
