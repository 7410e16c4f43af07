"""The main job: from a cohort and the network to a study."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..analysis.partitions import silhouette
from ..analysis.weighted_fusion import wsnf
from ..analysis.weights import mad
from ..graphstore.model import ALL_EDGES, EdgeFilter
from ..graphstore.store import Store
from ..loaders.errors import InputError
from .cohort import Cohort
from .network import rank_features, rank_from_file
from .outcomes import assess_outcomes, clinical_column, compare_survival
from .results import Study

log = logging.getLogger(__name__)

_WEIGHT_COLUMNS = ["feature", "view", "id", "kind", "rank", "mad", "weight"]


def subtype(
    cohort: Cohort,
    store: Store | None = None,
    *,
    k: int | None = None,
    ranking: str | Path | None = None,
    edges: EdgeFilter = ALL_EDGES,
    beta: float = 0.8,
    neighbours: int = 20,
    mu: float = 0.5,
    iterations: int = 20,
    distance: str = "euclidean",
    covariates: Sequence[str] = (),
    batch: str | None = None,
    quick: bool = False,
    seed: int = 0,
) -> Study:
    """Find the cohort's subtypes, test them and characterise them.

    Ranks come from the `ranking` file or else from the store. `quick` stops after the silhouettes
    and the log-rank test. `regfuse.analysis.wsnf` describes the method's parameters.
    """
    for name in [*covariates, *filter(None, [batch])]:
        clinical_column(cohort, name)
    if ranking is not None:
        ranked = rank_from_file(cohort, ranking)
    elif store is not None:
        ranked = rank_features(cohort, store, edges=edges)
    else:
        raise InputError("Ranking the features needs a store or a ranking file.")

    views = [view.filtered.to_numpy() for view in cohort.views.values()]
    parameters = {
        "beta": beta,
        "neighbours": neighbours,
        "mu": mu,
        "iterations": iterations,
        "distance": distance,
    }
    found = wsnf(views, ranked.ranks, k=k, **parameters)
    if k is None:
        log.info("Chose k = %d by the eigengap; -k sets another.", found.k)

    widths = silhouette(found.similarity, found.labels)
    subtypes = pd.DataFrame(
        {"sample": cohort.patients, "subtype": found.labels, "silhouette": widths}
    )
    weights = ranked.features.assign(
        mad=np.concatenate([mad(view) for view in views]), weight=np.concatenate(found.weights)
    ).sort_values(["weight", "feature"], ascending=[False, True], ignore_index=True)
    summary = {
        "command": "subtype",
        "method": "wsnf",
        "k": found.k,
        "k_chosen_by": "eigengap" if k is None else "user",
        "patients": len(subtypes),
        "sizes": np.bincount(found.labels)[1:].tolist(),
        "mean_silhouette": float(widths.mean()),
        "parameters": parameters | {"seed": seed},
        **ranked.summary,
    }
    tables = {"subtypes": subtypes, "weights": weights[_WEIGHT_COLUMNS], **ranked.tables}
    study = Study(cohort, summary, tables, found.similarity)
    if quick:
        return compare_survival(study, permutations=10_000, seed=seed)

    from .characterization import characterize

    study = assess_outcomes(study, covariates=covariates, batch=batch, seed=seed)
    return characterize(study, store, edges=edges)
