"""A study of groups that the user already has, such as PAM50 or responders."""

import logging
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ...graphstore.model import ALL_EDGES, EdgeFilter
from ...graphstore.store import Store
from ...loaders.errors import InputError
from ..clinical.columns import as_levels, clinical_column
from ..cohort import Cohort
from ..confounders.batches import without_batches
from ..grouping import Grouping
from ..molecules.features import MIN_GROUP
from ..molecules.network import Network
from ..parallel import ALL_CORES, Workers
from ..results import Study
from ..storage.folder import Provenance
from .characterization import characterize
from .outcomes import assess_outcomes

log = logging.getLogger(__name__)

MOST_GROUPS = 40


def characterize_groups(
    cohort: Cohort,
    store: Store | None = None,
    *,
    groups: str | pd.Series | Grouping,
    covariates: Sequence[str] = (),
    batch: str | None = None,
    remove_batch: str | None = None,
    edges: EdgeFilter = ALL_EDGES,
    seed: int = 0,
    workers: Workers = ALL_CORES,
    **options: Any,
) -> Study:
    """Make a whole study of your own groups: survival, traits, markers, pathways and regulators.

    Parameters
    ----------
    cohort
        From `read_cohort`.
    store
        The graph, for pathways and regulators.
    groups
        The clinical column that holds your own groups, such as PAM50. Or a Series by patient, or
        a `Grouping`. Patients without a group are left out.
    covariates
        A clinical column to adjust the hazard ratios for.
    batch
        A clinical column of batches to check the groups against.
    remove_batch
        A clinical column of batches whose effects ComBat removes first, keeping the groups.
    edges
        Which edges count.
    seed
        Seed of every random step.
    workers
        From `open_workers`; by default every core.
    **options
        Those of `characterize`, such as `versus` and `adjust`.

    Returns
    -------
    The study, which `write_study` saves. Its groups are numbered in the order of their names.

    Examples
    --------
    >>> characterize_groups(cohort, store, groups="planted", versus="A").grouping.named()
    ['A', 'B', 'C']
    """
    grouping = groups if isinstance(groups, Grouping) else _grouping(cohort, groups)
    if lacking := len(cohort.patients) - len(grouping.labels):
        log.info("%s patients have no group, and are left out.", f"{lacking:,}")
        cohort = cohort.among(grouping.labels.index, "it has no group")
    cohort, removal = without_batches(cohort, remove_batch, grouping.labels)
    network = Network.of(store, edges) if store else Network([])
    study = Study.of(cohort, grouping, removal, network, Provenance(seed=seed))
    if options.get("versus") is not None:  # The groups have no numbers yet, so 0 or 1 is a level.
        options["versus"] = as_levels(pd.Series([options["versus"]], dtype=object))[0]
    study = characterize(study, store, edges=edges, seed=seed, **options)
    return assess_outcomes(study, covariates=covariates, batch=batch, seed=seed, workers=workers)


def _grouping(cohort: Cohort, groups: str | pd.Series) -> Grouping:
    if isinstance(groups, str):
        groups = cohort.clinical[column := clinical_column(cohort, groups)]
        origin = f"the column {column}"
    else:
        origin = "the given groups"
        if not groups.index.is_unique:
            raise InputError("`groups=` names a patient twice.")
    known = groups.reindex(cohort.patients).dropna()
    levels = as_levels(known.astype(object))
    names = sorted(levels.unique(), key=_natural)
    has_normals = any(view.normals is not None for view in cohort.views.values())
    if len(names) < (1 if has_normals else 2):
        raise InputError(
            f"There is nothing to compare: {origin} gives the cohort's patients "
            f"{f'only the group {names[0]!r}' if names else 'no group'}."
        )
    if len(names) > MOST_GROUPS or levels.value_counts().max() < MIN_GROUP:
        raise InputError(
            f"There are {len(names):,} different values in {origin}, for {len(levels):,} patients. "
            f"Give up to {MOST_GROUPS} groups of {MIN_GROUP} or more; cut a measurement into some."
        )
    numbers = {name: number for number, name in enumerate(names, 1)}
    named = {number: name for name, number in numbers.items()}
    return Grouping(levels.map(numbers), noun="group", origin=origin, names=named)


def _natural(name: str) -> list[Any]:
    """The key by which C2 comes before C10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [[int(part) if at % 2 else part for at, part in enumerate(parts)], name]
