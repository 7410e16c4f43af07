"""From a cohort and the network to a study of subtypes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ...analysis.clustering.interface import Clustering, Procedure, widest_gap
from ...analysis.clustering.methods import configure, method_named
from ...analysis.clustering.settings import Settings
from ...analysis.clustering.spectral import candidate_ks, check_k
from ...analysis.partitions import silhouette
from ...analysis.reliability.network_benefit import NETWORKS
from ...analysis.threads import beside
from ...graphstore.model import ALL_EDGES, EdgeFilter
from ...graphstore.store import Store
from ..clinical.columns import clinical_column
from ..cohort import Cohort
from ..confounders.batches import without_batches
from ..grouping import Grouping
from ..groups.adjustment import adjustment_table
from ..groups.outcomes import assess_outcomes, compare_survival
from ..molecules.network import Network
from ..molecules.ranking import RankedFeatures, filtered_features, network_ranks
from ..parallel import ALL_CORES, Workers
from ..records import Record
from ..results import Study
from .checks import MOST_TESTED, announce_checks, check_subtypes
from .procedure import check_counts, ranked_views

log = logging.getLogger(__name__)

_WEIGHT_COLUMNS = ["feature", "view", "id", "kind", "rank", "mad", "weight"]


@dataclass(frozen=True)
class Subtyping(Record):
    """How the subtypes were found.

    Attributes
    ----------
    method, description
        The method's name and its phrase, as a later process may not know a user's own method.
    k_chosen_by
        "eigengap" or "user".
    weights
        ``feature view id kind rank mad weight``, the heaviest first.
    """

    ABSENT: ClassVar[str] = "This needs a study from `regfuse subtype`."

    method: str
    k_chosen_by: str
    parameters: dict[str, Any]
    weights: pd.DataFrame
    description: str = ""


def subtype(
    cohort: Cohort,
    store: Store | None = None,
    *,
    k: int | None = None,
    method: str = "wsnf",
    ranking: str | Path | pd.Series | None = None,
    edges: EdgeFilter = ALL_EDGES,
    covariates: Sequence[str] = (),
    batch: str | None = None,
    remove_batch: str | None = None,
    adjust: Sequence[str] = (),
    resamples: int | None = None,
    rewirings: int = NETWORKS,
    quick: bool = False,
    seed: int = Settings.seed,
    workers: Workers = ALL_CORES,
    **parameters: Any,
) -> Study:
    """Find a cohort's subtypes, test them and characterise them.

    Parameters
    ----------
    cohort
        From `read_cohort`.
    store
        The graph. A method without the network, or with `ranking`, needs none.
    k
        How many subtypes; by default the number from 2 to 8 with the widest eigengap.
    method
        One of wsnf, robust, snf, nemo, consensus and ncis. Or one that `method` registered.
    ranking
        Ranks (name, rank) in place of the store's. A file, or a Series indexed by name.
    edges
        Which edges count.
    covariates
        A clinical column to adjust the hazard ratios for.
    batch
        A clinical column of batches to check the subtypes against.
    remove_batch
        A clinical column of batches whose effects ComBat removes first.
    adjust
        A clinical column, such as purity, to allow for when genes are tested.
        It changes no subtype.
    resamples
        Reruns on 80% of the patients: 20, or 10 above 2,000 patients; 0 skips them.
    rewirings
        Random networks of each kind; 0 skips the network test.
    quick
        Stop after the subtypes, silhouettes and log-rank test.
    seed
        Seed of every random step.
    workers
        From `open_workers`; by default every core.
    **parameters
        The method's: those of `regfuse.analysis.Settings`, such as `beta`, and any of its own.

    Returns
    -------
    The study, which `write_study` saves.

    Examples
    --------
    >>> subtype(cohort, store, beta=0.5, quick=True).grouping.sizes
    [70, 55, 40]
    """
    for name in [*covariates, *filter(None, [batch])]:
        clinical_column(cohort, name)
    adjustment_table(cohort, adjust)
    check_counts(resamples, rewirings)
    cohort, removal = without_batches(cohort, remove_batch)
    algorithm, ks = method_named(method), list(candidate_ks(len(cohort.patients)))
    if k is not None:
        check_k(k, len(cohort.patients))
        ks = [k] if quick else sorted({*ks, k})
    ranked = network_ranks(cohort, store, ranking, edges) if algorithm.network else None
    links, parameters = algorithm.network == "links", parameters | {"seed": seed}
    procedure = configure(algorithm, ranked_views(cohort, ranked, links=links), parameters)

    candidates, k_chosen_by = procedure.candidates(ks), "eigengap" if k is None else "user"
    if k is None:
        k = widest_gap(candidates)
        log.info("Chose k = %d by the eigengap; `k=` sets another.", k)
    if candidates[k].k < k:
        log.warning("%s found only %d of %d subtypes.", algorithm.title, candidates[k].k, k)
    study = _study(cohort, procedure, ranked, candidates[k], k_chosen_by).with_records(removal)
    if quick:
        if covariates or batch or adjust:
            log.warning("`quick=True` has no use for `covariates=`, `batch=` or `adjust=`.")
        return compare_survival(study, permutations=10_000, seed=seed)

    from ..groups.characterization import characterize

    study = assess_outcomes(study, covariates=covariates, batch=batch, seed=seed, workers=workers)
    biology = partial(characterize, study, store, adjust=adjust, edges=edges, seed=seed)
    # In a large cohort the checks keep every core busy, and memory is what runs short.
    is_small = len(cohort.patients) <= MOST_TESTED and workers.jobs != 1
    with beside(biology, at_once=is_small) as characterized:
        checks = check_subtypes(
            study, procedure, candidates, k, ranked, resamples, rewirings, workers
        )
        del procedure, candidates, ranked
        study = characterized().with_records(*checks)
    announce_checks(study)
    return study


def _study(
    cohort: Cohort,
    procedure: Procedure,
    ranked: RankedFeatures | None,
    result: Clustering,
    k_chosen_by: str,
) -> Study:
    method, labels = procedure.method, pd.Series(result.labels, cohort.patients)
    unranked = {"id": "", "kind": "", "rank": np.nan}
    weights = (ranked.features if ranked else filtered_features(cohort).assign(**unranked)).assign(
        mad=np.concatenate([view.spread for view in procedure.views]),
        weight=np.concatenate(result.weights),
    )
    weights = weights.sort_values(["weight", "feature"], ascending=[False, True], ignore_index=True)
    return Study.of(
        cohort,
        Grouping(labels, silhouette(result.similarity, labels), origin=method.title),
        Subtyping(
            method.name,
            k_chosen_by,
            procedure.parameters,
            weights[_WEIGHT_COLUMNS],
            method.description,
        ),
        *((ranked.record, ranked.network) if ranked else [Network([])]),
        similarity=result.similarity,
    )
