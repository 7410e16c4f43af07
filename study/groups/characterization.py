"""What sets each group apart: its changed genes, their pathways and their regulators."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ...graphstore.model import EdgeFilter
from ...graphstore.store import Store
from ...loaders.errors import InputError
from ..alterations.steps import with_alterations, with_leads
from ..confounders.batches import BatchRemoval
from ..graph.loading import resolver
from ..molecules.atlas import cohort_atlas
from ..molecules.features import (
    MATCH_COLUMNS,
    MIN_GROUP,
    match_cohort,
    measuring_features,
)
from ..molecules.network import study_edges, with_network
from ..regulation.activities import Activities
from ..results import Study
from .comparison import Comparison
from .differential import (
    Characterization,
    Uncharacterized,
    compare_groups,
    plan_comparisons,
    reference_group,
)
from .drivers import KeyRegulators, key_regulators, leading_regulators
from .pathways import PATHWAY_FDR, GeneSets, Pathways, group_pathways
from .rankings import GeneRanking

log = logging.getLogger(__name__)


def characterize(
    study: Study,
    store: Store | None = None,
    *,
    versus: str | int | None = None,
    adjust: Sequence[str] | None = None,
    gmt: GeneSets | None = None,
    edges: EdgeFilter | None = None,
    fdr: float = 0.01,
    top: int = 1500,
    use_normals: bool = True,
    seed: int = 0,
) -> Study:
    """Find each group's changed genes, pathways and key regulators.

    Parameters
    ----------
    study
        A study of any groups.
    store
        The graph. Without it, the study keeps its earlier pathways and regulators.
    versus
        Compare each group with this one, or with "normal" samples, and not with all the others.
        By default it is the one that the study last used, which "" drops.
    adjust
        A clinical column of batches, purity or pairs to take into the linear model. By default
        they are those that the study last used, which [""] drops.
    gmt
        Gene sets to test in place of the graph's. A GMT file, or a dict of each set's genes.
    edges
        Which edges count; by default, those that the study last used.
    fdr
        A changed gene's false discovery rate is under this.
    top
        The most changed genes that a group may have.
    use_normals
        Also compare with the normal samples, where there are some.
    seed
        Seed of every random step.

    Returns
    -------
    The study with the tables differential, changed, pathways, key_regulators, activity and others.

    Examples
    --------
    >>> characterize(study, store, top=5).tables["differential"].query("changed").shape[0]
    30
    """
    if not 0 < fdr <= 1:
        raise InputError(f"`fdr=` must be above 0 and up to 1; got {fdr}.")
    if top < 1:
        raise InputError(f"`top=` must be at least 1; got {top}.")
    names = resolver(store) if store else None
    matches = match_cohort(study.cohort, names)
    earlier = study.get(Characterization)
    if matches.empty:  # A store that knows none of the features has nothing to add.
        store = None
        matches = earlier.differential[MATCH_COLUMNS] if earlier else matches
    study = with_alterations(study, store)

    if adjust is None:
        adjust = earlier.adjust if earlier else []
    reference = (earlier and earlier.versus) if versus is None else reference_group(study, versus)
    columns = list(filter(None, [adjust] if isinstance(adjust, str) else adjust))
    if removal := study.get(BatchRemoval):
        columns = removal.adjusting(columns)
    plans = plan_comparisons(study, reference, columns, use_normals=use_normals)
    changes = compare_groups(plans, matches, fdr=fdr, top=top)
    if changes is None:
        if earlier or reference is not None or columns:
            raise InputError(f"These options leave no two groups of {MIN_GROUP} to compare.")
        return study.with_records(Uncharacterized(f"no two groups have {MIN_GROUP} samples"))
    changes, main_view = replace(changes, versus=reference, adjust=columns), changes.main_view
    if store is None and gmt is None:
        _check_kept(study, changes, "pathways", "key_regulators")
        return study.without(Uncharacterized).with_records(changes)

    measured = measuring_features(study.cohort, matches)
    rankings = {
        name: _ranking(plans[name].main, changes.tests(name), measured) for name in changes.views
    }
    pathways = group_pathways(changes, rankings[main_view], store, gmt)
    if pathways is None:
        _check_kept(study, changes, "pathways")
    edges = edges or study_edges(study)
    reports = store.reports(edges) if store else None
    study = study.with_records(cohort_atlas(store, reports, matches) if store and reports else None)
    if store and reports and any(release.edges for release in store.releases()):
        records = key_regulators(study, rankings, main_view, measured, reports, seed)
        study = with_network(study, store, edges).without(KeyRegulators, Activities)
        study = study.with_records(*records or ())
        if records:
            study = with_leads(study, records[0].key_regulators, store, edges, reports)
    else:
        _check_kept(study, changes, "key_regulators")
    return study.without(Uncharacterized).with_records(changes, pathways)


def _ranking(comparison: Comparison, tests: pd.DataFrame, measured: pd.DataFrame) -> GeneRanking:
    """A regulator often varies too little to pass the filter, so those are tested too, apart."""
    is_factor = (measured["view"] == tests["view"].iloc[0]) & (measured["kind"] == "TF")
    factors = measured[is_factor].reset_index().drop_duplicates("feature").set_index("feature")
    dropped = comparison.test(factors.index[~comparison.view.keep[factors.index].to_numpy(bool)])
    if len(dropped):
        tests = pd.concat([tests, dropped.join(factors, on="feature").assign(changed=False)])
    return GeneRanking.of(comparison, tests)


def _check_kept(study: Study, changes: Characterization, *tables: str) -> None:
    """Pathways and regulators that cannot be sought again are kept only if they still hold."""
    kept = [f"{name}.tsv" for name in tables if name in study.tables]
    if not kept:
        return
    earlier, rules = study.require(Characterization), ("fdr", "top", "views", "versus", "adjust")
    if any(getattr(earlier, rule) != getattr(changes, rule) for rule in rules):
        raise InputError(
            f"With these options the study would lose its {kept[0]}. Give the `store=` or the "
            "`gmt=` that it was made with."
        )
    log.info("Kept the earlier %s, which need the store or `gmt=`.", " and ".join(kept))


def subtype_profiles(study: Study) -> pd.DataFrame:
    """A row for each group of a characterised study, with the first lines of each result."""
    table = pd.DataFrame(index=pd.Index(study.grouping.numbers, name="subtype"))
    if study.grouping.names:
        table["group"] = study.grouping.named()
    if changes := study.get(Characterization):
        for view, compared in changes.views.items():
            changed = changes.tests(view).query("changed")
            for column, sign in ((f"{view}_up", 1), (f"{view}_down", -1)):
                counts = changed["subtype"][changed["t"] * sign > 0].value_counts()
                table[column] = counts.reindex([*compared.patients], fill_value=0).astype("Int64")
    if regulators := study.get(KeyRegulators):
        leading = leading_regulators(regulators.key_regulators)
        lowered = leading[leading["activity"] == "down"]
        for column, rows in (("key_regulators", leading), ("less_active", lowered)):
            table[column] = rows.groupby("subtype")["regulator"].agg(", ".join)
    if pathways := study.get(Pathways):
        raised = pathways.pathways.query(f"genes == 'up' and fdr < {PATHWAY_FDR}")
        table["top_pathway_up"] = raised.groupby("subtype")["pathway_name"].first()
    return table.reset_index()
